import type { Finding } from '../expectations/finding';
import type { RunRecord, ScenarioHeader, ScenarioRecord } from '../results/record';
import { outcomeOf, statusOf } from '../results/verdict';
import { messageOf } from '../text/message-of';
import type { Plan } from './plan';
import type { Pool } from './pool';
import { prepare } from './prepare';
import { runOnce } from './run-once';

export interface ScenarioListener {
  /** A run has ended, or its record has been amended. */
  onRun(run: RunRecord): void;
  /** A call came after the whole scenario had been judged. */
  onLate(run: number, finding: Finding): void;
}

export async function runScenario(
  plan: Plan,
  header: ScenarioHeader,
  pool: Pool,
  listener: ScenarioListener,
): Promise<ScenarioRecord> {
  const runs: RunRecord[] = [];
  const problems: string[] = [];
  let judged = false;

  function late(number: number, finding: Finding): void {
    const run = runs[number - 1];
    if (run) {
      run.findings.push(finding);
      run.outcome = outcomeOf(run);
      listener.onRun(run);
    }
    if (judged || !run) listener.onLate(number, finding);
  }

  const prepared = await prepare(plan).catch((error: unknown) => void problems.push(messageOf(error)));
  if (prepared) {
    const play = async (number: number) => {
      listener.onRun((runs[number - 1] = await runOnce(prepared, number, (finding) => late(number, finding))));
    };
    await Promise.all(Array.from({ length: header.plannedRuns }, (_, index) => pool.run(() => play(index + 1))));
  }
  judged = true;
  const record = { ...header, problems, runs };
  return { ...record, status: statusOf(record) };
}
