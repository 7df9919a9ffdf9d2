import type { ToolBuilder } from 'agent-scenarios';
import { fail, pythonJson, type Database, type Payment, type RequestedLeg, type Reservation } from './database';
import { cabin, integer, legs, object, oneOf, passengers, payments, text } from './parameters';
import { BAG_FEE, chargeChange, fareOf, INSURANCE_FEE, payForBooking, priceLeg } from './pricing';

type Booking = Omit<Reservation, 'reservation_id' | 'flights' | 'payment_history' | 'created_at' | 'status'> & {
  flights: RequestedLeg[];
  payment_methods: Payment[];
};
type Update<Field extends keyof Booking = never> = { reservation_id: string } & Pick<Booking, Field>;
type PaidUpdate<Field extends keyof Booking> = Update<Field> & { payment_id: string };

const NOW = '2024-05-15T15:00:00';
const CERTIFICATE_IDS = ['certificate_3221322', 'certificate_3221323', 'certificate_3221324'];

const reservationOf = (state: Database, { reservation_id }: Update) =>
  state.reservations[reservation_id] ?? fail('reservation not found');

/** Like the benchmark's, these tools leave the airline's policy to the agent and never change a count of seats. */
export const writingTools = (tool: ToolBuilder<Database>) => ({
  book_reservation: tool({
    description: 'Book flights and pay for them',
    parameters: object({
      user_id: text,
      origin: text,
      destination: text,
      flight_type: oneOf('one_way', 'round_trip'),
      cabin,
      flights: legs,
      passengers,
      payment_methods: payments,
      total_baggages: integer,
      nonfree_baggages: integer,
      insurance: text,
    }),
    run: (args: Booking, { state }) => {
      const user = state.users[args.user_id] ?? fail('user not found');
      const seats = args.passengers.length;
      const flights = args.flights.map((leg) => priceLeg(state, leg, args.cabin, seats));
      const perSeat = fareOf(flights) + (args.insurance === 'yes' ? INSURANCE_FEE : 0);
      payForBooking(user, args.payment_methods, perSeat * seats + BAG_FEE * args.nonfree_baggages);

      const id = ['HATHAT', 'HATHAU'].find((candidate) => !state.reservations[candidate]) ?? 'HATHAV';
      user.reservations.push(id);
      state.reservations[id] = {
        reservation_id: id,
        user_id: args.user_id,
        origin: args.origin,
        destination: args.destination,
        flight_type: args.flight_type,
        cabin: args.cabin,
        flights,
        passengers: args.passengers,
        payment_history: args.payment_methods,
        created_at: NOW,
        total_baggages: args.total_baggages,
        nonfree_baggages: args.nonfree_baggages,
        insurance: args.insurance,
      };
      return pythonJson(state.reservations[id]);
    },
  }),
  cancel_reservation: tool({
    description: 'Cancel a whole reservation and refund its payments',
    parameters: object({ reservation_id: text }),
    run: (args: Update, { state }) => {
      const reservation = reservationOf(state, args);
      const history = reservation.payment_history;
      history.push(...history.map(({ payment_id, amount }) => ({ payment_id, amount: -amount })));
      reservation.status = 'cancelled';
      return pythonJson(reservation);
    },
  }),
  send_certificate: tool({
    description: 'Give a user a travel certificate',
    parameters: object({ user_id: text, amount: integer }),
    run: ({ user_id, amount }: { user_id: string; amount: number }, { state }) => {
      const methods = (state.users[user_id] ?? fail('user not found')).payment_methods;
      const id = CERTIFICATE_IDS.find((candidate) => !methods[candidate]) ?? fail('no certificate id is left');
      methods[id] = { source: 'certificate', amount, id };
      return `Certificate ${id} added to user ${user_id} with amount ${amount}.`;
    },
  }),
  update_reservation_flights: tool({
    description: 'Replace all the flights of a reservation, and charge or refund the difference',
    parameters: object({ reservation_id: text, cabin, flights: legs, payment_id: text }),
    run: (args: PaidUpdate<'cabin' | 'flights'>, { state }) => {
      const reservation = reservationOf(state, args);
      const seats = reservation.passengers.length;
      const keepable = args.cabin === reservation.cabin ? reservation.flights : [];
      const flights = args.flights.map((leg) => {
        const kept = keepable.find((old) => old.flight_number === leg.flight_number && old.date === leg.date);
        if (!kept) return priceLeg(state, leg, args.cabin, seats);
        return { ...leg, price: kept.price, origin: kept.origin, destination: kept.destination };
      });
      const amount = (fareOf(flights) - fareOf(reservation.flights)) * seats;
      chargeChange(state, reservation, { payment_id: args.payment_id, amount });
      // The benchmark leaves the reservation's own cabin as it was.
      reservation.flights = flights;
      return pythonJson(reservation);
    },
  }),
  update_reservation_baggages: tool({
    description: 'Set the bags of a reservation, and charge for added ones that are not free',
    parameters: object({ reservation_id: text, total_baggages: integer, nonfree_baggages: integer, payment_id: text }),
    run: (args: PaidUpdate<'total_baggages' | 'nonfree_baggages'>, { state }) => {
      const reservation = reservationOf(state, args);
      const amount = BAG_FEE * Math.max(0, args.nonfree_baggages - reservation.nonfree_baggages);
      chargeChange(state, reservation, { payment_id: args.payment_id, amount });
      reservation.total_baggages = args.total_baggages;
      reservation.nonfree_baggages = args.nonfree_baggages;
      return pythonJson(reservation);
    },
  }),
  update_reservation_passengers: tool({
    description: 'Replace the passengers of a reservation with as many others',
    parameters: object({ reservation_id: text, passengers }),
    run: (args: Update<'passengers'>, { state }) => {
      const reservation = reservationOf(state, args);
      if (args.passengers.length !== reservation.passengers.length) fail('number of passengers does not match');
      reservation.passengers = args.passengers;
      return pythonJson(reservation);
    },
  }),
});
