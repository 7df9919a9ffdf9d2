import type { RunRecord } from '../../run/record/record';
import type { Expectations } from '../../run/spec';
import { leavesOf } from '../../util/json/leaves';
import { numbersIn } from '../../util/text/numbers-in';
import { withoutReasoning } from '../../util/text/reasoning';
import { readTime } from '../../util/text/times';
import { mayBeDrawn, replaceWords } from '../../util/text/words';

/** More numbers than this are a listing, of which another right answer need not have each. */
const MAX_FACTS = 3;

const inAll = <Item>([first = [], ...others]: readonly Item[][]) =>
  [...new Set(first)].filter((item) => others.every((items) => items.includes(item)));

const numbersOf = (text: string) =>
  numbersIn(replaceWords(text, (word) => (readTime(word) || mayBeDrawn(word) ? '' : word)));

const said = ({ conversation }: RunRecord, by: string) =>
  conversation.flatMap(({ role, content }) => (role === by ? withoutReasoning(content) : [])).join('\n');

/** The numbers that a tool gave and the agent passed on, unless the user or the agent had them first. */
function factsIn(run: RunRecord): number[] {
  const numbersAmong = (part: 'args' | 'result') =>
    run.calls.flatMap((call) => leavesOf(call[part] ?? null).flatMap(([, leaf]) => numbersOf(`${leaf as string}`)));
  const [given, known] = [numbersAmong('result'), [...numbersAmong('args'), ...numbersOf(said(run, 'user'))]];
  return numbersOf(said(run, 'assistant')).filter((number) => given.includes(number) && !known.includes(number));
}

/** What all the runs did besides their changes, each enough to fail an agent that does nothing. The most telling comes first. */
export function furtherChecks(runs: readonly RunRecord[]): Expectations[] {
  const facts = inAll(runs.map(factsIn)).map((number) => ({ number }));
  const calls = inAll(runs.map((run) => run.calls.flatMap(({ name, status }) => (status === 'ok' ? name : []))));
  const hasTurns = runs.some(({ conversation }) => conversation.filter(({ role }) => role === 'user').length > 1);
  const ofReplies = (check: unknown) => ({ [hasTurns ? 'said' : 'reply']: check });
  return [
    ...(facts.length > 0 && facts.length <= MAX_FACTS ? [ofReplies(facts.length > 1 ? facts : facts[0])] : []),
    // The last call is what the others have led up to, and a right agent may get there by another way.
    ...(calls.length > 0 ? [{ calls: calls.slice(-1) }] : []),
    ofReplies(/\S/),
  ];
}
