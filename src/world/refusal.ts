import { setTimeout } from 'node:timers';

const BRAND = Symbol.for('agent-scenarios.refusal');
const MAX_ANSWERED = 100;

/** Whether this is the error that a closed world gave to a late call, which is reported by other means. */
export function isRefusal(error: unknown): boolean {
  return typeof error === 'object' && error !== null && BRAND in error;
}

export function refusal(message: string): Error {
  return Object.defineProperty(new Error(message), BRAND, { value: true });
}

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
