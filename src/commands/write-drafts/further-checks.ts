import type { RunRecord } from '../../run/record/record';
import type { Expectations } from '../../run/spec';
import { literally } from '../../util/json/code';
import type { Json } from '../../util/json/json';
import { innerLeavesOf } from '../../util/json/leaves';
import { numbersIn } from '../../util/text/numbers-in';
import { withoutReasoning } from '../../util/text/reasoning';
import { readTime } from '../../util/text/times';
import { mayBeDrawn, replaceWords } from '../../util/text/words';

/** More facts than this are a listing, of which another right answer need not have each. */
const MAX_FACTS = 3;

const inAll = <Item>([first = [], ...others]: readonly Item[][]) =>
  [...new Set(first)].filter((item) => others.every((items) => items.includes(item)));

const numbersOf = (text: string) =>
  numbersIn(replaceWords(text, (word) => (readTime(word) || mayBeDrawn(word) ? '' : word)));

const said = ({ conversation }: RunRecord, by: string) =>
  conversation.flatMap(({ role, content }) => (role === by ? withoutReasoning(content) : [])).join('\n');

const haveTurns = (runs: readonly RunRecord[]) =>
  runs.some(({ conversation }) => conversation.filter(({ role }) => role === 'user').length > 1);

/** Of the numbers in the agent's replies, `facts` are those that a tool gave and nobody had before, and `own` those that nothing gave. */
function numbersSaid(run: RunRecord): { facts: number[]; own: number[] } {
  const numbersAmong = (part: 'args' | 'result') =>
    run.calls.flatMap((call) =>
      innerLeavesOf(call[part] ?? null).flatMap(([, leaf]) => numbersOf(`${leaf as string}`)),
    );
  const [given, known] = [numbersAmong('result'), [...numbersAmong('args'), ...numbersOf(said(run, 'user'))]];
  const news = numbersOf(said(run, 'assistant')).filter((number) => !known.includes(number));
  return {
    facts: news.filter((number) => given.includes(number)),
    own: news.filter((number) => !given.includes(number)),
  };
}

/** The names and other short texts that a tool gave and the agent passed on, unless the user or the agent had them first. */
function textsSaid(run: RunRecord): string[] {
  const [reply, known] = [
    said(run, 'assistant'),
    JSON.stringify([said(run, 'user'), run.calls.map(({ args }) => args)]).toLowerCase(),
  ];
  const isName = (text: Json): text is string =>
    typeof text === 'string' && /^\p{L}[\p{L} .@-]{1,38}\p{L}$/u.test(text);
  return run.calls
    .flatMap(({ result = null }) => innerLeavesOf(result).map(([, leaf]) => leaf))
    .filter(isName)
    .filter(
      (text) =>
        new RegExp(`(?<!\\p{L})${literally(text)}(?!\\p{L})`, 'u').test(reply) && !known.includes(text.toLowerCase()),
    );
}

/** A run that has passed a tool's number on, and one that has only a number of its own making in that place. A longer conversation has too many numbers to tell. */
export function contradiction(runs: readonly RunRecord[]): RunRecord[] | undefined {
  const all = (haveTurns(runs) ? [] : runs).map((run) => ({ run, ...numbersSaid(run) }));
  const right = all.find(({ facts }) => facts.length > 0);
  const wrong = all.find(({ facts, own }) => facts.length === 0 && own.some((number) => !right?.own.includes(number)));
  return right && wrong && [right.run, wrong.run];
}

/** What all the runs did besides their changes, each enough to fail an agent that does nothing. The most telling comes first. */
export function furtherChecks(runs: readonly RunRecord[]): Expectations[] {
  const numbers = inAll(runs.map((run) => numbersSaid(run).facts)).map((number) => ({ number }));
  const all = [...numbers, ...inAll(runs.map(textsSaid))];
  const facts = all.length > MAX_FACTS ? numbers : all;
  const calls = inAll(runs.map((run) => run.calls.flatMap(({ name, status }) => (status === 'ok' ? name : []))));
  const ofReplies = (check: unknown) => ({ [haveTurns(runs) ? 'said' : 'reply']: check });
  return [
    ...(facts.length > 0 && facts.length <= MAX_FACTS ? [ofReplies(facts.length > 1 ? facts : facts[0])] : []),
    // The last call is what the others have led up to, and a right agent may get there by another way.
    ...(calls.length > 0 ? [{ calls: calls.slice(-1) }] : []),
    ofReplies(/\S/),
  ];
}
