import { types } from 'node:util';
import { isRecord } from '../../util/json/json';
import { print, printBoth } from '../../util/json/print';
import { asSeen, asSkimmed } from '../../util/text/look-alike';
import { numbersIn } from '../../util/text/numbers-in';
import { oneLine } from '../../util/text/one-line';
import { sourceOf } from '../../util/text/source-of';
import { UsageError } from '../../util/text/usage-error';
import type { RaiseDoubt } from '../../util/text/doubt';
import { alwaysTrue, ask } from '../rules/ask';
import { sideBySide, type Finding } from './finding';

export type TextCheck = string | RegExp | { number: number };

type Absence = { not: string | RegExp };

/** A substring, a pattern, a number, what must not be there, or a predicate. */
export type ReplyCheck<Reply = unknown> = TextCheck | Absence | ((reply: Reply) => boolean);

export function isReplyCheck(check: unknown): boolean {
  const isText = (value: unknown) => (typeof value === 'string' && value !== '') || types.isRegExp(value);
  if (isRecord(check)) return Object.keys(check).length === 1 && (Number.isFinite(check.number) || isText(check.not));
  return isText(check) || typeof check === 'function';
}

/** An agent that says nothing meets it. */
export const isAbsence = (check: ReplyCheck): check is Absence => isRecord(check) && 'not' in check;

export function checkReply(reply: unknown, checks: readonly ReplyCheck[], warn?: RaiseDoubt): Finding[] {
  return checks.flatMap((check) => {
    const text = mismatch(reply, check, warn);
    return text === undefined ? [] : [{ kind: 'reply', text, calls: [], ...sideBySide(check, reply) }];
  });
}

export function satisfies(text: string, check: TextCheck): boolean {
  if (typeof check === 'string')
    return text.includes(check) || (asSeen(check) !== '' && asSeen(text).includes(asSeen(check)));
  // `search`, because `test` remembers its position in a pattern with the g flag, and all runs share the pattern.
  return types.isRegExp(check) ? text.search(check) !== -1 : numbersIn(text).includes(check.number);
}

function mismatch(reply: unknown, check: ReplyCheck, warn?: RaiseDoubt): string | undefined {
  if (typeof check === 'function') {
    const what = 'The predicate in expect.reply';
    if (ask(what, check, reply, (answer) => warn?.(alwaysTrue(what, answer)))) return undefined;
    return `the reply does not satisfy ${oneLine(sourceOf(check) ?? 'its predicate', 120)}`;
  }
  if (typeof reply !== 'string' && reply !== null && reply !== undefined) {
    throw new UsageError(
      `expect.reply needs text, but the agent returned ${print(reply)}. Return the text, or check it with a predicate.`,
    );
  }
  if (isAbsence(check)) return presence(reply ?? '', check.not);
  if (typeof reply === 'string' && satisfies(reply, check)) return undefined;
  const text = reply ?? '';
  if (typeof check === 'string') return `the reply does not contain ${print(check)}${nearMiss(text, check)}`;
  if (types.isRegExp(check)) {
    const hint = reply && satisfies(asSkimmed(text), check) ? `, except with ${oddCharacters(text)} made plain` : '';
    return `the reply does not match ${oneLine(String(check))}${hint}`;
  }
  const found = numbersIn(text);
  return `the reply does not have the number ${check.number}${found.length > 0 ? `, only ${print(found).slice(1).replace(/]$/, '')}` : ''}`;
}

/** Another kind of quote or dash does not let a text through. */
function presence(reply: string, banned: string | RegExp): string | undefined {
  const isText = typeof banned === 'string';
  if (!satisfies(reply, banned) && !satisfies(asSkimmed(reply), isText ? asSkimmed(banned) : banned)) return undefined;
  const at = Math.max(0, (isText ? asSkimmed(reply).indexOf(asSkimmed(banned)) : reply.search(banned)) - 20);
  const around = print(`${at > 0 ? '…' : ''}${reply.slice(at)}`);
  return `the reply must not ${isText ? `contain ${print(banned)}` : `match ${oneLine(String(banned))}`}: ${around}`;
}

function nearMiss(reply: string, wanted: string): string {
  if (reply.toLowerCase().includes(wanted.toLowerCase())) return ', except in another case';
  const at = asSkimmed(reply).indexOf(asSkimmed(wanted));
  if (at === -1) return '';
  const found = reply.slice(at, at + wanted.length);
  if (asSkimmed(found) !== asSkimmed(wanted)) return `, except with ${oddCharacters(wanted + reply)} made plain`;
  const [expected, actual] = printBoth(wanted, found);
  return `, but a text that looks like it: ${actual} for ${expected}`;
}

function oddCharacters(text: string): string {
  const odd = [...new Set(text)].filter((char) => asSkimmed(char) !== char || /\p{M}/u.test(char)).slice(0, 5);
  return odd.map((char) => `U+${char.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`).join(', ');
}
