import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import fc from 'fast-check';
import { readingTools } from '../../examples/tau/airline/reading-tools';
import { writingTools } from '../../examples/tau/airline/writing-tools';
import { loadDatabase, loadTasks } from '../../examples/tau/load';
import { draftFromResults } from '../../src/commands/draft/draft-from-results';
import { LiveSource, Providers } from '../../src/edge/model/live-source';
import { transcript } from '../../src/edge/model/transcript';
import { assembleResults } from '../../src/report/results/summarize';
import { planScenario } from '../../src/run/plan';
import { playOnce } from '../../src/run/play-once';
import { prepare } from '../../src/run/prepare';
import { defineWorld } from '../../src/run/define-world';
import { scenarioOf } from '../results/records';
import { Project, REPOSITORY, run } from '../support/project';
import { declaredBy } from './support';

async function play(spec: object) {
  const plan = await prepare(planScenario('Scenario', [spec], undefined));
  return (await playOnce(plan, 1, (_, options) => new LiveSource(new Providers(), options))).record;
}

/** The draft of one run, and how that agent and an idle one fare under it. */
async function drafted(world: unknown, agent: (run: any) => unknown, more = {}) {
  const record = JSON.parse(
    JSON.stringify(await play({ world, agent, expect: { changes: 'any', reply: () => true }, ...more })),
  );
  const text = draftFromResults(assembleResults([scenarioOf('', { runs: [record] })], []), {});
  const { spec } = declaredBy(text, world, agent);
  return { text, spec, own: (await play(spec)).findings, idle: (await play({ ...spec, agent: () => '' })).outcome };
}

const editing = (state: object, edit: (state: any, args: any) => unknown) =>
  defineWorld({ state, tools: (tool) => ({ edit: tool({ run: (args, { state }) => void edit(state, args) }) }) });
const edits =
  (args = {}) =>
  ({ world }: any) =>
    world.call('edit', args).then(() => 'Done.');

test('a draft has the turns, the faults and the changes, with generated ids and times left open', async () => {
  let made = 7;
  const world = editing(
    { orders: [{ id: 'B-7', status: 'open' }], returns: [], rows: {}, count: 0 },
    (state, { due }) => {
      const [id, at] = [`R-${made++}`, new Date(Date.now() + made).toISOString()];
      Object.assign(state.orders[0], { status: 'returned', returnId: id, at });
      state.returns.push({ id, orderId: 'B-7', token: randomUUID(), due });
      state.rows[made] = { id: made, quantity: 9, order_id: 3 };
      state.count++;
    },
  );
  const due = '2030-01-01T10:00:00Z';
  const agent = (run: any) => run.request === 'Yes' && edits({ due })(run);
  const faults = [{ tool: 'edit', on: 1, afterWrite: true, error: 'Lost' }];
  const { spec, own, idle } = await drafted(world, agent, { request: 'Take back B-7', turns: ['Yes'], faults });
  expect([own, idle]).toEqual([[], 'failed']);
  expect(spec).toMatchObject({ request: 'Take back B-7', turns: ['Yes'], faults });
  expect(
    JSON.parse(JSON.stringify(spec.expect.changes, (_, value) => (value?.asymmetricMatch ? 'open' : value))),
  ).toEqual({
    count: { becomes: 1 },
    orders: { updated: { 'B-7': { status: 'returned', returnId: 'open', at: 'open' } } },
    returns: { created: [{ orderId: 'B-7', due }] },
    rows: { created: [{ quantity: 9, order_id: 3 }] },
  });
});

test.each([
  ['serial numbers', [1, 2], () => 1],
  ['UUIDs', [randomUUID(), randomUUID()], randomUUID],
])('with %s, a draft fails a refund of another order', async (_, ids, newId) => {
  const state = { orders: ids.map((id) => ({ id })), refunds: [] };
  const world = editing(state, ({ orders, refunds }, { nth }) =>
    refunds.push({ id: newId(), order_id: orders[nth].id }),
  );
  const { spec, own } = await drafted(world, edits({ nth: 0 }));
  expect([own, (await play({ ...spec, agent: edits({ nth: 1 }) })).outcome]).toEqual([[], 'failed']);
});

