import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { calculate } from '../examples/tau/airline/calculate';
import { loadTasks } from '../examples/tau/load';
import type { Results } from '../src';
import { Project, REPOSITORY, run, type Finished } from './support/project';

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

(data ? describe : describe.skip)('replaying τ-bench', () => {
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
    finished = await run('npm', ['run', '--silent', 'example:tau', '--', '--json'], REPOSITORY, {
      TAU_BENCH_DIR: copy.folder,
      AGENT_SCENARIOS_OUTPUT: copy.path('report'),
    });
    results = copy.results('report');
  });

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

  test("the summary prints the benchmark's published row, and Jest fails", () => {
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
        records: new Set(ours.changes.map(({ path }) => path.slice(0, 2).join('/'))),
        reasons: new Set(reasons),
      }).toEqual({
        taskId,
        trial,
        records: new Set(changes.map(({ collection, key }) => `${collection}/${key}`)),
        reasons: new Set(
          endedBy === 'step_limit' ? ['crash'] : [stateOk ? [] : 'state', outputsOk ? [] : 'assertion'].flat(),
        ),
      });
    }
  });
});

describe('loading the data', () => {
  afterEach(() => jest.restoreAllMocks());
  const trial = { task_id: 7, trial: 0, traj: [{ role: 'system' }, { role: 'user' }] };
  const info = { task: { instruction: '', actions: [], outputs: [] } };

  test('asks for TAU_BENCH_DIR', () => {
    jest.replaceProperty(process, 'env', {});
    expect(loadTasks).toThrow(/TAU_BENCH_DIR is not set.*docs\/tau-bench\.md/);
  });

  test.each([
    ['a missing file', undefined, /gpt-4o-airline\.json.*no such file/],
    ['a file that is cut short', '[{"task_id":', /gpt-4o-airline\.json.*SyntaxError/],
    ['a missing field', JSON.stringify([trial]), /gpt-4o-airline\.json.*\[0\]\.info/],
    ['missing trials', JSON.stringify([{ ...trial, info }]), /1 trials of task 7, not 4/],
  ])('names %s and the remedy', (_, content, message) => {
    const { folder } = new Project(content === undefined ? {} : { [RECORDINGS]: content });
    jest.replaceProperty(process, 'env', { TAU_BENCH_DIR: folder });
    expect(loadTasks).toThrow(message);
    expect(loadTasks).toThrow('docs/tau-bench.md');
  });
});

describe('the calculate tool, beyond the recordings', () => {
  test.each([
    ['2 + 3 * -(4 - 5)', '5.0'],
    ['8 / 4 / 2 - 1 - 1', '-1.0'],
    ['10 / 3', '3.33'],
  ])('%s is %s', (expression, result) => expect(calculate(expression)).toBe(result));

  test.each(['', '1 / 0', '(1 + 2', '1 2', '2 ** 3', 'one'])('refuses %j', (expression) => {
    expect(() => calculate(expression)).toThrow('expression');
  });
});
