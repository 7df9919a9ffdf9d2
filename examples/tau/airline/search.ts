import type { Database, Flight } from './database';

export interface Search {
  origin: string;
  destination: string;
  date: string;
}

const isAvailable = (flight: Flight, date: string) => flight.dates[date]?.status === 'available';
const offer = ({ dates, ...flight }: Flight, date: string) => ({ ...flight, ...dates[date] });

export function directFlights(flights: Database['flights'], { origin, destination, date }: Search): object[] {
  return Object.values(flights)
    .filter((flight) => flight.origin === origin && flight.destination === destination && isAvailable(flight, date))
    .map((flight) => offer(flight, date));
}

/** With the benchmark's quirks: times compare as text, and both legs show the seats and prices of the first day. */
export function oneStopFlights(flights: Database['flights'], { origin, destination, date }: Search): object[][] {
  const all = Object.values(flights);
  return all
    .filter((first) => first.origin === origin && isAvailable(first, date))
    .flatMap((first) => {
      const arrival = first.scheduled_arrival_time_est;
      const onwardDate = arrival.includes('+1') ? `2024-05-${Number(date.slice(-2)) + 1}` : date;
      return all
        .filter((second) => second.origin === first.destination && second.destination === destination)
        .filter((second) => arrival <= second.scheduled_departure_time_est && isAvailable(second, onwardDate))
        .map((second) => [
          { ...offer(first, date), date },
          { ...offer(second, date), date: onwardDate },
        ]);
    });
}
