import {
  fail,
  type Cabin,
  type Database,
  type Leg,
  type Payment,
  type RequestedLeg,
  type Reservation,
  type User,
} from './database';

export const BAG_FEE = 50;
export const INSURANCE_FEE = 30;

export const fareOf = (legs: readonly Leg[]) => legs.reduce((sum, leg) => sum + leg.price, 0);

export function priceLeg({ flights }: Database, leg: RequestedLeg, cabin: Cabin, seats: number): Leg {
  const { flight_number: number, date } = leg;
  const { dates, origin, destination } = flights[number] ?? fail(`flight ${number} not found`);
  const { status, available_seats, prices } = dates[date] ?? fail(`flight ${number} not found on date ${date}`);
  if (status !== 'available' || !available_seats || !prices) fail(`flight ${number} not available on date ${date}`);
  if (available_seats[cabin] < seats) fail(`not enough seats on flight ${number}`);
  return { ...leg, price: prices[cabin], origin, destination };
}

/** Pays for a new reservation. A certificate is used up whole, whatever is left on it. */
export function payForBooking({ payment_methods: methods }: User, payments: readonly Payment[], total: number): void {
  for (const { payment_id: id, amount } of payments) {
    const method = methods[id] ?? fail(`payment method ${id} not found`);
    if (method.source !== 'credit_card' && method.amount < amount) fail(`not enough balance in payment method ${id}`);
  }
  const paid = payments.reduce((sum, { amount }) => sum + amount, 0);
  if (paid !== total) fail(`payment amount does not add up, total price is ${total}, but paid ${paid}`);
  for (const { payment_id: id, amount } of payments) {
    const method = methods[id] ?? fail(`payment method ${id} not found`);
    if (method.source === 'gift_card') method.amount -= amount;
    if (method.source === 'certificate') delete methods[id];
  }
}

/** Charges for a change to a reservation. A negative amount is a refund. */
export function chargeChange({ users }: Database, reservation: Reservation, { payment_id, amount }: Payment): void {
  const method = users[reservation.user_id]?.payment_methods[payment_id] ?? fail('payment method not found');
  if (method.source === 'certificate') fail('certificate cannot be used to update reservation');
  if (method.source === 'gift_card') {
    if (method.amount < amount) fail('gift card balance is not enough');
    method.amount -= amount;
  }
  if (amount !== 0) reservation.payment_history.push({ payment_id, amount });
}
