import type { ToolBuilder } from 'agent-scenarios';
import { calculate } from './calculate';
import { fail, pythonJson, type Database } from './database';
import { object, text } from './parameters';
import { directFlights, oneStopFlights, type Search } from './search';

const AIRPORTS = {
  SFO: 'San Francisco',
  JFK: 'New York',
  LAX: 'Los Angeles',
  ORD: 'Chicago',
  DFW: 'Dallas',
  DEN: 'Denver',
  SEA: 'Seattle',
  ATL: 'Atlanta',
  MIA: 'Miami',
  BOS: 'Boston',
  PHX: 'Phoenix',
  IAH: 'Houston',
  LAS: 'Las Vegas',
  MCO: 'Orlando',
  EWR: 'Newark',
  CLT: 'Charlotte',
  MSP: 'Minneapolis',
  DTW: 'Detroit',
  PHL: 'Philadelphia',
  LGA: 'LaGuardia',
};

const search = object({ origin: text, destination: text, date: text });

export const readingTools = (tool: ToolBuilder<Database>) => ({
  get_user_details: tool({
    description: "A user's profile, payment methods and reservation ids",
    parameters: object({ user_id: text }),
    readOnly: true,
    run: ({ user_id }: { user_id: string }, { state }) => pythonJson(state.users[user_id] ?? fail('user not found')),
  }),
  get_reservation_details: tool({
    description: 'One reservation',
    parameters: object({ reservation_id: text }),
    readOnly: true,
    // The benchmark does say "user" here.
    run: ({ reservation_id }: { reservation_id: string }, { state }) =>
      pythonJson(state.reservations[reservation_id] ?? fail('user not found')),
  }),
  list_all_airports: tool({
    description: 'The city of each airport code',
    parameters: object({}),
    readOnly: true,
    run: () => pythonJson(AIRPORTS),
  }),
  search_direct_flight: tool({
    description: 'Available direct flights between two airports on a date (YYYY-MM-DD)',
    parameters: search,
    readOnly: true,
    run: (args: Search, { state }) => pythonJson(directFlights(state.flights, args)),
  }),
  search_onestop_flight: tool({
    description: 'Available pairs of connecting flights between two airports on a date (YYYY-MM-DD)',
    parameters: search,
    readOnly: true,
    run: (args: Search, { state }) => pythonJson(oneStopFlights(state.flights, args)),
  }),
  calculate: tool({
    description: 'Work out an expression of numbers, + - * / and brackets',
    parameters: object({ expression: text }),
    readOnly: true,
    run: ({ expression }: { expression: string }) => calculate(expression),
  }),
  think: tool({
    description: 'Note a thought, which has no effect',
    parameters: object({ thought: text }),
    readOnly: true,
    run: () => '',
  }),
  transfer_to_human_agents: tool({
    description: 'Hand the user over to a person, which ends the conversation',
    parameters: object({ summary: text }),
    readOnly: true,
    run: () => 'Transfer successful',
  }),
});
