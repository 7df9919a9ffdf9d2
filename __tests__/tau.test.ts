import { calculate } from '../examples/tau/airline/calculate';
import { loadTasks } from '../examples/tau/load';
import { Project } from './support/project';
import { testTauReplay } from './support/tau-replay';

const RECORDINGS = 'historical_trajectories/gpt-4o-airline.json';

testTauReplay('replaying τ-bench');
testTauReplay(
  'replaying τ-bench under Vitest',
  undefined,
  'npx vitest run examples/tau --config examples/vitest.config.mjs --reporter=json'.split(' '),
);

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
