import type { Cause, Results } from '../run/record/record';
import { count, grouped } from '../util/text/count';

/** "Causes of 116 failed runs" */
export function causesHeading({ causes }: Pick<Results, 'causes'>): string {
  const runs = new Set(causes.flatMap((cause) => cause.runs.map((place) => JSON.stringify(place))));
  return `${causes.length === 1 ? 'Cause' : 'Causes'} of ${count(runs.size, 'failed run')}`;
}

/** Its count, its words and one run to open. Users' text goes through `quote`. */
export function causeCells({ text, runs }: Cause, quote: (text: string) => string): string[] {
  const [first] = runs;
  return [grouped(runs.length), quote(text), `${quote(first?.scenario ?? '')}, run ${first?.run}`];
}
