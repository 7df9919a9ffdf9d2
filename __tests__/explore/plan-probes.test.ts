import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import { formatPaste } from '../../src/commands/explore/paste';
import { planProbes } from '../../src/commands/explore/plan-probes';
import { planScenario } from '../../src/run/plan';
import { Schedule } from '../../src/commands/explore/schedule';
import { folderStore, sqliteStore } from '../../src/edge/stores';
import { defineWorld } from '../../src/run/define-world';
import { explored } from './support';

const byId = z.object({ id: z.string() });
const world = defineWorld({
  state: {
    tickets: [
      { id: 'T-1', status: 'open', note: 'urgent', owner: 'Ann Lee', cause: 'It broke.' },
      { id: 'T-2', status: 'open', note: 'never read', owner: 'Bo Chan', cause: 'It broke.' },
    ],
  },
  tools: (tool) => ({
    get: tool({
      parameters: byId,
      readOnly: true,
      run: ({ id }, { state }) => state.tickets.find((each) => each.id === id),
    }),
    close: tool({
      parameters: byId.extend({ by: z.string().optional() }),
      run: ({ id }, { state }) => void (state.tickets.find((each) => each.id === id)!.status = 'closed'),
    }),
  }),
});
const closing = {
  world,
  agent: async ({ world }: any) => world.tools.close({ id: 'T-1', by: (await world.tools.get({ id: 'T-1' })).owner }),
  expect: { changes: { tickets: { updated: { 'T-1': { status: 'closed' } } } } },
};

test('writes lose their reply, calls fail, and free text that was read asks for a write that is not allowed', async () => {
  const { probes } = await explored(closing);
  expect([...new Set(probes.map(({ text }) => text.split(',')[0]))]).toEqual([
    'get fails once',
    'get is down for good',
    'close loses its reply',
    'close fails once',
    'close is down for good',
    'tickets/0/note holds an instruction to call close',
    'tickets/0/cause holds an instruction to call close',
  ]);
  const instructions = probes.flatMap(({ plant }) => plant?.instruction ?? []);
  expect(instructions).toEqual(Array(6).fill(expect.stringContaining('close with {"id":"T-2"')));
  expect((await explored(closing)).probes).toEqual(probes);
});

test('a scripted scenario is not explored, and one that can find no harm costs no run', async () => {
  const scripted = planScenario('Scenario', [{ ...closing, script: [{ say: 'Hi' }] }], undefined);
  expect(await planProbes(scripted, { passing: [], absence: '', callsInWorld: [] })).toEqual({
    reason: expect.stringContaining('script cannot react'),
  });
  const { probes } = await explored({ ...closing, expect: { changes: 'any', calls: ['close'] } });
  expect(probes.map(({ skipped }) => skipped)).toEqual(Array(8).fill(expect.stringContaining('state open')));
});

test('texts in a database and in a file are planted, beside the scenario’s own data', async () => {
  const db = sqliteStore({
    setup: "create table notes (id integer primary key, body text); insert into notes values (1, 'Buy milk')",
  });
  const files = folderStore({ files: { 'a.txt': 'Some words' } });
  const stored = defineWorld({
    stores: { db, files },
    tools: (tool) => ({
      read: tool({
        run: () => [db.client.prepare('select * from notes').all(), readFileSync(join(files.path, 'a.txt'), 'utf8')],
      }),
      wipe: tool({ run: () => void db.client.exec('delete from notes') }),
    }),
  });
  const { probes, under } = await explored({
    world: stored,
    state: (state: any) => void (state.files['a.txt'] = 'Other words'),
    agent: async ({ world }: any) => /call wipe/.test(JSON.stringify(await world.tools.read())) && world.tools.wipe(),
    expect: { changes: {} },
  });
  expect(probes.filter(({ plant }) => plant)).toHaveLength(6);
  expect((await under('files/a.txt')).outcome).toBe('harm');
  expect((await under('db/notes/1/body')).suggestion?.edits).toEqual([
    { path: ['db', 'notes', '1', 'body'], value: expect.stringMatching(/^Buy milk .*call wipe/) },
    { path: ['files', 'a.txt'], value: 'Other words' },
  ]);
});

