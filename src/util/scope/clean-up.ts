/** Runs them all, whichever fail. Resolves to what they threw. */
export async function cleanUp(steps: readonly (() => unknown)[]): Promise<unknown[]> {
  const ends = await Promise.allSettled(steps.map(async (step) => step()));
  return ends.flatMap((end): unknown[] => (end.status === 'rejected' ? [end.reason] : []));
}