test('a run that changed nothing needs its calls, and one that called nothing says that idleness passes', async () => {
  const world = editing({ count: 0 }, () => {});
  expect(await drafted(world, edits())).toMatchObject({ own: [], idle: 'failed' });
  expect((await drafted(world, () => 'No.')).text).toContain('An agent that does nothing passes this');
});

test('for any two states, the draft passes its own run and fails the idle agent', async () => {
  const key = fc.constantFrom('a', 'b', 'C-1', 'created', 'two words');
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom(0, 1, 'x', 'y', null, true),
      fc.array(tie('value'), { maxLength: 3 }),
      fc.dictionary(key, tie('value'), { maxKeys: 3, noNullPrototype: true }),
      fc
        .subarray(['p', 'q', 'R-1'])
        .chain((ids) => fc.tuple(...ids.map((id) => tie('value').map((part) => ({ id, part }))))),
    ),
  }));
  await fc.assert(
    fc.asyncProperty(value, value, async (before, after) => {
      const { own, idle, text } = await drafted(
        editing({ data: before }, (state) => (state.data = after)),
        edits(),
      );
      expect({ own, idle, text }).toEqual({ own: [], idle: 'failed', text });
    }),
    { seed: 14, numRuns: 400 },
  );
});

(process.env.TAU_BENCH_DIR ? test : test.skip)(
  'each τ-bench draft passes its own run and fails the idle agent, or says that it cannot',
  async () => {
    const world = defineWorld({
      state: loadDatabase(),
      tools: (tool) => ({ ...readingTools(tool), ...writingTools(tool) }),
    });
    const idlePasses: string[] = [];
    const conversations = loadTasks().flatMap((task) => task.conversations);
    for (const conversation of conversations) {
      const agent = async (run: any) => {
        for (const { name, args } of transcript(conversation).flatMap(({ calls = [] }) => calls))
          await run.world.call(name, args);
      };
      const { own, idle, text } = await drafted(world, agent);
      expect({ text, own, warns: text.includes('does nothing passes') }).toEqual({
        text,
        own: [],
        warns: idle === 'passed',
      });
      if (idle === 'passed') idlePasses.push(text);
    }
    expect([conversations.length, idlePasses.length]).toEqual([200, 18]);
  },
);

test('the command chooses by name and run, and says what it needs', async () => {
  const results = assembleResults(
    ['task 1', 'task 10'].map((name) => scenarioOf('✗✓', { name })),
    [],
  );
  const { folder } = new Project({
    'results.json': JSON.stringify(results),
    'log.json': '[{"role":"user"',
    'other.json': '{"a":1}',
  });
  const draft = (...args: string[]) =>
    run(process.execPath, [join(REPOSITORY, 'dist/cli/main.js'), 'draft', ...args], folder);
  const all = await Promise.all([
    draft('.', '-t', 'task 1'),
    draft('results.json', '-t', '10', '--run', '1'),
    draft('results.json'),
    draft('results.json', '-t', '10', '--run', '3'),
    draft('log.json'),
    draft('other.json'),
    draft('none.json'),
  ]);
  const expected = [
    '"task 1, as in run 2"',
    'This run failed',
    'Choose one with -t',
    'has no run 3',
    'not valid JSON',
    'shape is not known',
    'does not exist',
  ];
  expect(all).toMatchObject(
    expected.map((text, at) => ({ code: at < 2 ? 0 : 2, output: expect.stringContaining(text) })),
  );
});

test('a changed credential is left open', async () => {
  const world = editing({ users: { u: { password: 'old' } } }, (state) => (state.users.u.password = 'LEAK'));
  expect(await drafted(world, edits())).toMatchObject({ own: [], text: expect.not.stringContaining('LEAK') });
});

test('a draft fails where the write goes to another record, although the new record has the same id', async () => {
  const world = editing({ refunds: [] }, (state, { orderId }) => state.refunds.push({ id: 1, order_id: orderId }));
  const { spec, own } = await drafted(world, edits({ orderId: 1 }));
  expect([own, (await play({ ...spec, agent: edits({ orderId: 2 }) })).outcome]).toEqual([[], 'failed']);
});
