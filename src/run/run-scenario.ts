import { oneLine } from '../util/text/one-line';
import { unacknowledged } from './checks/assess';
import type { Finding } from '../core/expectations/finding';
import type { RunRecord, ScenarioHeader, ScenarioRecord } from './record/record';
import { statusOf } from './record/verdict';
import { messageOf } from '../util/text/message-of';
import { redact } from '../util/text/secrets';
import { codeOf, shortened, type Doubt } from '../util/text/doubt';
import type { MakeSource } from './parts';
import type { Plan } from './plan';
import { playOnce } from './play-once';
import type { Pool } from './pool';
import { prepare, type Prepared } from './prepare';
import type { Played } from './run-once';

const MAX_DOUBTS = 20;

export type ScenarioEvent =
  /** A run has ended. It comes again if it is assessed again. */
  | { kind: 'run'; run: RunRecord; played: Played }
  /** Something went wrong in a run after the whole scenario had its status. */
  | { kind: 'late'; run: number; finding: Finding };

/** Plays these runs, or plays them again. `review` sees each before anyone else does, and may add to its log. */
export type PlayRuns = (
  numbers: readonly number[],
  source: MakeSource,
  review?: (played: Played) => Played,
) => Promise<void>;

/** Where a scenario's runs get their model's answers from, and what is kept of those. */
export interface AnswerSource {
  playAll(numbers: readonly number[], play: PlayRuns, plan: Prepared): Promise<void>;
  readonly doubts?: readonly Doubt[];
  /** What is worth saying, though no run may be passing wrongly. */
  readonly advice?: readonly string[];
}

interface Options {
  header: ScenarioHeader;
  source: AnswerSource;
  onEvent(event: ScenarioEvent): void;
  /** Shared with other scenarios. Without it, all runs start at once. */
  pool?: Pool;
  /** A doubt fails the scenario. */
  strict?: boolean;
}

/** Runs a scenario as often as its header says, and gives its record. It never rejects. */
export async function runScenario(plan: Plan | Prepared, options: Options): Promise<ScenarioRecord> {
  const { header, source, pool, strict } = options;
  const played = new Map<number, Pick<Played, 'record' | 'doubts' | 'advice'>>();
  const problems: string[] = [];
  let prepared: Prepared | undefined;
  let hasStatus = false;

  function note(one: Played): void {
    const { record, doubts, advice } = one;
    played.set(record.number, { record, doubts, advice });
    options.onEvent({ kind: 'run', run: record, played: one });
  }

  function noteLate(finding: Finding, again: Played): void {
    note(again);
    if (hasStatus) options.onEvent({ kind: 'late', run: again.record.number, finding });
  }

  try {
    const ready = (prepared = 'check' in plan ? plan : await prepare(plan));
    const all = Array.from({ length: header.plannedRuns }, (_, index) => index + 1);
    const playRuns: PlayRuns = async (numbers, makeSource, review = (one) => one) => {
      const play = async (number: number) => {
        let late: Played | undefined;
        let isTaken = false;
        const onLate = (finding: Finding, again: Played) => (isTaken ? noteLate(finding, again) : (late = again));
        const first = await playOnce(ready, number, makeSource, onLate);
        const reviewed = review(late ?? first);
        isTaken = true;
        note(reviewed);
      };
      await Promise.all(numbers.map((number) => (pool ? pool.run(() => play(number)) : play(number))));
    };
    await source.playAll(all, playRuns, ready);
  } catch (error) {
    problems.push(messageOf(error));
  }
  hasStatus = true;

  const inOrder = [...played.values()].sort((one, other) => one.record.number - other.record.number);
  const raised = [...(source.doubts ?? []), ...(prepared?.doubts ?? []), ...inOrder.flatMap(({ doubts }) => doubts)];
  const doubts = redact(unacknowledged(raised, plan).slice(0, MAX_DOUBTS)).map(shortened);
  const advice = new Set([...(source.advice ?? []), ...inOrder.flatMap((each) => each.advice)]);
  const remarks = [...doubts, ...redact([...advice].slice(0, MAX_DOUBTS)).map((text) => oneLine(text, 570))];
  if (strict && doubts.length > 0) problems.push(failureFor(doubts));
  const record = {
    ...header,
    problems,
    ...(remarks.length > 0 && { warnings: remarks }),
    runs: inOrder.map((each) => each.record),
  };
  return { ...record, status: statusOf(record) };
}

export function failureFor(doubts: readonly Doubt[]): string {
  const codes = [...new Set(doubts.map((each) => `'${codeOf(each)}'`))].join(', ');
  return [
    'The scenario may be passing for a wrong reason:',
    ...doubts,
    `If you have considered that, and the scenario is right, give it acknowledge: [${codes}]`,
  ].join('\n');
}
