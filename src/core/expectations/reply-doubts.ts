import { types } from 'node:util';
import { isRecord, type Json } from '../../util/json/json';
import { parseStructured } from '../../util/json/parse-json';
import { print } from '../../util/json/print';
import { framingOf } from '../../util/text/event-text';
import { asSeen } from '../../util/text/look-alike';
import { numbersIn } from '../../util/text/numbers-in';
import { withoutReasoning } from '../../util/text/reasoning';
import { doubt, type Doubt } from '../../util/text/doubt';
import { isAbsence, satisfies, type ReplyCheck, type ReplyOption, type TextCheck } from './check-reply';

const IN_REASONING =
  "was found only in the model's reasoning, such as <think>…</think>. Take that out of the agent's reply.";

const OTHERS: unknown[] = ['user', 'human', 'system', 'developer', 'tool'];
const IN_ECHO =
  "was found only where the reply's JSON repeats the user's, the system's or a tool's message. Have the agent return the assistant's text.";

const NO_TEXT = 'says only what must not be there, and the agent returned no text. Return its reply.';

const IN_EVENTS =
  'looks at words, but the reply is a stream of events, which cuts them apart and holds more. Have the agent return the Response itself, and not its text().';

/** The checks that these replies pass, but probably by accident. No text quotes a reply, so that a cause is told once. */
export function replyDoubts(
  replies: readonly unknown[],
  checks: readonly ReplyCheck[],
  request?: unknown,
  option: ReplyOption = 'expect.reply',
): Doubt[] {
  const loose = (text: string) => doubt('loose-reply', text);
  if (!replies.some(Boolean) && checks.length > 0 && checks.every(isAbsence)) return [loose(`${option} ${NO_TEXT}`)];
  const texts = replies.filter((reply) => typeof reply === 'string');
  if (checks.some((check) => typeof check !== 'function') && texts.some((text) => framingOf(text)))
    return [loose(`${option} ${IN_EVENTS}`)];
  return checks.flatMap((check) => {
    if (typeof check === 'function')
      return holdsOnlyInReasoning(texts, check)
        ? loose(`What the predicate in ${option} looks for ${IN_REASONING}`)
        : [];
    const accident = isAbsence(check) ? otherCase(texts, check.not) : accidentInAll(texts, check, request);
    return accident === undefined ? [] : loose(`${option} ${print(check)} ${accident}`);
  });
}

function otherCase(replies: readonly string[], not: string | RegExp): string | undefined {
  const differsInCase = (reply: string) =>
    typeof not === 'string' && !satisfies(reply, not) && satisfies(reply.toLowerCase(), not.toLowerCase());
  return replies.some(differsInCase)
    ? 'holds only because the reply has it in another case. Write that too, or a RegExp with the i flag.'
    : undefined;
}

/** One reply that plainly meets the check settles it. */
function accidentInAll(replies: readonly string[], check: TextCheck, request: unknown): string | undefined {
  const accidents = replies
    .filter((reply) => satisfies(reply, check))
    .map((reply) => (isEcho(reply, check, request) ? IN_ECHO : accidentOf(reply, withoutReasoning(reply), check)));
  return accidents.includes(undefined) ? undefined : accidents[0];
}

/** An app's endpoint often answers with the whole conversation. */
function isEcho(reply: string, check: TextCheck, request: unknown): boolean {
  const isOthers = (part: Json) => part === request || (isRecord(part) && OTHERS.includes(part.role ?? part.type));
  const whole = parseStructured(reply);
  const own = whole && JSON.stringify(whole, (_, part: Json) => (isOthers(part) ? undefined : part));
  return !!whole && satisfies(JSON.stringify(whole), check) && !satisfies(own || '', check);
}

function holdsOnlyInReasoning(replies: readonly string[], predicate: (reply: string) => boolean): boolean {
  const spoken = replies.map((reply) => withoutReasoning(reply));
  // A predicate is asked again only where there is reasoning to leave out.
  if (spoken.every((text, at) => text === replies[at])) return false;
  try {
    return replies.some((reply) => predicate(reply)) && !spoken.some((text) => predicate(text));
  } catch {
    return false;
  }
}

function accidentOf(reply: string, spoken: string, check: TextCheck): string | undefined {
  if (typeof check === 'string' && check.trim() === '') return 'holds for any reply. Name a word.';
  // With no anchor or lookaround, a pattern that matches nothing at all matches everywhere.
  if (types.isRegExp(check) && !/[$^]|\(\?<?[=!]|\\B/.test(check.source) && satisfies('', check))
    return 'holds for any reply. Look for an empty alternative or a *.';
  if (!satisfies(spoken, check)) return IN_REASONING;
  if (typeof check !== 'string') return undefined;

  const wanted = asSeen(check);
  const sides = asSeen(reply).split(wanted);
  const gaps = sides.slice(1).map((after, index) => ({ before: sides[index] ?? '', after }));
  // Zeros after the decimal point leave a number as it is.
  const goesOn = /\.\d+$/.test(wanted) ? /^0*[1-9]/ : /^(\d|,\d|\.0*[1-9])/;
  const isInNumber = ({ before, after }: (typeof gaps)[number]) =>
    (/^\d/.test(wanted) && /(\d[.,]?|(?<!\w)[-−]\p{Sc}?)$/u.test(before.slice(-4))) ||
    (/\d$/.test(wanted) && goesOn.test(after));
  if (gaps.length > 0 && gaps.every(isInNumber)) {
    const [number, another] = numbersIn(wanted);
    const remedy = number === undefined || another !== undefined ? 'a RegExp that ends in \\b' : print({ number });
    return `was found only inside another number, as "400" is in "1,400". Write ${remedy}.`;
  }
  // The n of \n, in a reply that is JSON, is no letter.
  const isInWord = ({ before }: (typeof gaps)[number]) =>
    /^[a-z]/i.test(wanted) && /(?<!\\)[a-z]$/i.test(before.slice(-2));
  return gaps.length > 0 && gaps.every(isInWord)
    ? 'was found only inside a longer word, as "valid" is in "invalid". Write a RegExp that starts with \\b.'
    : undefined;
}
