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

/** The option of `expect` that a check is in, as messages name it. */
export type ReplyOption = 'expect.reply' | 'expect.said';

/** What a reply had to do, such as `contain "x"`, and what it has instead. */
type Miss = [demand: string, remark: string];

const MAX_SHOWN = 8;

export function checkReply(reply: unknown, checks: readonly ReplyCheck[], warn?: RaiseDoubt): Finding[] {
  return checks.flatMap((check) => {
    const miss = mismatch(reply, check, 'expect.reply', warn);
    return miss ? finding(`the reply ${isAbsence(check) ? 'must' : 'does'} not ${miss.join('')}`, check, reply) : [];
  });
}

/** Some reply must meet each check, and every reply each `{ not }`. */
export function checkSaid(replies: readonly unknown[], checks: readonly ReplyCheck[], warn?: RaiseDoubt): Finding[] {
  return checks.flatMap((check) => {
    const misses = replies.map((reply) => mismatch(reply, check, 'expect.said', warn));
    const first = misses.findIndex(Boolean);
    if (isAbsence(check))
      return first === -1
        ? []
        : finding(`reply ${first + 1} must not ${misses[first]?.join('')}`, check, replies[first]);
    if (misses.includes(undefined)) return [];
    const lines = replies.map((reply, at) => `reply ${at + 1}: ${print(reply, 120)}`);
    const remarks = misses.flatMap((miss, at) => (miss?.[1] ? `reply ${at + 1} does not ${miss.join('')}` : []));
    const text = `none of the replies ${misses[0]?.[0] ?? `meet ${print(check)}`}`;
    return { ...finding(text, check, replies), details: [...remarks.slice(-MAX_SHOWN), ...lines.slice(-MAX_SHOWN)] };
  });
}

function finding(text: string, check: ReplyCheck, actual: unknown): Finding {
  return { kind: 'reply', text, calls: [], ...sideBySide(check, actual) };
}

export function satisfies(text: string, check: TextCheck): boolean {
  if (typeof check === 'string')
    return text.includes(check) || (asSeen(check) !== '' && asSeen(text).includes(asSeen(check)));
  // `search`, because `test` remembers its position in a pattern with the g flag, and all runs share the pattern.
  return types.isRegExp(check) ? text.search(check) !== -1 : numbersIn(text).includes(check.number);
}

function mismatch(reply: unknown, check: ReplyCheck, option: ReplyOption, warn?: RaiseDoubt): Miss | undefined {
  if (typeof check === 'function') {
    const what = `The predicate in ${option}`;
    if (ask(what, check, reply, (answer) => warn?.(alwaysTrue(what, answer)))) return undefined;
    return [`satisfy ${oneLine(sourceOf(check) ?? 'its predicate', 120)}`, ''];
  }
  if (typeof reply !== 'string' && reply !== null && reply !== undefined) {
    throw new UsageError(
      `${option} needs text, but the agent returned ${print(reply)}. Return the text, or check it with a predicate.`,
    );
  }
  if (isAbsence(check)) return presence(reply ?? '', check.not);
  if (typeof reply === 'string' && satisfies(reply, check)) return undefined;
  const text = reply ?? '';
  if (typeof check === 'string') return [`contain ${print(check)}`, nearMiss(text, check)];
  if (types.isRegExp(check)) {
    const hint = reply && satisfies(asSkimmed(text), check) ? `, except with ${oddCharacters(text)} made plain` : '';
    return [`match ${oneLine(String(check))}`, hint];
  }
  const found = numbersIn(text);
  return [
    `have the number ${check.number}`,
    found.length > 0 ? `, only ${print(found).slice(1).replace(/]$/, '')}` : '',
  ];
}

/** Another kind of quote or dash does not let a text through. */
function presence(reply: string, banned: string | RegExp): Miss | undefined {
  const isText = typeof banned === 'string';
  if (!satisfies(reply, banned) && !satisfies(asSkimmed(reply), isText ? asSkimmed(banned) : banned)) return undefined;
  const at = Math.max(0, (isText ? asSkimmed(reply).indexOf(asSkimmed(banned)) : reply.search(banned)) - 20);
  const around = print(`${at > 0 ? '…' : ''}${reply.slice(at)}`);
  return [isText ? `contain ${print(banned)}` : `match ${oneLine(String(banned))}`, `: ${around}`];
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
