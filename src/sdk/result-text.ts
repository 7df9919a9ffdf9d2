import { hasReturned } from '../core/world/expose';
import type { Call } from '../core/world/types';

/**
 * What to tell a model of its call: the result as text, or the error.
 *
 * @example
 * const content = resultText(await world.call(call.function.name, call.function.arguments));
 * messages.push({ role: 'tool', tool_call_id: call.id, content });
 */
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
