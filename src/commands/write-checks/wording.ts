// Tells a model's free wording, which a check may leave open, from its choices, which a check must not.
import type { ToolTable } from '../../core/tools/compile-tools';
import type { RunRecord } from '../../run/record/record';
import { innerLeavesOf } from '../../util/json/leaves';
import { numbersIn } from '../../util/text/numbers-in';
import { mayBeDrawn, replaceWords } from '../../util/text/words';

/** Two words, or a script that puts no spaces between its words. */
const PHRASE = /\p{L}.*\s.*\p{L}|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]{4}/su;

const bare = (text: string) => text.replace(/^[^\p{L}\p{N}]+/u, '').replace(/(?<=[\p{L}\p{N}])[^\p{L}\p{N}]+$/u, '');
const inJson = (text: string) => JSON.stringify(text).slice(1, -1);

/** The texts that the model gave in a run. A free one is a phrase that it had not been given by then. */
function textsOf({ calls, traffic, conversation }: RunRecord, tools: ToolTable) {
  const turns = conversation.filter(({ role }) => role === 'user');
  const prompts = traffic.flatMap(({ sent }) => sent.filter(({ role }) => role === 'system'));
  const answers = [
    ...traffic.flatMap(({ speaker, text }) => (speaker === 'agent' ? text : [])),
    ...conversation.flatMap(({ role, content }) => (role === 'assistant' ? content : [])),
  ];
  const inCalls = calls.flatMap(({ name, args }, at) => {
    const schema = tools.get(name)?.parameters.jsonSchema();
    const given = () => JSON.stringify([turns, prompts, schema, calls.slice(0, at).map(({ result }) => result)]);
    return innerLeavesOf(args).flatMap(([, text]) => (typeof text === 'string' ? { text, given } : []));
  });
  return [...inCalls, ...answers.map((text) => ({ text, given: () => '' }))]
    .filter(({ text }) => bare(text) !== '')
    .map(({ text, given }) => ({
      text: bare(text),
      isFree: () => PHRASE.test(text) && !given().includes(inJson(text)),
    }));
}

/** Whether texts that runs had in one place, one for each run, differ only as the model's wording of one thing may. */
export function isReworded(values: readonly string[], runs: readonly RunRecord[], tools: ToolTable): boolean {
  // An app may put the model's text inside its own, or cut it short.
  const sources = runs.map((run, at) => {
    const value = values[at] ?? '';
    const isStart = (text: string) => bare(value) !== '' && text.startsWith(bare(value));
    return textsOf(run, tools).filter(
      ({ text }) => value.includes(text) || value.includes(inJson(text)) || isStart(text),
    );
  });
  /** What is left of a value without the model's phrases, which is the app's own doing. */
  const frames = values.map((value, at) => {
    const texts = (sources[at] ?? []).map(({ text }) => text).sort((one, other) => other.length - one.length);
    if (texts.some((text) => text.startsWith(bare(value)))) return '';
    const rest = texts
      .filter((text) => PHRASE.test(text))
      .reduce((left, text) => left.replaceAll(text, '').replaceAll(inJson(text), ''), value);
    return replaceWords(rest, (word) => (runs[at]?.generated?.includes(word) ? '' : word)).replace(
      /[^\p{L}\p{N}]/gu,
      '',
    );
  });
  const numbers = values.map((value) => numbersIn(replaceWords(value, (word) => (mayBeDrawn(word) ? '' : word))));
  const isWithin = (some: number[] = [], all: number[] = []) => some.every((number) => all.includes(number));
  const hasOwnPhrase = (one: number, other: number) =>
    sources[one]?.some(({ text, isFree }) => isFree() && !sources[other]?.some((each) => each.text === text));
  // A text with another number states another fact.
  const agree = (one: number, other: number) =>
    values[one] === values[other] ||
    (frames[one] === frames[other] &&
      (isWithin(numbers[one], numbers[other]) || isWithin(numbers[other], numbers[one])) &&
      (hasOwnPhrase(one, other) || hasOwnPhrase(other, one)));
  return sources.every(
    (texts, one) => texts.length > 0 && values.every((_, other) => other <= one || agree(one, other)),
  );
}
