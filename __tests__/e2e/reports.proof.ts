import { cpSync, existsSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Results } from '../../src';
import { Project, run, type Finished } from '../support/project';
import { IMPORTS, SHOP } from './cases';

const REPORT = 'agent-scenarios-report';

class Suite extends Project {
  constructor(files: Record<string, string>) {
    super({ 'shop.js': SHOP, ...files });
  }

  test(args: string[] = [], env: Record<string, string> = {}): Promise<Finished> {
    return this.jest(['--preset', 'agent-scenarios', '-i', ...args], env);
  }

  command(args: string[], env: Record<string, string> = {}): Promise<Finished> {
    return run(
      process.execPath,
      [this.path('node_modules/agent-scenarios/dist/cli/main.js'), ...args],
      this.folder,
      env,
    );
  }
}

const withoutTimes = (results: Results) =>
  JSON.parse(JSON.stringify(results, (key, value) => (key === 'durationMs' ? 0 : value)));

describe('a suite with failures, run whole and in shards', () => {
  const project = new Suite({
    'package.json': JSON.stringify({ agentScenarios: { minScenarios: 20, minSuitePassRate: 0.4 } }),
    'a.test.js': `${IMPORTS}
      addsOne('wobbly', { agent: byRun(add, async (run) => { await add(run); await add(run); }, add) });
      addsOne('rude', { agent: () => { throw new Error('no\\n::error::forged\\nsee ##[error]forged'); } });`,
    'b.test.js': `${IMPORTS} addsOne('adds', { variant: 'large' }); addsOne('adds', { variant: 'small', agent: idle });`,
    'plain.test.js': `test('plain', () => expect(1).toBe(1));`,
  });
  const SHARDS = ['s1', 's2', 's3', 's4'];
  // The suite misses a gate, so with its gates on a command exits with 1 whatever else it finds.
  const NO_GATES = { AGENT_SCENARIOS_MIN_SCENARIOS: '0', AGENT_SCENARIOS_MIN_SUITE_PASS_RATE: '0' };
  const github = (name: string) => ({
    GITHUB_ACTIONS: 'true',
    GITHUB_WORKSPACE: dirname(project.folder),
    GITHUB_STEP_SUMMARY: project.path(name),
  });
  let whole: Finished;
  let shards: Finished[];

  beforeAll(async () => {
    whole = await project.test(['--coverage'], github('whole.md'));
    shards = await Promise.all(
      SHARDS.map((output, index) =>
        project.test([`--shard=${index + 1}/4`, '--passWithNoTests'], {
          ...github('shard.md'),
          AGENT_SCENARIOS_OUTPUT: output,
        }),
      ),
    );
  });

  test('the terminal shows both kinds of coverage, the variants and the missed gate', () => {
    expect(whole.code).toBe(1);
    expect(whole.output).toMatch(/shop\.js +\| +\d/);
    expect(whole.output).toContain('Tools never called: look; approve; refund; hang');
    expect(whole.output).toMatch(/large +small\n[^]*\n +adds +✓ 3\/3 +✗ 0\/3/);
    expect(whole.output).toContain('Gate missed: minScenarios is 20, and 3 scenarios ran');
    expect(shards.map(({ output }) => output).join()).not.toMatch(/Gate missed|Tools never called/);
  });

  test('summary.md has every section, and the step summary is the same', () => {
    const [mark, ...rest] = project.read(`${REPORT}/summary.md`).split('\n');
    expect(mark).toBe('<!-- generator: agent-scenarios -->');
    const summary = rest.join('\n').trim();
    for (const part of [
      '**1/4 scenarios passed, 3 failed**',
      '- **Gate missed:** `minScenarios is 20',
      '- **Gate met:** `minSuitePassRate is 0.4',
      '| k | pass^k: all k runs pass | pass@k: at least one passes |',
      '| 1 | 0.417 |',
      '| 2 | 0.333 |',
      '| 3 | 0.250 |',
      '| `adds` | ✓ 3/3 | ✗ 0/3 |',
      '| Runs 1, 3 | 2 of 2 | `~ count  0 → 1` |\n| Run 2 | 0 of 1 | `~ count  0 → 2` |',
      'Run 2 parts from passing run 1 at call 2: it called `add {}`, where run 1 made no such call.',
      '- 2 of 3 passed  `wobbly` in `a.test.js:5` (95% interval 0.208 to 0.939)',
      '3 scenarios (aim for 20 or more), 1 of 5 tools called',
      '- Tools whose error path never ran: `add`',
      '- Rules that no run came near: `',
      '- Collections never changed: `refunds`',
    ]) {
      expect(summary).toContain(part);
    }
    expect(project.read('whole.md').trim()).toBe(summary);
    expect(existsSync(project.path('shard.md'))).toBe(false);
  });

  test("annotations point at scenarios' lines, and an agent's words forge none", () => {
    expect(whole.output.match(/^\s*::.*?::/gm)?.map((command) => command.trim())).toEqual([
      '::error file=project/a.test.js,line=5,title=wobbly::',
      '::error file=project/a.test.js,line=6,title=rude::',
      '::error file=project/b.test.js,line=4,title=adds [small]::',
    ]);
    // Jest's code frames quote the test file itself.
    expect(whole.output.split('\n').filter((line) => line.includes('##[') && !/\d \|/.test(line))).toEqual([]);
  });

  test('merged shards equal the whole run, though one had no scenario and one no file', async () => {
    expect(shards.map(({ code }) => code).sort()).toEqual([0, 0, 1, 1]);
    const { code } = await project.command(['merge', ...SHARDS.toReversed(), '-o', 'merged'], github('merged.md'));
    expect(code).toBe(1);
    expect(withoutTimes(project.results('merged'))).toEqual(withoutTimes(project.results()));
    expect(project.read('merged.md')).toContain('**1/4 scenarios passed, 3 failed**');
  });

  test.each<[string, string | undefined, ((text: string) => string)?]>([
    ['Missing: shard 4/4', undefined],
    ['s1 is shard 1/4, and so is s1', 's1'],
    ['absent does not exist', 'absent'],
    [`but ${REPORT} is not a shard`, REPORT],
    ['cut/results.json cannot be read', 'cut', (text) => text.slice(0, -20)],
    ['newer/results.json has format version 2', 'newer', (text) => text.replace('"version":1', '"version":2')],
    ['other is shard 4/5', 'other', (text) => text.replace('"count":4', '"count":5')],
  ])('merge says "%s", and leaves no report', async (...[message, last, edit]) => {
    if (edit) project.write({ [`${last}/results.json`]: edit(project.read('s4/results.json')) });
    cpSync(project.path(REPORT), project.path('stale'), { recursive: true });
    const { code, output } = await project.command(['merge', 's1', 's2', 's3', ...(last ? [last] : []), '-o', 'stale']);
    expect([code, output]).toEqual([2, expect.stringContaining(message)]);
    expect(
      ['results.json', 'summary.md', 'index.html'].filter((name) => existsSync(project.path('stale', name))),
    ).toEqual([]);
  });

  test('merge fails for a failed scenario alone', async () => {
    const { code, output } = await project.command(['merge', ...SHARDS, '-o', 'ungated'], NO_GATES);
    expect([code, output]).toEqual([1, expect.not.stringContaining('Gate missed')]);
  });

  test('merge fails where no shard had a scenario', async () => {
    project.write({
      'empty.json': project.read('s4/results.json').replace('"index":4,"count":4', '"index":1,"count":1'),
    });
    const { code, output } = await project.command(['merge', 'empty.json', '-o', 'empty'], NO_GATES);
    expect(output).not.toContain('Gate missed');
    expect([code, output]).toEqual([1, expect.stringContaining('No scenario ran')]);
  });

  test('compare exits with 0 for the same results, 1 for a new violation and 2 for a shard', async () => {
    const head = project.results();
    const violation = { kind: 'rule', rule: 'r', message: '\n::error::x ##[error]x', call: 1, tool: 'add' } as const;
    head.scenarios[0]!.runs[1]!.violations.push(violation);
    head.scenarios[1]!.name = 'renamed';
    project.write({ 'head.json': JSON.stringify(head) });
    const [same, worse, shard] = await Promise.all([
      project.command(['compare', REPORT, REPORT]),
      project.command(['compare', REPORT, 'head.json'], github('compared.md')),
      project.command(['compare', REPORT, 's1']),
    ]);
    expect([same.code, worse.code, shard.code]).toEqual([0, 1, 2]);
    expect(worse.output).toMatch(/Added: 1\n.*renamed[^]*Removed: 1\n.*rude[^]*Regression: 1 new violation/);
    expect(worse.output).not.toMatch(/^\s*::|##\[/m);
    expect(project.read('compared.md')).toContain('**Regression: 1 new violation.**');
  });
});

describe('a suite that passes', () => {
  const project = new Suite({ 'a.test.js': `${IMPORTS} addsOne('fine', {});`, [`${REPORT}/notes.txt`]: 'mine' });

  test('fails by a gate alone, and merge applies gates too', async () => {
    const gate = { AGENT_SCENARIOS_MIN_TOOL_COVERAGE: '0.5' };
    const { code, output } = await project.test([], gate);
    expect([code, output]).toEqual([1, expect.stringContaining('minToolCoverage is 0.5, and tool coverage is 0.2')]);
    expect((await project.command(['merge', REPORT, '-o', 'merged'])).code).toBe(0);
    expect((await project.command(['merge', REPORT, '-o', 'merged'], gate)).code).toBe(1);
    expect(project.read(`${REPORT}/notes.txt`)).toBe('mine');
  });

  test.each(['results.json', 'summary.md', 'index.html'])("leaves someone else's %s alone", async (name) => {
    project.write({ [`for-${name}/${name}`]: 'mine' });
    const { code, output } = await project.command(['merge', REPORT, '-o', `for-${name}`]);
    expect([code, output]).toEqual([2, expect.stringContaining(`${name} was not written by agent-scenarios`)]);
    expect(project.read(`for-${name}/${name}`)).toBe('mine');
  });

  test('loses its green report once its file cannot be loaded', async () => {
    project.write({ 'a.test.js': `require('./gone');` });
    expect(existsSync(project.path(REPORT, 'results.json'))).toBe(true);
    expect((await project.test()).code).toBe(1);
    expect(existsSync(project.path(REPORT, 'results.json'))).toBe(false);
  });

  test('misses its gates once every scenario is skipped', async () => {
    project.write({ 'a.test.js': `${IMPORTS} addsOne.skip('fine', {});` });
    const { code, output } = await project.test([], { AGENT_SCENARIOS_MIN_SCENARIOS: '1' });
    expect([code, output]).toEqual([1, expect.stringContaining('minScenarios is 1, and 0 scenarios ran')]);
  });
});

test('process.exit(0) in band keeps the finished runs, and is not green', async () => {
  const project = new Suite({
    'a.test.js': `${IMPORTS} addsOne('quits', { runs: 2, agent: byRun(add, () => sleep(100).then(() => process.exit(0))) });`,
  });
  expect((await project.test()).code).toBe(1);
  expect(project.results().scenarios).toMatchObject([{ status: 'errored', runs: [{ outcome: 'passed' }] }]);
});

test("Jest's second try after a worker exits does not wash out the first", async () => {
  const project = new Suite({
    'a.test.js': `${IMPORTS} const fs = require('fs'); const first = !fs.existsSync('tried'); fs.writeFileSync('tried', '');
      addsOne('wobbly', { runs: 1, agent: first ? refund : add });
      test('quits', () => { if (first) process.exit(1); });`,
    'b.test.js': `test('plain', () => {});`,
  });
  expect((await project.jest(['--preset', 'agent-scenarios', '--maxWorkers=2'])).code).toBe(1);
  expect(project.results().scenarios).toMatchObject([
    { status: 'failed', runs: [{ outcome: 'failed' }, { outcome: 'passed' }] },
  ]);
});

test('--bail leaves no green shard', async () => {
  const file = `${IMPORTS} addsOne('fine', {}); test('plain', () => expect(1).toBe(2));`;
  const project = new Suite({ 'a.test.js': file, 'b.test.js': file });
  await project.test(['--bail', '--shard=1/1']);
  expect(project.results().problems).toEqual([expect.stringContaining('1 test file not run')]);
});

test('a name shared with a failing plain test invents no scenario, and hides no failed hook', async () => {
  const project = new Suite({
    'a.test.js': `${IMPORTS}
      describe('one', () => { addsOne.skip('skipped', {}); addsOne('passed', {}); });
      describe('two', () => test.each(['skipped', 'passed'])('%s', () => expect(1).toBe(2)));
      describe('three', () => { afterEach(() => { if (!global.once) throw new Error((global.once = 'hook')); });
        addsOne('twin', {}); test('twin', () => {}); });
      describe('four', () => { test('twin', () => expect(1).toBe(2)); addsOne('twin', {}); });`,
  });
  await project.test();
  expect(project.results()).toMatchObject({
    scenarios: [
      { name: 'one passed', status: 'passed' },
      { name: 'three twin', status: 'failed', problems: ['Error: hook'] },
      { name: 'four twin', status: 'passed' },
    ],
    problems: [],
  });
});

test('--selectProjects with no scenario skips the gates, and leaves the last report', async () => {
  const last = '{ "generator": "agent-scenarios" }';
  const project = new Suite({
    'jest.config.js': `module.exports = require('agent-scenarios/config').withAgentScenarios({
      projects: ['unit', 'agents'].map((name) => ({ displayName: name, testMatch: ['**/' + name + '.test.js'] })) });`,
    'unit.test.js': `test('plain', () => {});`,
    'agents.test.js': `${IMPORTS} addsOne('fine', {});`,
    [`${REPORT}/results.json`]: last,
  });
  const { code } = await project.jest(['--selectProjects', 'unit'], { AGENT_SCENARIOS_MIN_SCENARIOS: '1' });
  expect([code, project.read(`${REPORT}/results.json`)]).toEqual([0, last]);
});
