import { hasReturned } from '../core/world/expose';
import type { Call } from '../core/world/types';

/** What a model is told of its call. */
export function resultText(call: Call): string {
  const { result = null, error } = call;
  if (!hasReturned(call)) return `Error: ${error}`;
  return typeof result === 'string' ? result : JSON.stringify(result);
}

/** For SDKs that tell the model of a tool's exception themselves. */
export function textOrThrow(call: Call): string {
  if (!hasReturned(call)) throw new Error(call.error);
  return resultText(call);
}