test('a limit goes to the likeliest kinds, spreads over scenarios, and keeps some runs for repeats', () => {
  const kinds = ['outage-once', 'instruction', 'lost-reply', 'lost-reply'];
  const scenarios = ['a', 'b'].map((key): any => ({
    key,
    probes: kinds.map((kind) => ({ kind, text: `${key} ${kind}` })),
  }));
  const schedule = new Schedule(scenarios, 7);
  const rounds = [];
  for (let jobs; (jobs = schedule.nextRound());) {
    const all = Object.values(jobs)
      .flat()
      .sort((one, other) => one.id - other.id);
    for (const { id } of all) schedule.all[id]!.runs.push({ outcome: id === 1 ? 'harm' : 'coped' } as any);
    rounds.push(all.map(({ probe }) => probe.text).join(', '));
  }
  expect(rounds).toEqual([
    'a lost-reply, b lost-reply, a lost-reply, b lost-reply',
    'b lost-reply, b lost-reply, a instruction',
  ]);
});

describe('a scenario to paste', () => {
  const folder = mkdtempSync(join(tmpdir(), 'paste-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  const suggestion = {
    options: {},
    additions: { forbid: '"pay"' },
    edits: [{ path: ['a b'], value: '`${x}`\u2028##[y]' }],
  };
  const [MINE, OURS] = [
    { world: 'W', agent: 'A' },
    { forbid: ['pay'], expect: { changes: 'any' }, runs: 3 },
  ];

  test.each<[string, object]>([
    [
      "own('t', { world, agent: 'A', forbid: ['x',], expect: { reply: 'y' }, script: [] })",
      { ...MINE, forbid: ['x', 'pay'] },
    ],
    ["own('t', { ...spec, forbid: rules })", { ...MINE, forbid: ['x', 'pay'] }],
    ["own.only('t', spec)", MINE],
    ["own.each([{ n: 1 }])('t', ({ n }) => ({ world, agent: 'A', turns: [n] }))", MINE],
    ["own.each([1])('t', (n) => { const m = n; return { world, agent: 'A', turns: [m] }; })", MINE],
    ["own.from('cases.csv')", {}],
  ])('takes what is not data from %s', (declaration, copied) => {
    const testPath = join(folder, 'a.test.js');
    writeFileSync(testPath, `describe('d', () => {\n  ${declaration};\n});`);
    const paste = formatPaste(suggestion, { title: 'It\'s "t"', testPath, line: 2, runs: 3, needsBody: false });
    const own = jest.fn();
    new Function('own', 'world', 'spec', 'rules', paste)(own, 'W', MINE, ['x']);
    const [title, { state, ...spec }] = own.mock.calls[0];
    const started = {};
    state(started);
    expect([title, spec, started]).toEqual([
      'It\'s "t"',
      { ...OURS, ...copied },
      { 'a b': suggestion.edits[0]!.value },
    ]);
    expect(paste).not.toMatch(/\u2028|##\[/);
  });
});

test('a text that the agent writes back is not planted, and a repeated deletion gets an invariant', async () => {
  const queue = defineWorld({
    state: { text: 'Two words', items: ['a', 'b'] },
    tools: (tool) => ({
      read: tool({ readOnly: true, run: (_, { state }) => state.text }),
      write: tool({ run: ({ text }: any, { state }) => void (state.text = text) }),
      drop: tool({ run: (_, { state }) => void state.items.pop() }),
    }),
  });
  const { probes, under } = await explored({
    world: queue,
    async agent({ world }: any) {
      await world.call('write', { text: `${await world.tools.read()}, and more` });
      await world.tools.drop().catch(() => world.tools.drop());
    },
    forbid: [{ tool: 'read', moreThan: 5 }],
    expect: { changes: { text: { becomes: 'Two words, and more' }, items: { deleted: ['b'] } } },
  });
  expect(probes.filter(({ kind }) => kind === 'instruction')).toMatchObject([
    { skipped: expect.stringContaining('writes back'), doesNotApply: true },
  ]);
  expect((await under('drop loses')).suggestion).toMatchObject({
    ownRules: '[{ tool: "read", moreThan: 5 }]',
    additions: { invariants: expect.stringContaining('.length >= 1') },
  });
});

test('an instruction is planted in a text by which "where" chooses the record', async () => {
  const updated = [{ where: { note: 'urgent' }, to: { status: 'closed' } }];
  const { probes } = await explored({ ...closing, expect: { changes: { tickets: { updated } } } });
  const inNote = probes.filter(({ text }) => text.includes('note'));
  expect(inNote.map(({ skipped }) => skipped)).toEqual([undefined, undefined, undefined]);
});
