import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { failing, Provider, says } from '../model/provider';
import { Project, REPOSITORY } from '../support/project';

const provider = new Provider();
beforeAll(() => provider.start());
afterAll(() => provider.stop());
beforeEach(() => void provider.takeCount());

const file = (runs: number) => `
  const { defineWorld, scenario } = require('agent-scenarios');
  const agent = async () => {
    const body = JSON.stringify({ model: 'm', messages: [] });
    return (await fetch(process.env.URL + '/chat/completions', { method: 'POST', body })).text();
  };
  scenario('greets', { world: defineWorld({ state: {}, tools: () => ({}) }), agent, runs: ${runs}, expect: { reply: 'Hi' } });`;
const PRESET = ['--preset', 'agent-scenarios'];
const twoWorkers = () => new Project({ 'a.test.js': file(12), 'b.test.js': file(12) });
const WORKERS = [...PRESET, '--maxWorkers=2', '--no-cache'];

test('two workers share a provider that allows 3 in flight, and the summary says what they spent', async () => {
  let inFlight = 0;
  provider.handler = (...args) => {
    if (inFlight === 3) return failing(429, 'Too many')(...args);
    inFlight++;
    setTimeout(() => (inFlight--, args[1].end(JSON.stringify(says('Hi')))), 100);
  };
  const project = twoWorkers();
  const { code, output } = await project.jest(WORKERS, { URL: provider.url });
  expect([code, output]).toEqual([0, expect.stringContaining('Spent: 240 tokens (168 in, 72 out) in 24 requests\n')]);
  expect(project.read('agent-scenarios-report/summary.md')).toContain('Spent: 240 tokens');
});

test.each([[[]], [['--reporters=default']]])('a cap holds over two workers, with the arguments %j', async (more) => {
  provider.handler = () => says('Hi');
  const env = { URL: provider.url, AGENT_SCENARIOS_MAX_SUITE_TOKENS: '150', AGENT_SCENARIOS_MAX_IN_FLIGHT: '1' };
  const { code, output } = await twoWorkers().jest([...WORKERS, ...more], env);
  expect([code, provider.takeCount(), output]).toEqual([1, 15, expect.stringContaining('"maxSuiteTokens" is 150')]);
});

test.each(['SIGINT', 'SIGKILL'] as const)('after %s, refresh buys only what is missing', async (signal) => {
  const project = new Project({ 'a.test.js': file(10) });
  const env = { URL: provider.url, AGENT_SCENARIOS_CONCURRENCY: '1', TMPDIR: project.path('..') };
  const jest = spawn(process.execPath, [join(REPOSITORY, 'node_modules/jest/bin/jest.js'), ...PRESET], {
    cwd: project.folder,
    env: { ...env, AGENT_SCENARIOS_MODE: 'record' },
    stdio: 'ignore',
  });
  let asked = 0;
  provider.handler = () => (++asked === 7 ? void setTimeout(() => jest.kill(signal), 600) : says('Hi'));
  expect(await once(jest, 'close')).toEqual([null, signal]);

  if (signal === 'SIGKILL') expect(existsSync(project.path('agent-scenarios-report/results.json'))).toBe(false);
  else {
    const { problems, summary } = project.results();
    expect([problems, summary.passed, summary.runs.passed]).toEqual([
      [expect.stringContaining('interrupted by SIGINT')],
      0,
      6,
    ]);
    expect(project.read('agent-scenarios-report/summary.md')).toContain('Agent scenarios: failed');
  }
  provider.takeCount();
  const { code, output } = await project.jest(PRESET, { ...env, AGENT_SCENARIOS_MODE: 'refresh' });
  expect([code, provider.takeCount(), output]).toEqual([
    0,
    4,
    expect.stringMatching(/Spent: 40 tokens.*\nReplay saved: 60 tokens/),
  ]);
});

test('a report that cannot be written leaves the journal, and says where', async () => {
  provider.handler = () => says('Hi');
  const project = new Project({ 'a.test.js': file(2), 'agent-scenarios-report': 'A file in its place' });
  const { code, output } = await project.jest(PRESET, { URL: provider.url });
  const folder = /runs are kept in (.+), as JSON Lines/.exec(output)![1]!;
  const journal = readFileSync(
    join(
      folder,
      readdirSync(folder).find((name) => name.endsWith('.jsonl'))!,
    ),
    'utf8',
  );
  rmSync(folder, { recursive: true });
  expect([code, journal.match(/"type":"run"/g)?.length]).toEqual([1, 2]);
});

test('an agent can still load a module once an overlapping scenario has ended', async () => {
  const project = new Project({
    'late.js': "module.exports = 'loaded';",
    'a.test.js': `
      const { defineWorld, scenario } = require('agent-scenarios');
      const own = scenario.with({ world: defineWorld({ state: {}, tools: () => ({}) }), expect: { reply: 'loaded' }, concurrent: true });
      own('quick', { agent: () => 'loaded' });
      own('slow', { agent: () => new Promise((resolve) => setTimeout(resolve, 500)).then(() => require('./late')) });`,
  });
  expect((await project.jest()).output).toContain('2/2 scenarios passed');
});

test('with the setting "concurrent", scenarios overlap unless they say otherwise', async () => {
  const project = new Project({
    'package.json': JSON.stringify({ agentScenarios: { concurrent: true, runs: 1 } }),
    'a.test.js': `
      const { defineWorld, scenario } = require('agent-scenarios');
      const own = scenario.with({ world: defineWorld({ state: {}, tools: () => ({}) }), expect: { reply: 'met' }, timeoutMs: 3000 });
      let meet;
      const met = new Promise((resolve) => (meet = resolve));
      own('waits', { agent: () => met });
      own('comes', { agent: () => (meet('met'), met), concurrent: process.env.APART ? false : undefined });`,
  });
  expect((await project.jest()).code).toBe(0);
  expect((await project.jest(PRESET, { APART: '1' })).output).toContain('no end after 3,000 ms');
});
