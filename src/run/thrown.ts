import { stripVTControlCharacters, types } from 'node:util';
import { fromMessage, type Finding, type FindingKind } from '../core/expectations/finding';
import { printBoth } from '../util/json/print';
import { hasBothValues, isAssertionError } from '../util/text/assertion-error';
import { messageOf } from '../util/text/message-of';
import { oneLine } from '../util/text/one-line';
import { userPlace } from '../util/text/stack';
import { isUsageError } from '../util/text/usage-error';

const MAX_CAUSES = 4;

class ReturnedError extends Error {}

/** The agent has returned an HTTP error, or a stream that tells of one. */
export class FailedReply extends Error {}

/** An error that is returned where nothing looks at it counts as thrown, or a crash would pass for doing no harm. */
export function throwIfError(returned: unknown): void {
  if (types.isNativeError(returned)) throw new ReturnedError(returned.message, { cause: returned });
}

/** What an error from the agent or the body says about a run. */
export function findingsFromThrown(thrown: unknown, source: 'agent' | 'body', verb = 'threw'): Finding[] {
  if (thrown instanceof ReturnedError) return findingsFromThrown(thrown.cause, source, 'returned');
  if (thrown instanceof FailedReply) return [fromMessage('crash', thrown.message)];
  const { matcherResult, name } = (thrown ?? {}) as { matcherResult?: { findings?: Finding[] }; name?: unknown };
  const place = userPlace(thrown);
  const located = (finding: Finding): Finding =>
    place ? { ...finding, details: [...(finding.details ?? []), `(${oneLine(place.file)}:${place.line})`] } : finding;
  const finding = (kind: FindingKind, message = messageOf(thrown)) =>
    located(fromMessage(kind, stripVTControlCharacters(message)));

  const [first, ...rest] = matcherResult?.findings ?? [];
  if (first) return [located(first), ...rest];
  if (isUsageError(thrown)) return [finding('author')];
  if (name === 'AssertionError' || isAssertionError(thrown)) return [finding('assertion', withValues(thrown))];
  return [
    finding('crash', `the ${source} ${verb} ${typeof name === 'string' ? `${name}: ` : ''}${withCauses(thrown)}`),
  ];
}

/** Vitest's message cuts the values short, and leaves their diff to its reporter. */
function withValues(thrown: unknown): string {
  const message = messageOf(thrown);
  if (!hasBothValues(thrown) || thrown.expected === undefined || message.includes('\n')) return message;
  const [expected, actual] = printBoth(thrown.expected, thrown.actual, 400);
  return `${message}\nExpected: ${expected}\nReceived: ${actual}`;
}

/** A wrapper such as "fetch failed" says nothing by itself. The limit also ends a chain that is a cycle. */
function withCauses(thrown: unknown): string {
  let text = messageOf(thrown);
  let error = thrown;
  for (let depth = 0; depth < MAX_CAUSES; depth++) {
    const { cause, errors } = (error ?? {}) as { cause?: unknown; errors?: unknown };
    error = cause ?? (Array.isArray(errors) ? errors[0] : undefined);
    if (error === undefined) break;
    // Other objects may be a whole request, with its headers.
    const message = typeof error === 'string' ? error : (error as Partial<Error> | null)?.message;
    if (typeof message === 'string' && !text.includes(message)) text += `\ncaused by: ${message}`;
  }
  return text;
}
