// What an ordinary suite does beside its runs is left alone, and what works for a run is not.
import { existsSync } from 'node:fs';
import { HOSTS } from '../hosts/hosts';
import { Project } from '../support/project';

const TOP = `
  const fs = require('node:fs');
  const { defineWorld, scenario } = require('agent-scenarios');
  const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
  const acting = (title, run, spec) => scenario(title, {
    world: defineWorld({ state: {}, tools: (tool) => ({ act: tool({ run }) }) }),
    agent: ({ world }) => world.tools.act(), expect: { calls: ['act'] }, runs: 1, ...spec,
  });`;

const FILES = {
  'before-all.test.js': `${TOP}
    const jobs = [];
    let timer;
    const work = (done) => { try { fs.writeFileSync('by-worker', '') } catch {} done() };
    beforeAll(() => void (timer = setInterval(() => jobs.splice(0).forEach(work), 5)));
    afterAll(() => clearInterval(timer));
    acting('a job for a worker', () => new Promise((done) => jobs.push(done)));`,
  'beside.test.js': `${TOP}
    afterEach(async () => { await sleep(5); fs.appendFileSync('by-hook', '') });
    acting('beside a plain test', () => sleep(400), { concurrent: true });
    test('has a hook', () => {});
    acting('beside its hook', () => sleep(20), { concurrent: true });
    test.concurrent('plain', async () => { await sleep(100); fs.writeFileSync('by-test', '') });`,
  'enqueued.test.js': `${TOP}
    const jobs = [];
    const timer = setInterval(() => jobs.splice(0).forEach((job) => { try { job() } catch {} }), 100);
    const server = require('node:http').createServer((_, response) => response.end(fs.writeFileSync('by-server', ''))).listen(0, '127.0.0.1');
    acting('a job that nobody awaits', () => void jobs.push(() => fs.writeFileSync('by-job', '')));
    describe('later', () => {
      beforeAll(() => sleep(5).then(() => fs.writeFileSync('by-before', '')));
      test('a plain test of a server', () => fetch('http://127.0.0.1:' + server.address().port));
    });
    afterAll(async () => { await sleep(300); clearInterval(timer); server.close().closeAllConnections(); fs.writeFileSync('by-after', '') });`,
  'lazy.test.js': `${TOP}
    acting('a lazy import', async () => { console.log('Said.'); return [(await import('./late.ts')).two, typeof (await import('nanoid')).nanoid] });`,
  'snapshot.test.js': `${TOP} acting('first', () => 1); test('a snapshot', () => expect(1).toMatchSnapshot());`,
  'late.ts': 'export const two: number = 2;',
};

describe.each(HOSTS)('$name', (host) => {
  const project = new Project({ ...FILES, ...host.files });
  let session: Awaited<ReturnType<typeof host.run>>;
  beforeAll(async () => void (session = await host.run(project, {})));

  test('a worker from beforeAll is as closed as the run', () => {
    expect(session.test('a job for a worker').message).toContain('tried to write to by-worker');
    expect(existsSync(project.path('by-worker'))).toBe(false);
  });

  test('and so is one from the time of loading, after the run has ended', () => {
    expect(session.test('a job that nobody awaits').message).toContain('tried to write to by-job');
    expect(['by-job', 'by-before', 'by-server', 'by-after'].map((name) => existsSync(project.path(name)))).toEqual([
      false,
      true,
      true,
      true,
    ]);
  });

  test.each(['beside a plain test', 'beside its hook', 'plain', 'a lazy import', 'a snapshot', 'first'])(
    '%s passes',
    (title) => {
      expect(session.test(title)).toEqual({ status: 'passed', message: '' });
      expect(['by-hook', 'by-test'].map((name) => existsSync(project.path(name)))).toEqual([true, true]);
    },
  );
});

test("a reporter, an earlier file's timer and coverage do not trip a run", async () => {
  const project = new Project({
    ...FILES,
    'a-leak.test.js': `const fs = require('node:fs'); test('leaks', () => void setInterval(() => fs.appendFileSync('by-leak', ''), 5).unref());`,
    'reporter.js': `module.exports = class { async onTestCaseResult() { await new Promise((wake) => setTimeout(wake, 5)); require('fs').appendFileSync('by-reporter', '') } };`,
    'order.js': `module.exports = class extends require('@jest/test-sequencer').default { sort = (tests) => tests.toSorted((one, other) => one.path.localeCompare(other.path)) };`,
  });
  const args = [
    '--preset=agent-scenarios',
    '-i',
    '--coverage',
    '--testSequencer=./order.js',
    '--reporters=default',
    '--reporters=./reporter.js',
  ];
  project.write({ 'jest.config.js': "module.exports = { testPathIgnorePatterns: ['before-all', 'enqueued'] };" });
  const { code, output } = await project.jest(args);
  expect([code === 0 || output, existsSync(project.path('by-reporter'))]).toEqual([true, true]);
});
