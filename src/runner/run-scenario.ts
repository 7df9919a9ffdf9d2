import type { Finding } from '../expectations/finding';
import type { DeadKeys } from '../model/live-source';
import type { RunRecord, ScenarioHeader, ScenarioRecord } from '../results/record';
import { outcomeOf, statusOf } from '../results/verdict';
import { messageOf } from '../text/message-of';
import { oneLine } from '../text/one-line';
import { Secrets } from '../text/secrets';
import { Answers, type PlayRuns, type Whereabouts } from './answers';
import type { Plan } from './plan';
import type { Pool } from './pool';
import { prepare } from './prepare';
import { runOnce } from './run-once';
import { IDLE } from './run-warnings';
import type { Settings } from './settings';

const MAX_WARNINGS = 20;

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
  const shared: string[] = [];
  // By run, since `refresh` may play one again.
  const ofRuns = new Map<number, string[]>();
  let judged = false;
  let hasSilenceWarning = false;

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
    shared.push(...prepared.warnings);
    const playRuns: PlayRuns = async (numbers, source, amend) => {
      const play = async (number: number) => {
        const played = await runOnce(prepared, number, source, (finding) => late(number, finding));
        amend(played);
        runs.set(number, played.record);
        ofRuns.set(number, played.warnings);
        listener.onRun(played.record);
      };
      await Promise.all(numbers.map((number) => pool.run(() => play(number))));
    };
    const answers = new Answers(where, settings, deadKeys, playRuns);
    await answers.playAll(Array.from({ length: header.plannedRuns }, (_, index) => index + 1));
    shared.push(...answers.warnings);
    hasSilenceWarning = answers.sawSilence;
  } catch (error) {
    problems.push(messageOf(error));
  }
  judged = true;
  const inOrder = [...runs.values()].sort((one, other) => one.number - other.number);
  const warnings = [...new Set([...shared, ...inOrder.flatMap(({ number }) => ofRuns.get(number) ?? [])])]
    .filter((warning) => !(hasSilenceWarning && warning === IDLE))
    .slice(0, MAX_WARNINGS)
    .map((warning) => oneLine(new Secrets().redact(warning), 600));
  if (settings.strict && warnings.length > 0)
    problems.push(['With "strict", a scenario that has a warning does not pass:', ...warnings].join('\n'));
  const record = { ...header, problems, ...(warnings.length > 0 && { warnings }), runs: inOrder };
  return { ...record, status: statusOf(record) };
}
