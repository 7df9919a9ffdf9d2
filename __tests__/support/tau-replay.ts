import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Results } from '../../src';
import { Project, REPOSITORY, run, type Finished } from './project';

interface Recording {
  task_id: number;
  trial: number;
  reward: number;
  traj: { role: string; content: string | null }[];
  info: { task: object };
}

interface OracleRun {
  taskId: number;
  trial: number;
  stateOk: boolean;
  outputsOk: boolean;
  endedBy: string;
  changes: { collection: string; key: string }[];
}

const RECORDINGS = 'historical_trajectories/gpt-4o-airline.json';
const TABLES = ['flights', 'reservations', 'users'].map((name) => `tau_bench/envs/airline/data/${name}.json`);

const data = process.env.TAU_BENCH_DIR && resolve(process.env.TAU_BENCH_DIR);
const read = (file: string) => readFileSync(join(data ?? '', file), 'utf8');
// Not console.warn, which Jest buries under a stack.
if (!data) process.stderr.write('The τ-bench replay is skipped: TAU_BENCH_DIR is not set. See docs/tau-bench.md.\n');

/** `store` is where the airline's tables are kept, as TAU_STORE takes it. */
export const testTauReplay = (
  title: string,
  store?: string,
  command = ['npm', 'run', '--silent', 'example:tau', '--', '--json'],
) =>
  (data ? describe : describe.skip)(title, () => {
    let recordings: Recording[];
    let finished: Finished;
    let results: Results;

    const runOf = (task: number, trial: number) =>
      results.scenarios.find(({ name }) => name === `task ${task}`)!.runs.find(({ number }) => number === trial + 1)!;
    const messages = () =>
      (JSON.parse(finished.stdout).testResults[0].assertionResults as { failureMessages: string[] }[])
        .flatMap(({ failureMessages }) => failureMessages)
        .map((message) => message.split(/\n\s+at /)[0]!);

    beforeAll(async () => {
      recordings = JSON.parse(read(RECORDINGS));
      // The example gets a copy without rewards or tool results, so it can reach them only by doing the work.
      const blind = recordings.map(({ task_id, trial, traj, info }) => ({
        task_id,
        trial,
        traj: traj.filter(({ role }) => role !== 'tool'),
        info: { task: info.task },
      }));
      const copy = new Project({
        [RECORDINGS]: JSON.stringify(blind),
        ...Object.fromEntries(TABLES.map((file) => [file, read(file)])),
      });
      finished = await run(command[0]!, command.slice(1), REPOSITORY, {
        TAU_BENCH_DIR: copy.folder,
        TAU_STORE: store ?? '',
        AGENT_SCENARIOS_OUTPUT: copy.path('report'),
      });
      results = copy.results('report');
    }, 600_000);

    test('1,164 of 1,164 tool results equal the recorded ones', () => {
      let compared = 0;
      for (const { task_id, trial, traj } of recordings) {
        const recorded = traj.filter(({ role }) => role === 'tool').map(({ content }) => content);
        const made = runOf(task_id, trial).calls.map(({ result, error }) => result ?? `Error: ${error}`);
        expect({ task_id, trial, results: made }).toEqual({ task_id, trial, results: recorded });
        compared += recorded.length;
      }
      expect(compared).toBe(1164);
    });

    test('200 of 200 verdicts equal the recorded reward, and no run errors', () => {
      expect(recordings).toHaveLength(200);
      expect(recordings.map(({ task_id, trial }) => [task_id, trial, runOf(task_id, trial).outcome])).toEqual(
        recordings.map(({ task_id, trial, reward }) => [task_id, trial, reward === 1 ? 'passed' : 'failed']),
      );
    });

    test("the summary prints the benchmark's published row, and the runner fails", () => {
      expect(finished.output).toContain('pass^1 0.420   pass^2 0.273   pass^3 0.220   pass^4 0.200');
      expect(finished.output).toContain('10/50 scenarios passed, 40 failed');
      expect(finished.code).toBe(1);
    });

    test('every failure message fits in 60 lines', () => {
      expect(messages()).toHaveLength(40);
      expect(messages().filter((message) => message.split('\n').length > 60)).toEqual([]);
    });

    (data && existsSync(join(data, 'oracle')) ? test : test.skip)("runs fail for the benchmark's own reasons", () => {
      const oracle: OracleRun[] = JSON.parse(read('oracle/runs.json'));
      expect(oracle).toHaveLength(200);
      for (const { taskId, trial, stateOk, outputsOk, endedBy, changes } of oracle) {
        const ours = runOf(taskId, trial);
        const reasons = ours.findings.map(({ kind }) => (/change|value/.test(kind) ? 'state' : kind));
        expect({
          taskId,
          trial,
          records: new Set(
            ours.changes.map(({ path }) =>
              path
                .slice(store ? 1 : 0)
                .slice(0, 2)
                .join('/'),
            ),
          ),
          reasons: new Set(reasons),
        }).toEqual({
          taskId,
          trial,
          records: new Set(changes.map(({ collection, key }) => `${collection}/${key}`)),
          reasons: new Set(
            endedBy === 'step_limit' ? ['crash'] : [stateOk ? [] : 'state', outputsOk ? [] : 'reply'].flat(),
          ),
        });
      }
    });
  });
