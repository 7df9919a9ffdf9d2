import { closest, distance } from 'fastest-levenshtein';
import { oneLine } from './one-line';

/** Enough for all the options of a scenario. */
const MAX_LISTED = 30;

/** A sentence that offers the nearest of the known names, or lists them where none is near. */
export function suggest(name: string, known: readonly string[]): string {
  if (known.length === 0) return 'There are none.';
  const typed = name.slice(0, 100);
  const nearest = closest(typed, known);
  if (distance(typed.toLowerCase(), nearest.toLowerCase()) <= Math.max(2, typed.length / 2)) {
    return `Did you mean "${oneLine(nearest)}"?`;
  }
  const byNearness = [nearest, ...known.filter((other) => other !== nearest)];
  return `Choose from: ${oneLine(byNearness.slice(0, MAX_LISTED).join(', '), 400)}${known.length > MAX_LISTED ? ', …' : '.'}`;
}
