import { tag, tagOf } from '../../util/realms';
import { setTimeout } from '../../util/text/real-timers';

const MAX_ANSWERED = 100;

/** The error that a closed world gives to a late call, or the gate to an effect. Either is reported by other means. */
export const refusal = (message: string): Error => tag(new Error(message), 'refusal');
/** `fetch` gives its connection's error as the cause of its own. */
export const isRefusal = (error: unknown): boolean =>
  [error, (error as Error | undefined)?.cause].some((each) => tagOf(each, 'refusal') === true);

/**
 * Rejects a call that came after the end. An agent that retries for ever would otherwise starve the event loop, so
 * the answer takes a turn of it, and after many refusals never comes.
 */
export function refuse(message: string, refusedSoFar: number): Promise<never> {
  const error = refusal(message);
  return new Promise((_, reject) => {
    if (refusedSoFar < MAX_ANSWERED) setTimeout(() => reject(error));
  });
}
