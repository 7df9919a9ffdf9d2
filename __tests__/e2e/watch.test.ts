import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { Provider, says } from '../model/provider';
import { Project, REPOSITORY } from '../support/project';

/** Several times what the watcher takes to tell of a change. A slow machine can only make this test too kind. */
const QUIET_MS = 1000;

const provider = new Provider();
beforeAll(() => provider.start());
afterAll(() => provider.stop());

const TESTS = `
const { defineWorld, scenario } = require('agent-scenarios');
require('agent-scenarios/stores').sqliteStore({ from: 'migrations', env: 'SHOP_DB' });
const body = JSON.stringify({ model: 'm', messages: [{ role: 'user', content: 'Hello' }] });
const agent = () => fetch(process.env.MODEL_URL, { method: 'POST', body }).then((response) => response.text());
scenario.with({ world: defineWorld({ state: {}, tools: () => ({}) }), agent, runs: 1 }).from('./cases.yaml');`;
const cases = (reply: string) => JSON.stringify([{ name: 'asks', request: 'Hello', expect: { reply } }]);

// matrix/watch.test.js has every mode and way of adoption.
test("--watchAll starts one round for each edit, and none for what we write among the user's files", async () => {
  let answers = 0;
  provider.handler = () => says(`Answer ${++answers}`);
  const project = new Project({
    'package.json': JSON.stringify({ agentScenarios: { output: '.', mode: 'record' } }),
    'a.test.js': TESTS,
    'cases.yaml': cases('never said'),
    'migrations/1.sql': 'create table a (id int)',
    'start.js': "module.exports = () => console.log('ROUND STARTS');",
  });
  const args = ['--preset=agent-scenarios', '--watchAll', '--no-watchman', '-i', '--globalSetup=./start.js'];
  const child = spawn(
    process.execPath,
    [`${REPOSITORY}/node_modules/jest/bin/jest.js`, `--cacheDirectory=${project.path('../cache')}`, ...args],
    { cwd: project.folder, env: { PATH: process.env.PATH, MODEL_URL: `${provider.url}/chat/completions` } },
  );
  const closed = once(child, 'close');
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  const seen = (mark: string) => output.split(mark).length - 1;
  async function expectRestAfter(rounds: number) {
    for (let waited = 0; seen('Results: ') < rounds; waited++) {
      if (waited > 600 || child.exitCode !== null) throw new Error(`Round ${rounds} did not end:\n${output}`);
      await sleep(50);
    }
    await sleep(QUIET_MS);
    expect([seen('ROUND STARTS'), answers]).toEqual([rounds, rounds]);
  }
  try {
    await expectRestAfter(1);
    project.replace('cases.yaml', cases('Answer'));
    await expectRestAfter(2);
    project.replace('a.test.js', `${TESTS} // edited`);
    await expectRestAfter(3);
    project.replace('migrations/1.sql', 'create table b (id int)');
    await expectRestAfter(4);
    expect(project.results('.').summary).toMatchObject({ passed: 1 });
  } finally {
    child.kill();
    await closed;
  }
});
