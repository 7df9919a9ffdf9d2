import type { Call } from '../world/types';

/** What a model is told of its call. */
export function resultText({ status, result = null, error }: Call): string {
  if (status !== 'ok') return `Error: ${error}`;
  return typeof result === 'string' ? result : JSON.stringify(result);
}
