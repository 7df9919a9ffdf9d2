import type { Finding } from '../expectations/finding';
import type { DeadKeys } from '../model/live-source';
import type { RunRecord, ScenarioHeader, ScenarioRecord } from '../results/record';
import { outcomeOf, statusOf } from '../results/verdict';
import { messageOf } from '../text/message-of';
import { Answers, type PlayRuns, type Whereabouts } from './answers';
import type { Plan } from './plan';
import type { Pool } from './pool';
import { prepare } from './prepare';
import { runOnce } from './run-once';
import type { Settings } from './settings';

interface ScenarioListener {
  /** A run has ended, or its record has been amended. */
  onRun(run: RunRecord): void;
  /** A call came after the whole scenario had been judged. */
  onLate(run: number, finding: Finding): void;
}

/** What a scenario shares with the others of its file. */
interface Surroundings {
  pool: Pool;
  settings: Settings;
  deadKeys: DeadKeys;
  where: Whereabouts;
}

export async function runScenario(
  plan: Plan,
  header: ScenarioHeader,
  { pool, settings, deadKeys, where }: Surroundings,
  listener: ScenarioListener,
): Promise<ScenarioRecord> {
  const runs = new Map<number, RunRecord>();
  const problems: string[] = [];
  const warnings: string[] = [];
  let judged = false;

  function late(number: number, finding: Finding): void {
    const run = runs.get(number);
    if (run) {
      run.findings.push(finding);
      run.outcome = outcomeOf(run);
      listener.onRun(run);
    }
    if (judged || !run) listener.onLate(number, finding);
  }

  try {
    const prepared = await prepare(plan);
    const playRuns: PlayRuns = async (numbers, source, amend) => {
      const play = async (number: number) => {
        const played = await runOnce(prepared, number, source, (finding) => late(number, finding));
        amend(played);
        runs.set(number, played.record);
        listener.onRun(played.record);
      };
      await Promise.all(numbers.map((number) => pool.run(() => play(number))));
    };
    const answers = new Answers(where, settings, deadKeys, playRuns);
    await answers.playAll(Array.from({ length: header.plannedRuns }, (_, index) => index + 1));
    warnings.push(...answers.warnings);
  } catch (error) {
    problems.push(messageOf(error));
  }
  judged = true;
  const inOrder = [...runs.values()].sort((one, other) => one.number - other.number);
  const record = { ...header, problems, ...(warnings.length > 0 && { warnings }), runs: inOrder };
  return { ...record, status: statusOf(record) };
}
