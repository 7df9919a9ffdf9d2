import { TextDecoder } from 'node:util';
import { isList, isRecord, type Json, type JsonObject } from '../../../util/json/json';
import type { Answer, Bytes, HostedCall, RequestedCall, Usage } from './protocol';

// Readers for JSON whose shape nobody guarantees. What is absent, or of another kind, reads as empty.

type Maybe = Json | undefined;

export const recordIn = (value: Maybe): JsonObject => (isRecord(value) ? value : {});
export const recordsIn = (value: Maybe): JsonObject[] => (isList(value) ? value.filter((item) => isRecord(item)) : []);
export const stringIn = (value: Maybe): string => (typeof value === 'string' ? value : '');

const decoder = new TextDecoder();
export const textOf = (bytes: Bytes): string => decoder.decode(bytes);

/** Content that is a string, or a list of parts of which some have text. A model's reasoning is no part of it. */
export function textIn(content: Maybe): string {
  if (!isList(content)) return stringIn(content);
  return content
    .filter((part) => !isReasoning(recordIn(part)))
    .map((part) => stringIn(isRecord(part) ? (part.text ?? part.refusal) : part))
    .join('');
}

export function isReasoning({ type, thought }: JsonObject): boolean {
  return thought === true || /reasoning|thinking|^summary_text$/.test(stringIn(type));
}

/** All APIs share this list, since a gateway passes on the reason of the provider behind it. */
const OUT_OF_TOKENS = ['length', 'model_length', 'max_tokens', 'max_output_tokens', 'model_context_window_exceeded'];

export function truncatedBy(stopReason: Maybe): { truncated?: true } {
  return OUT_OF_TOKENS.includes(stringIn(stopReason).toLowerCase()) ? { truncated: true } : {};
}

export function hostedIn(calls: HostedCall[]): { hosted?: HostedCall[] } {
  return calls.length > 0 ? { hosted: calls } : {};
}

/** Arguments are text by the specifications, and an object from some servers. */
export function argumentsIn(value: Maybe): string {
  return typeof value === 'string' ? value : value === undefined || value === null ? '' : JSON.stringify(value);
}

export function requestedCall(id: Maybe, name: Maybe, args: Maybe): RequestedCall {
  return { ...(stringIn(id) !== '' && { id: stringIn(id) }), name: stringIn(name), args: argumentsIn(args) };
}

/** A count, and any others that there are. */
export function sumOf(count: Maybe, ...others: Maybe[]): number | undefined {
  if (typeof count !== 'number') return undefined;
  return others.reduce<number>((sum, other) => sum + (typeof other === 'number' ? other : 0), count);
}

export function usageIn(input: Maybe, output: Maybe, more: { total?: Maybe; cached?: Maybe } = {}): { usage?: Usage } {
  if (typeof input !== 'number' || typeof output !== 'number') return {};
  // Some providers count reasoning only in the total.
  const usage = { input, output: Math.max(output, (sumOf(more.total) ?? 0) - input) };
  const cachedInput = Math.min(sumOf(more.cached) ?? 0, input);
  // No request is free. Servers that do not count say zero.
  return usage.input + usage.output > 0 ? { usage: { ...usage, ...(cachedInput > 0 && { cachedInput }) } } : {};
}

/** The provider's own words, from any of the places that they are put in. */
export function wordsIn(value: Maybe): string {
  if (typeof value === 'string') return value;
  const { error, message, Message, detail, code, type } = recordIn(isList(value) ? value[0] : value);
  if (isRecord(error) || (typeof error === 'string' && typeof message !== 'string')) return wordsIn(error);
  const words = stringIn(message ?? Message) || stringIn(detail);
  const label = stringIn(code) || (type === 'error' ? '' : stringIn(type));
  return words === '' ? JSON.stringify(value ?? null) : label === '' ? words : `${words} (${label})`;
}

export const failedWith = (error: string): Answer => ({ text: '', calls: [], error });

export function noAnswer(body: JsonObject): Answer {
  const isError = Boolean(body.error ?? body.message ?? body.detail);
  return failedWith(isError ? wordsIn(body) : `The response holds no answer: ${JSON.stringify(body)}`);
}
