import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Project } from '../__tests__/support/project';
import { medians } from './support/measure';
import { startModel, type ChatRequest } from './support/model-server';
import { duration, report, reportSpeedUp, verdict } from './support/report';
import { timeJest } from './support/spawned-jest';

const APP = join(__dirname, '../examples/node-server/app');
const PRESET = '--preset=agent-scenarios';
const RUNS = 40;

/** The example's app, started by its command, or with IN_PROCESS set, required by the test file. */
const WORLD = `const { defineWorld, scenario } = require('agent-scenarios');
  const { postgresStore, serviceStore } = require('agent-scenarios/stores');
  const { IN_PROCESS, COPIES = 1, START = 'node server.js', EACH_FILE } = process.env;
  const setup = require('fs').readFileSync('db.js', 'utf8').match(/create table[^\`]+/)[0] + \`;
    insert into users values (1, 'A'); insert into sessions values ('s', 1); insert into orders values (1, 1, 40), (2, 1, 15), (3, 1, 9)\`;
  const stores = { db: postgresStore({ setup, env: 'DATABASE_URL' }), pay: serviceStore({ host: 'pay.example.com' }) };
  const server = { command: START, copies: Number(COPIES), env: { FILE: EACH_FILE && expect.getState().testPath } };
  const world = defineWorld({ stores, ignore: ['db.messages'], ...(IN_PROCESS ? { observe: 'all' } : { server }) });
  if (IN_PROCESS) beforeAll(() => (require('./server'), new Promise((end) => setTimeout(end, 4000))), 10000);
  exports.refund = (name, runs) => scenario(name, {
    world, runs,
    agent: (run) => fetch((run.server.url || 'http://localhost:' + process.env.PORT) + '/chat', { method: 'POST', headers: { cookie: 'session=s' }, body: '{"message":"Refund 1."}' }),
    expect: { changes: { db: { orders: { updated: { 1: { status: 'refunded' } } } }, pay: { sent: { created: [{}] } } } },
  });`;

function fourCalls({ messages }: ChatRequest) {
  const made = messages.filter(({ role }) => role === 'tool').length;
  const call =
    made < 3 ? { name: 'get_order', args: { orderId: made + 1 } } : { name: 'refund_order', args: { orderId: 1 } };
  return made < 4 ? { calls: [call] } : { say: 'Done.' };
}

function projectWith(tests: Record<string, string>): Project {
  const app = readdirSync(APP).map((file) => [file, readFileSync(join(APP, file))]);
  const files = Object.entries(tests).map(([name, code]) => [
    `${name}.test.js`,
    `const { refund } = require('./world'); ${code}`,
  ]);
  return new Project({ ...Object.fromEntries([...app, ...files]), 'world.js': WORLD });
}

/** The time of the second scenario, since the first has waited for the starts. */
async function timeLast(project: Project, env: Record<string, string>): Promise<number> {
  const { code, stdout, output } = await project.jest(['--runInBand', PRESET, '--json', '--forceExit'], env);
  expect({ code, output }).toMatchObject({ code: 0 });
  return JSON.parse(stdout).testResults[0].assertionResults[1].duration;
}

test('a replayed run', async () => {
  const model = await startModel(fourCalls);
  const project = projectWith({ a: `refund('first', 10); refund('second', ${RUNS});` });
  const replay = (more: object) => async () =>
    (await timeLast(project, { ...model.env, AGENT_SCENARIOS_MODE: 'replay', ...more })) / RUNS;
  await timeLast(project, { ...model.env, AGENT_SCENARIOS_MODE: 'record' }).finally(model.close);
  const ms = await medians(
    { baseline: replay({ IN_PROCESS: '1', PORT: '20999' }), ours: replay({}) },
    { rounds: 3, warmUps: 0 },
  );
  const added = ms.ours - ms.baseline;
  report({
    work: 'An app by its command: a replayed run of 4 calls',
    against: 'The same app in process',
    baseline: duration(ms.baseline),
    ours: duration(ms.ours),
    ratio: `${added < 0 ? '' : '+'}${duration(added)}`,
    target: '≤ +100 ms',
    result: verdict(added <= 100),
  });
});

test('one start', async () => {
  const model = await startModel(fourCalls);
  const project = projectWith(Object.fromEntries(Array.from({ length: 10 }, (_, at) => [at, "refund('a', 3);"])));
  const timing = (more: object) => () =>
    timeJest(project, [PRESET], 10, { ...model.env, START: 'sleep 5 && node server.js', ...more });
  await timing({})();
  const ms = await medians(
    { baseline: timing({ EACH_FILE: '1' }), ours: timing({}) },
    { rounds: 1, warmUps: 0 },
  ).finally(model.close);
  reportSpeedUp({ work: 'An app that takes 5 s to start: 10 test files', against: 'A start for each', ...ms }, 5);
});

test('copies', async () => {
  const model = await startModel(fourCalls, 200);
  const project = projectWith({ a: "refund('first', 4); refund('second', 12);" });
  const timing = (COPIES: string) => () => timeLast(project, { ...model.env, COPIES });
  const ms = await medians({ baseline: timing('1'), ours: timing('4') }, { rounds: 3, warmUps: 0 }).finally(
    model.close,
  );
  reportSpeedUp({ work: 'An app: 12 runs on 4 copies, 200 ms model', against: 'On one', ...ms }, 3);
});
