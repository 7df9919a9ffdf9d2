import { types } from 'node:util';
import { print } from '../json/print';
import { oneLine } from '../text/one-line';
import { UsageError } from '../text/usage-error';
import { ask } from '../world/ask';
import { sideBySide, type Finding } from './finding';

/** A substring, a pattern or a predicate. */
export type ReplyCheck<Reply = unknown> = string | RegExp | ((reply: Reply) => boolean);

export function isReplyCheck(check: unknown): boolean {
  return (typeof check === 'string' && check !== '') || types.isRegExp(check) || typeof check === 'function';
}

export function checkReply(reply: unknown, checks: readonly ReplyCheck[]): Finding[] {
  return checks.flatMap((check) => {
    const text = shortfall(reply, check);
    return text === undefined ? [] : [{ kind: 'reply', text, calls: [], ...sideBySide(check, reply) }];
  });
}

function shortfall(reply: unknown, check: ReplyCheck): string | undefined {
  if (typeof check === 'function') {
    if (ask('The predicate in expect.reply', check, reply)) return undefined;
    const source = check.toString().replace(/\s+/g, ' ');
    // Under coverage, the source is full of counters that its author never wrote.
    return `the reply does not satisfy ${source.includes('cov_') ? 'its predicate' : oneLine(source, 120)}`;
  }
  if (typeof reply !== 'string' && reply !== null && reply !== undefined) {
    throw new UsageError(
      `expect.reply needs text, but the agent returned ${print(reply)}. Return the text, or check it with a predicate.`,
    );
  }
  // `search`, because `test` remembers its position in a pattern with the g flag, and all runs share the pattern.
  if (typeof check !== 'string')
    return typeof reply === 'string' && reply.search(check) !== -1
      ? undefined
      : `the reply does not match ${oneLine(String(check))}`;
  if (reply?.includes(check)) return undefined;
  const hint = reply?.toLowerCase().includes(check.toLowerCase()) ? ', except in another case' : '';
  return `the reply does not contain ${print(check)}${hint}`;
}
