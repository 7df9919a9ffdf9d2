import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { callsOf, runOf, scenarioOf } from '../__tests__/results/records';
import type { RunRecord } from '../src/run/record/record';
import { assembleResults } from '../src/report/results/summarize';
import { medians } from './support/measure';
import { reportCost } from './support/report';

const SHARDS = 4;
const RUNS = 10;
const TOOLS = Array.from({ length: 10 }, (_, index) => `tool_${index}`);
const WORLD = { id: 'shop', name: 'a shop', tools: TOOLS, collections: ['orders'], rules: [] };

const base = mkdtempSync(join(tmpdir(), 'agent-scenarios-reports-'));
afterAll(() => rmSync(base, { recursive: true }));

/** Ten calls, of which two write. Every fifth scenario fails in three of its runs. */
function simulatedRun(scenario: number, number: number): RunRecord {
  const fails = scenario % 5 === 0 && number <= 3;
  const calls = callsOf(...TOOLS).map((call) => {
    const id = `B-${scenario}-${fails && call.number > 5 ? number : 0}-${call.number}`;
    const change = { kind: 'updated', path: ['orders', id, 'status'], before: 'open', after: 'paid' } as const;
    const changes = call.number % 5 === 0 ? [{ ...change, calls: [call.number] }] : [];
    return { ...call, args: { id }, result: { id, status: 'open', total: scenario + number }, changes };
  });
  const changes = calls.flatMap((call) => call.changes);
  return runOf(fails ? '✗' : '✓', number, { calls, changes, endState: String(fails && number), reply: 'It is paid.' });
}

function writeShards(runs: number): string[] {
  return Array.from({ length: SHARDS }, (_, shard) => {
    const scenarios = Array.from({ length: runs / RUNS / SHARDS }, (_, position) => {
      const index = position * SHARDS + shard;
      const played = Array.from({ length: RUNS }, (_, run) => simulatedRun(index, run + 1));
      const header = { name: `scenario ${index}`, file: `${shard}.test.ts`, line: index + 1, world: WORLD };
      return scenarioOf('', { ...header, plannedRuns: RUNS, runs: played });
    });
    const folder = join(base, `${runs}-${shard}`);
    mkdirSync(folder);
    const results = assembleResults(scenarios, [], { shard: { index: shard + 1, count: SHARDS } });
    writeFileSync(join(folder, 'results.json'), JSON.stringify(results));
    return folder;
  });
}

/** The time of `work` in a fresh Node, without start-up: the command does not run in Jest's slower sandbox. */
function timeInNode(setUp: string, work: string, args: string[]): { ms: number; stdout: string } {
  const script = `${setUp}; const args = process.argv.slice(1), started = performance.now(); (async () => { ${work}; console.error(performance.now() - started); })();`;
  const { stdout, stderr } = spawnSync(process.execPath, ['-e', script, ...args], {
    cwd: base,
    encoding: 'utf8',
    env: {},
  });
  expect(stderr).toMatch(/^[\d.]+\n$/);
  return { ms: Number(stderr), stdout };
}

test('merge and all reports', async () => {
  const [few, many] = [writeShards(1000), writeShards(10_000)];
  // The command's own bundle runs as it loads, and start-up is left out here.
  const outfile = join(__dirname, '../dist/cli/merge.bench.js');
  buildSync({
    entryPoints: [join(__dirname, '../src/cli/merge.ts')],
    outfile,
    bundle: true,
    platform: 'node',
    packages: 'external',
  });
  const load = `const { merge } = require(${JSON.stringify(outfile)})`;
  const merge = (shards: string[], score: string) => async () => {
    const { ms, stdout } = timeInNode(load, `await merge(args, { output: 'merged' })`, shards);
    expect(stdout).toContain(`${score} scenarios passed`);
    return ms;
  };
  const rewrite = `fs.writeFileSync('rewritten.json', JSON.stringify(args.map((folder) => JSON.parse(fs.readFileSync(folder + '/results.json', 'utf8')))))`;
  const ms = await medians(
    { json: async () => timeInNode('', rewrite, many).ms, few: merge(few, '80/100'), ours: merge(many, '800/1000') },
    { rounds: 5 },
  );
  const work = 'Merge and all reports, 10,000 runs of 10 calls';
  reportCost({ work, against: 'Parsing and rewriting the JSON', baseline: ms.json, ours: ms.ours }, 5);
  reportCost({ work, against: '1,000 runs', baseline: ms.few, ours: ms.ours }, 12);
});
