import type { Purpose, Trial } from './messages';

/** No more runs can be had. The message says why. */
export class NoMoreRuns extends Error {}

export const OUT_OF_RUNS = 'It needs more runs than --max-runs allows.';

/** How a scenario under review gets its runs. */
export interface Seller {
  /** One of its planned runs, which is kept for `refresh`. */
  first(number: number): Promise<Trial>;
  /** A run with these hunks undone. */
  extra(purpose: Purpose, undone: readonly string[]): Promise<Trial>;
  /** Takes one from the extra runs that all scenarios share, if any is left. */
  claim(): boolean;
}

/** Makes all of these runs at once. It throws unless each was allowed, and could be judged. */
export async function buy(seller: Seller, orders: readonly [Purpose, readonly string[]][]): Promise<Trial[]> {
  const allowed = orders.filter(() => seller.claim());
  const trials = await Promise.all(allowed.map((order) => seller.extra(...order)));
  const errored = trials.find(({ outcome }) => outcome === 'errored');
  if (errored) throw new NoMoreRuns(`A run could not be judged: ${errored.error}`);
  if (allowed.length < orders.length) throw new NoMoreRuns(OUT_OF_RUNS);
  return trials;
}

export const times = <Item>(amount: number, ...items: Item[]) =>
  Array.from({ length: amount }, () => items).flat() as Item[];

export function doubtFrom(error: unknown): string {
  if (error instanceof NoMoreRuns) return error.message;
  throw error;
}
