export type Cabin = 'basic_economy' | 'economy' | 'business';

export interface Flight {
  flight_number: string;
  origin: string;
  destination: string;
  scheduled_departure_time_est: string;
  scheduled_arrival_time_est: string;
  /** Seats and prices are there only while the status is "available". */
  dates: Record<string, { status: string; available_seats?: Record<Cabin, number>; prices?: Record<Cabin, number> }>;
}

export interface RequestedLeg {
  flight_number: string;
  date: string;
}

export interface Leg extends RequestedLeg {
  price: number;
  origin: string;
  destination: string;
}

export interface Passenger {
  first_name: string;
  last_name: string;
  dob: string;
}

export interface Payment {
  payment_id: string;
  amount: number;
}

export interface Reservation {
  reservation_id: string;
  user_id: string;
  origin: string;
  destination: string;
  flight_type: string;
  cabin: Cabin;
  flights: Leg[];
  passengers: Passenger[];
  payment_history: Payment[];
  created_at: string;
  total_baggages: number;
  nonfree_baggages: number;
  insurance: string;
  status?: 'cancelled';
}

export type PaymentMethod =
  { source: 'credit_card'; id: string } | { source: 'gift_card' | 'certificate'; amount: number; id: string };

/** Only the fields that a tool works with. */
export interface User {
  payment_methods: Record<string, PaymentMethod>;
  reservations: string[];
}

export interface Database {
  flights: Record<string, Flight>;
  reservations: Record<string, Reservation>;
  users: Record<string, User>;
}

/** A tool that throws changes nothing, and the model reads "Error: " and the message, as it does in the benchmark. */
export function fail(message: string): never {
  throw new Error(message);
}

/** JSON spaced as Python writes it, which is what the recorded model read. */
export function pythonJson(value: unknown): string {
  return JSON.stringify(value).replace(/"(?:[^"\\]|\\.)*"|[,:]/g, (token) => (token.length > 1 ? token : `${token} `));
}
