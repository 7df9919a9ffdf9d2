import { defineWorld, type ToolBuilder } from 'agent-scenarios';
import type { Database } from '../../examples/tau/airline/database';
import { readingTools } from '../../examples/tau/airline/reading-tools';
import { writingTools } from '../../examples/tau/airline/writing-tools';
import { loadDatabase } from '../../examples/tau/load';
import { report } from './report';

/** Declares a benchmark that needs the airline data, or else a row that says it was skipped. */
export function withAirlineData(work: string, declare: () => void): void {
  if (process.env.TAU_BENCH_DIR) declare();
  else test(work, () => report({ work, result: 'skipped: set `TAU_BENCH_DIR`' }));
}

/** The data with each record `times` times, under new keys. */
export function airlineData(times = 1): Database {
  const repeat = (table: object) =>
    Object.fromEntries(
      Array.from({ length: times }).flatMap((_, copy) =>
        Object.entries(table).map(([key, record]) => [copy === 0 ? key : `${key}-${copy}`, record]),
      ),
    );
  const tables = Object.entries(loadDatabase()).map(([name, table]) => [name, repeat(table)]);
  return JSON.parse(JSON.stringify(Object.fromEntries(tables)));
}

const allTools = (tool: ToolBuilder<Database>) => ({ ...readingTools(tool), ...writingTools(tool) });

export function airlineWorld(state: Database, { readOnly } = { readOnly: true }) {
  const mayWrite = (tool: ToolBuilder<Database>) =>
    ((options: object) => tool({ ...options, readOnly: false } as never)) as ToolBuilder<Database>;
  return defineWorld({ state, tools: (tool) => allTools(readOnly ? tool : mayWrite(tool)) });
}

type PlainTools = Record<string, { run(args: object, context: { state: Database }): unknown }>;

/** The same functions with nothing around them, for baselines. */
export const plainTools = allTools(((options: object) => options) as ToolBuilder<Database>) as object as PlainTools;

/** Eight calls, of which two scan every flight and two write, and what they change. */
export function airlineTask({ reservations }: Database) {
  const [cancelled, edited] = Object.values(reservations).filter(({ status }) => status === undefined);
  if (!cancelled || !edited) throw new Error('The airline data has fewer than two open reservations.');
  const route = { origin: 'JFK', destination: 'SEA', date: '2024-05-20' };
  const passengers = edited.passengers.map((passenger) => ({ ...passenger, last_name: 'Renamed' }));
  const refunds = cancelled.payment_history.map(({ payment_id, amount }) => ({ payment_id, amount: -amount }));
  return {
    route,
    reads: [
      { name: 'get_user_details', args: { user_id: cancelled.user_id } },
      { name: 'get_reservation_details', args: { reservation_id: cancelled.reservation_id } },
      { name: 'get_reservation_details', args: { reservation_id: edited.reservation_id } },
      { name: 'search_direct_flight', args: route },
      { name: 'search_onestop_flight', args: route },
      { name: 'calculate', args: { expression: '2 * (120 + 30)' } },
    ] as const,
    writes: [
      { name: 'cancel_reservation', args: { reservation_id: cancelled.reservation_id } },
      { name: 'update_reservation_passengers', args: { reservation_id: edited.reservation_id, passengers } },
    ] as const,
    updated: {
      [cancelled.reservation_id]: {
        status: 'cancelled' as const,
        payment_history: [...cancelled.payment_history, ...refunds],
      },
      [edited.reservation_id]: { passengers },
    },
  };
}
