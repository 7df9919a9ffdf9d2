import type { Finding } from '../expectations/finding';
import type { RunRecord, ScenarioHeader, ScenarioRecord } from '../results/record';
import { outcomeOf, statusOf } from '../results/verdict';
import { messageOf } from '../text/message-of';
import { oneLine } from '../text/one-line';
import { Secrets } from '../text/secrets';
import type { Evidence } from '../world/evidence';
import type { Plan } from './plan';
import type { Pool } from './pool';
import { prepare, type Prepared } from './prepare';
import { SingleRun, type MakeSource, type Played } from './run-once';

const MAX_WARNINGS = 20;

export type ScenarioEvent =
  /** A run has ended. It comes again, with no `evidence`, if its record is amended. */
  | { kind: 'run'; run: RunRecord; evidence?: Evidence }
  /** Something went wrong in a run after the whole scenario had its status. */
  | { kind: 'late'; run: number; finding: Finding };

/** Plays these runs, or plays them again. `amend` sees each before anyone else does. */
export type PlayRuns = (
  numbers: readonly number[],
  source: MakeSource,
  amend?: (played: Played) => void,
) => Promise<void>;

/** Where a scenario's runs get their model's answers from, and what is kept of those. */
export interface AnswerSource {
  playAll(numbers: readonly number[], play: PlayRuns): Promise<void>;
  /** The scenario's warnings, given those of its plan and its runs. */
  addWarnings?(warnings: string[]): string[];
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
  const played = new Map<number, Pick<Played, 'record' | 'warnings'>>();
  const problems: string[] = [];
  let prepared: Prepared | undefined;
  let hasStatus = false;

  function amendLate(number: number, finding: Finding): void {
    const run = played.get(number)?.record;
    if (run) {
      run.findings.push(finding);
      run.outcome = outcomeOf(run);
      options.onEvent({ kind: 'run', run });
    }
    if (hasStatus || !run) options.onEvent({ kind: 'late', run: number, finding });
  }

  try {
    const ready = (prepared = 'check' in plan ? plan : await prepare(plan));
    const all = Array.from({ length: header.plannedRuns }, (_, index) => index + 1);
    await source.playAll(all, async (numbers, makeSource, amend) => {
      const play = async (number: number) => {
        const one = await new SingleRun(
          ready,
          number,
          makeSource,
          (finding) => amendLate(number, finding),
          strict,
        ).play();
        amend?.(one);
        played.set(number, { record: one.record, warnings: one.warnings });
        options.onEvent({ kind: 'run', run: one.record, evidence: one.evidence });
      };
      await Promise.all(numbers.map((number) => (pool ? pool.run(() => play(number)) : play(number))));
    });
  } catch (error) {
    problems.push(messageOf(error));
  }
  hasStatus = true;

  const inOrder = [...played.values()].sort((one, other) => one.record.number - other.record.number);
  const own = [...(prepared?.warnings ?? []), ...inOrder.flatMap(({ warnings }) => warnings)];
  const warnings = [...new Set(source.addWarnings?.(own) ?? own)]
    .slice(0, MAX_WARNINGS)
    .map((warning) => oneLine(new Secrets().redact(warning), 600));
  if (strict && warnings.length > 0)
    problems.push(['With "strict", a scenario that has a warning does not pass:', ...warnings].join('\n'));
  const record = {
    ...header,
    problems,
    ...(warnings.length > 0 && { warnings }),
    runs: inOrder.map((each) => each.record),
  };
  return { ...record, status: statusOf(record) };
}
