import type { OptionKind } from '../../util/json/check-options';

export const DEFAULT_NOW = '2025-01-01T12:00:00Z';

// A time with no zone would be read in the machine's own, and differ between a laptop and CI.
const INSTANT = /^\d{4}-\d\d-\d\d(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d))?$/;

// `Date` reads 30 February as a day in March.
const isInCalendar = (day: string) => new Date(day).toISOString().startsWith(day);

export const NOW: OptionKind = [
  'an ISO date, or a time with its zone, such as "2025-03-14T09:30:00Z"',
  (value) =>
    typeof value === 'string' &&
    INSTANT.test(value) &&
    !Number.isNaN(Date.parse(value)) &&
    isInCalendar(value.slice(0, 10)),
];
