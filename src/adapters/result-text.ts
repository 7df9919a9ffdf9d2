import type { Call } from '../world/types';

/** What a model is told of its call. */
export function resultText({ status, result = null, error }: Call): string {
  if (status !== 'ok') return `Error: ${error}`;
  return typeof result === 'string' ? result : JSON.stringify(result);
}

/** For SDKs that tell the model of a tool's exception themselves. */
export function textOrThrow(call: Call): string {
  if (call.status !== 'ok') throw new Error(call.error);
  return resultText(call);
}
