import type { Finding } from '../core/expectations/finding';
import type { RunRecord, ScenarioHeader, ScenarioRecord } from './record/record';
import { statusOf } from './record/verdict';
import { messageOf } from '../util/text/message-of';
import { redact } from '../util/text/secrets';
import { shortened, type Doubt } from '../util/text/doubt';
import type { Evidence } from '../core/world/evidence';
import { inTurn } from '../core/world/turns';
import type { MakeSource } from './parts';
import type { Plan } from './plan';
import type { Pool } from './pool';
import { prepare, type Prepared } from './prepare';
import { SingleRun, type Played } from './run-once';

const MAX_WARNINGS = 20;

export type ScenarioEvent =
  /** A run has ended. It comes again, with no `evidence`, if it is assessed again. */
  | { kind: 'run'; run: RunRecord; evidence?: Evidence }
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
  /** What is worth saying, though no run may be passing wrongly. It is shown with the warnings, and `strict` ignores it. */
  readonly advice?: readonly Doubt[];
  /** The scenario's warnings, given those of its plan and its runs. */
  addWarnings?(warnings: Doubt[]): Doubt[];
}

interface Options {
  header: ScenarioHeader;
  source: AnswerSource;
  onEvent(event: ScenarioEvent): void;
  /** Shared with other scenarios. Without it, all runs start at once. */
  pool?: Pool;
  strict?: boolean;
}

/** Runs a scenario as often as its header says, and gives its record. It never rejects. */
export async function runScenario(plan: Plan | Prepared, options: Options): Promise<ScenarioRecord> {
  const { header, source, pool, strict } = options;
  const played = new Map<number, Pick<Played, 'record' | 'warnings' | 'advice'>>();
  const problems: string[] = [];
  let prepared: Prepared | undefined;
  let hasStatus = false;

  function noteLate(finding: Finding, { record: run, warnings, advice }: Played): void {
    played.set(run.number, { record: run, warnings, advice });
    options.onEvent({ kind: 'run', run });
    if (hasStatus) options.onEvent({ kind: 'late', run: run.number, finding });
  }

  try {
    const ready = (prepared = 'check' in plan ? plan : await prepare(plan));
    const all = Array.from({ length: header.plannedRuns }, (_, index) => index + 1);
    const playRuns: PlayRuns = async (numbers, makeSource, review = (one) => one) => {
      const play = async (number: number) => {
        let late: Played | undefined;
        let isTaken = false;
        const onLate = (finding: Finding, again: Played) => (isTaken ? noteLate(finding, again) : (late = again));
        const first = await inTurn(() => new SingleRun(ready, number, makeSource, onLate).play());
        const { record, warnings, advice, evidence } = review(late ?? first);
        isTaken = true;
        played.set(number, { record, warnings, advice });
        options.onEvent({ kind: 'run', run: record, evidence });
      };
      await Promise.all(numbers.map((number) => (pool ? pool.run(() => play(number)) : play(number))));
    };
    await source.playAll(all, playRuns, ready);
  } catch (error) {
    problems.push(messageOf(error));
  }
  hasStatus = true;

  const inOrder = [...played.values()].sort((one, other) => one.record.number - other.record.number);
  const own = [...(prepared?.warnings ?? []), ...inOrder.flatMap(({ warnings }) => warnings)];
  const shown = (texts: readonly Doubt[]) => redact([...new Set(texts)].slice(0, MAX_WARNINGS)).map(shortened);
  const warnings = shown(source.addWarnings?.(own) ?? own);
  const remarks = [...warnings, ...shown([...(source.advice ?? []), ...inOrder.flatMap(({ advice }) => advice)])];
  if (strict && warnings.length > 0)
    problems.push(['With "strict", a scenario that has a warning does not pass:', ...warnings].join('\n'));
  const record = {
    ...header,
    problems,
    ...(remarks.length > 0 && { warnings: remarks }),
    runs: inOrder.map((each) => each.record),
  };
  return { ...record, status: statusOf(record) };
}
