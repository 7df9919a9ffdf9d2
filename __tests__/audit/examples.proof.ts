import { join, resolve } from 'node:path';
import { loadTasks } from '../../examples/tau/load';
import { Project, REPOSITORY, run } from '../support/project';
import { blocksOf } from './support';

async function auditExample(args: string[], variables: Record<string, string> = {}) {
  const env = { ...variables, AGENT_SCENARIOS_OUTPUT: new Project({}).path('report') };
  await run(process.execPath, [join(REPOSITORY, 'node_modules/jest/bin/jest.js'), '-i', ...args], REPOSITORY, env);
  return run(process.execPath, ['dist/cli/main.js', 'audit', '-i', ...args], REPOSITORY, env);
}

test('the returns desk is clean', async () => {
  const finished = await auditExample(['returns-desk', '--config', 'examples/jest.config.js']);
  const blocks = Object.entries(blocksOf(finished));
  expect(blocks.length).toBeGreaterThan(20);
  expect(blocks.filter(([, { verdict }]) => verdict !== 'strong')).toEqual([]);
  expect(finished.code).toBe(0);
});

const data = process.env.TAU_BENCH_DIR && resolve(process.env.TAU_BENCH_DIR);
if (!data) process.stderr.write('The audit of τ-bench is skipped: TAU_BENCH_DIR is not set. See docs/tau-bench.md.\n');

(data ? test : test.skip)('an idle agent passes the τ-bench tasks that ask for no write and no output', async () => {
  const writes = /^(book|cancel|update|send)_/;
  const expected = loadTasks()
    .filter(({ actions, outputs }) => outputs.length === 0 && !actions.some(({ name }) => writes.test(name)))
    .map(({ id }) => `task ${id}`);
  expect(expected).toHaveLength(19);

  const finished = await auditExample(['--config', 'examples/tau/jest.config.js'], { TAU_BENCH_DIR: data ?? '' });
  const blocks = Object.entries(blocksOf(finished));
  const found = blocks.filter(([, { details }]) => details.includes('An idle agent passes it.'));
  expect(blocks).toHaveLength(50);
  expect(found.map(([name]) => name)).toEqual(expected);
  expect(finished.code).toBe(1);
});
