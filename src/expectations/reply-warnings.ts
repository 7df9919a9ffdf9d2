import { types } from 'node:util';
import { print } from '../json/print';
import { asSeen } from '../text/look-alike';
import { numbersIn } from '../text/numbers-in';
import { withoutReasoning } from '../text/reasoning';
import { satisfies, type ReplyCheck, type TextCheck } from './check-reply';

const UNLIKE_TEXTS = ['', 'Sorry.', '4 8\n?'];

/** The checks that this reply passes, but probably by accident. No text quotes the reply, so that a cause is told once. */
export function replyWarnings(reply: unknown, checks: readonly ReplyCheck[]): string[] {
  if (typeof reply !== 'string') return [];
  return checks.flatMap((check) => {
    const accident = typeof check !== 'function' && satisfies(reply, check) ? accidentOf(reply, check) : undefined;
    return accident === undefined ? [] : [`expect.reply ${print(check)} ${accident}`];
  });
}

function accidentOf(reply: string, check: TextCheck): string | undefined {
  const isTrivial =
    typeof check === 'string' ? check.trim() === '' : UNLIKE_TEXTS.every((text) => satisfies(text, check));
  if (isTrivial)
    return `holds for any reply. ${types.isRegExp(check) ? 'Look for an empty alternative or a *.' : 'Name a word.'}`;
  if (!satisfies(withoutReasoning(reply), check))
    return "was found only in the model's reasoning, such as <think>…</think>. Take that out of the agent's reply.";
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
  const isInWord = ({ before }: (typeof gaps)[number]) => /^[a-z]/i.test(wanted) && /[a-z]/i.test(before.slice(-1));
  return gaps.length > 0 && gaps.every(isInWord)
    ? 'was found only inside a longer word, as "valid" is in "invalid". Write a RegExp that starts with \\b.'
    : undefined;
}
