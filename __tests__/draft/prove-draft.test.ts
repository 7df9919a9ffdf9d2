import { randomBytes, randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { defineWorld, openaiAgent, scenario } from '../../src';
import { verdictOf } from '../../src/commands/audit/record';
import { describeDrafted, verdictOn } from '../../src/commands/write-drafts/outcome';
import { suggestIgnore } from '../../src/commands/write-drafts/suggest-ignore';
import { sqliteStore } from '../../src/edge/stores';
import { statusOf } from '../../src/run/record/verdict';
import { counter, newClient, play, provider, recordingFile, stage } from '../model/stage';
import { calling, says } from '../model/provider';
import { drafting } from './drafting';

const call = (name: string, args: object = {}) => ({ calls: [{ name, args }] });
const DONE = { say: 'Done.' };
const inTurn =
  (...scripts: object[][]) =>
  ({ number }: any) =>
    scripts[(number - 1) % scripts.length];
const agent = openaiAgent({ model: 'm' });
const oneLine = (code?: string) => code?.replace(/\s+/g, ' ').replace(/, ([}\]])/g, ' $1');

const desk = (more: object = {}) =>
  defineWorld({
    state: { orders: { A1: { total: 40, status: 'paid' }, B2: { total: 15, status: 'paid' } }, notes: [] },
    tools: (tool: any) => ({
      look: tool({ readOnly: true, run: ({ id }: any, { state }: any) => state.orders[id] }),
      set: tool({
        parameters: { type: 'object', properties: { status: { enum: ['on hold', 'in progress', 'refunded'] } } },
        run: ({ id, status }: any, { state }: any) => void (state.orders[id].status = status),
      }),
      note: tool({ run: (args: any, { state }: any) => void state.notes.push(args) }),
    }),
    ...more,
  } as never);
const refund = call('set', { id: 'A1', status: 'refunded' });
const atDesk = (script: unknown, more: object = {}) =>
  drafting({ world: desk(), agent, request: 'Help', script, ...more });
const noting = (...notes: object[]) => inTurn(...notes.map((note) => [call('note', note), DONE]));

describe('an ordinary run of a draft', () => {
  test('shows the changes, and fails whatever forgives failures', async () => {
    const { status, text } = await play({ expect: 'draft', runs: 2, minPassRate: 0 }, 'live', { strict: true });
    expect(status).toBe('failed');
    expect(text).toContain('Runs 1, 2: a draft, with no checks yet');
    expect(text).toContain('npx agent-scenarios draft --write\n    ~ count  0 → 1');
    expect(text).not.toContain('empty-check');
  });

  test('fails where nothing has changed, too', async () => {
    provider.handler = () => says('No.');
    expect(await play({ expect: 'draft' })).toMatchObject({
      status: 'failed',
      text: expect.stringContaining('changed nothing'),
    });
  });

  test('fails where its agent crashes, too', async () => {
    const crashing = () => Promise.reject(new Error('Out of memory'));
    const { status, runs } = await play({ expect: 'draft', agent: crashing, minPassRate: 0 });
    const asFailing = statusOf({ runs, problems: [], minPassRate: 1, expectedToFail: true } as never);
    expect([status, asFailing]).toEqual(['failed', 'failed']);
  });

  test('is refused as a default, and so is any other word', async () => {
    expect(() => scenario.with({ expect: 'draft' } as never)).toThrow("give expect: 'draft' to each scenario");
    await expect(play({ expect: 'Draft' })).rejects.toThrow('or "draft"');
  });
});

describe('runs that end alike', () => {
  test('give their changes by any path, and are strong', async () => {
    const { code, audit } = await atDesk(inTurn([refund, DONE], [call('look', { id: 'A1' }), refund, DONE]));
    expect(code).toBe('{ changes: { orders: { updated: { A1: { status: "refunded" } } } } }');
    expect([verdictOf(audit!), audit!.mutants > 1]).toEqual(['strong', true]);
  });

  test('may create records in any order', async () => {
    const [one, two] = [call('note', { n: 1, text: 'Call the bank' }), call('note', { n: 2, text: 'Write a letter' })];
    const other = call('note', { n: 2, text: 'Send them a letter' });
    const { code } = await atDesk(inTurn([one, two, DONE], [other, one, DONE]));
    expect(oneLine(code)).toContain('{ n: 1, text: "Call the bank" }, { n: 2, text: expect.any(String) /*');
  });

  test('have wording left open only where they differ in it, with a comment, and are strong', async () => {
    const { code, audit } = await atDesk(
      noting(
        { topic: 'A broken kettle', text: 'It leaks at the lid' },
        { topic: 'A broken kettle', text: 'The lid is leaking' },
      ),
    );
    expect(oneLine(code)).toContain(
      'topic: "A broken kettle", text: expect.any(String) /* the model worded this differently in each run */',
    );
    expect(verdictOf(audit!)).toBe('strong');
  });

  test('have the numbers checked that a tool gave and every reply passed on', async () => {
    const look = call('look', { id: 'B2' });
    const { code, audit } = await atDesk(
      inTurn([look, { say: 'It was €15, 3 days ago.' }], [look, { say: '15 euros' }]),
    );
    expect([code, verdictOf(audit!)]).toEqual(['{ changes: {}, reply: { number: 15 } }', 'strong']);
    const talk = await atDesk([look, { say: '15 euros' }, { say: 'Bye' }], { turns: ['Thanks'] });
    expect(talk.code).toBe('{ changes: {}, said: { number: 15 } }');
  });

  test('have the names checked that a tool gave, and not those that the user did', async () => {
    const tools = (tool: any) => ({
      look: tool({ readOnly: true, run: () => '{"owner":"Bob","kind":"ticket","state":"open"}' }),
    });
    const saying = (say: string) => [call('look'), { say }];
    const script = inTurn(saying('Bob has that ticket, and it is open.'), saying('The reopened ticket is with Bob.'));
    const { code } = await atDesk(script, { world: desk({ tools }), request: 'Who has my ticket?' });
    expect(code).toBe('{ changes: {}, reply: "Bob" }');
  });

  test('have wording left open inside an argument that is JSON', async () => {
    const tools = (tool: any) => ({
      note: tool({ run: ({ body }: any, { state }: any) => void state.notes.push(JSON.parse(body)) }),
    });
    const bodies = ['Issue: a leak', 'It is leaking'].map((text) => ({ body: JSON.stringify({ level: 2, text }) }));
    const { code, audit } = await atDesk(noting(...bodies), { world: desk({ tools }) });
    expect([oneLine(code), verdictOf(audit!)]).toEqual([
      expect.stringContaining('{ level: 2, text: expect.any(String)'),
      'strong',
    ]);
  });

  test('with no such number need their common calls, or else an answer', async () => {
    expect((await atDesk([call('look', { id: 'A1' }), { say: 'I cannot.' }])).code).toBe(
      '{\n  // Any answer passes. In run 1 it was: "I cannot."\n  changes: {},\n  calls: ["look"],\n}',
    );
    const { code, audit } = await atDesk([{ say: 'I cannot.\n*/ process.exit()' }]);
    expect(code).toBe(
      '{\n  // Any answer passes. In run 1 it was: "I cannot.\\n*/ process.exit()"\n  changes: {},\n  reply: /\\S/,\n}',
    );
    expect(audit!.idle).toBe('caught');
  });

  test('have a field ruled out that lets a mutant through', async () => {
    const script = [call('note', { body: '{"urgent":true}' }), call('note', { body: '{}' }), DONE];
    const tools = (tool: any) => ({
      note: tool({
        run: ({ body }: any, { state }: any) =>
          void state.notes.push({ n: state.notes.length, body: JSON.parse(body) }),
      }),
    });
    const { code, audit } = await atDesk(script, { world: desk({ tools }) });
    expect([oneLine(code), verdictOf(audit!)]).toEqual([
      expect.stringContaining('{ n: 1, body: { urgent: undefined } }'),
      'strong',
    ]);
  });

  test('leave out what the world ignores', async () => {
    const script = inTurn([refund, call('note', { n: 1 }), DONE], [refund, DONE]);
    expect((await atDesk(script, { world: desk({ ignore: ['notes'] }) })).code).not.toContain('notes');
  });
});

describe('nothing is written for', () => {
  test.each([
    ['another id', [{ order: 'A1' }, { order: 'B2' }]],
    ['another amount', [{ amount: 40 }, { amount: 41 }]],
    ['another word', [{ level: 'high' }, { level: 'low' }]],
    ['another number in a text', [{ to: '12 Main Street' }, { to: '14 Main Street' }]],
    [
      'another amount in prose',
      [40, 400].map((sum) => ({ text: `Dear Ann, we are sorry, and have sent you ${sum} euros today.` })),
    ],
    ['another date', [{ on: 'the 5 of May' }, { on: 'the 6 of May' }]],
    ['a choice among what the user said', [{ to: 'New York' }, { to: 'Los Angeles' }]],
    ['a field that one lacks', [{ text: 'It leaks a lot' }, {}]],
    ['a text in place of null', [{ text: 'It leaks a lot' }, { text: null }]],
  ])('%s', async (_, notes) => {
    const { code, problem } = await atDesk(noting(...notes), { request: 'From New York to Los Angeles' });
    expect([code, problem]).toEqual([undefined, expect.stringContaining('Its runs end in different ways.')]);
  });

  test("a text of the app's that differs in more than the model's words", async () => {
    const tools = (tool: any) => ({
      note: tool({ run: (args: any, { state }: any) => void state.notes.push(JSON.stringify(args)) }),
    });
    const drafted = (ok: boolean) =>
      atDesk(noting({ ok: true, why: 'It looks "fine"' }, { ok, why: 'All is well' }), { world: desk({ tools }) });
    expect([(await drafted(false)).code, (await drafted(true)).code]).toEqual([
      undefined,
      expect.stringContaining('worded'),
    ]);
  });

  test('answers that contradict each other', async () => {
    const saying = (say: string) => [call('look', { id: 'B2' }), { say }];
    const { problem } = await atDesk(inTurn(saying('It was 15.'), saying('It was 99.')));
    expect(problem).toContain('Run 1 said "It was 15."\nRun 2 said "It was 99."');
    expect((await atDesk(inTurn(saying('It was 15.'), saying('It was fifteen.')))).code).toContain('Any answer passes');
  });

  test("another value of a tool's enum, and each way is shown by what sets it apart", async () => {
    const setting = (status: string) => [call('note', { n: 1 }), call('set', { id: 'A1', status }), DONE];
    const drafted = await atDesk(inTurn(setting('on hold'), setting('in progress')));
    expect(describeDrafted('holds', drafted).slice(0, 8)).toEqual([
      '  NOT WRITTEN      holds',
      '      Its runs end in different ways.',
      '      Runs 1, 3:',
      '        orders/updated/A1/status  "on hold"',
      '        called: note, set',
      '        said: "Done."',
      '      Run 2:',
      '        orders/updated/A1/status  "in progress"',
    ]);
    expect([verdictOn(drafted), drafted.problem]).toEqual([
      'failed',
      expect.stringContaining('"ignore", as in "orders.*.status".'),
    ]);
  });

  test('runs that all break a rule, or of which one does or crashes', async () => {
    const world = desk({ forbid: ['note'] });
    for (const script of [[call('note'), DONE], inTurn([refund, DONE], [refund, call('note'), DONE])]) {
      const { code, problem } = await atDesk(script, { world, minPassRate: 0.1 });
      expect([code, problem]).toEqual([undefined, expect.stringContaining('violation')]);
    }
    const crashing = (run: any) => (run.number === 2 ? Promise.reject(new Error('Out of memory')) : agent(run));
    expect((await atDesk([refund, DONE], { agent: crashing, minPassRate: 0.1 })).problem).toContain('Out of memory');
  });

  test('a scenario that would raise a doubt, until that is acknowledged', async () => {
    const spec = { world: defineWorld({ state: { n: 0 }, observe: 'all' } as never), forbid: ['wipe'] };
    const asking = async () =>
      (await newClient().chat.completions.create({ model: 'm', messages: [] })).choices[0]!.message.content;
    expect((await atDesk([DONE], { ...spec, agent: asking })).problem).toContain("acknowledge: ['not-offered']");
    expect((await atDesk([DONE], { ...spec, agent: asking, acknowledge: ['not-offered'] })).code).toContain('reply');
  });

  test('a scenario that is to fail', async () => {
    expect((await drafting({}, { expectedToFail: true })).problem).toContain('.failing');
    expect(provider.takeCount()).toBe(0);
  });
});

describe('the model', () => {
  test('is asked as often as for a recording, and then not again', async () => {
    await play({ runs: 3 }, 'record', { name: 'other' });
    const usual = provider.takeCount();
    const { code } = await drafting({});
    expect([code, provider.takeCount()]).toEqual(['{ changes: { count: { becomes: 1 } } }', usual]);
    expect((await play({ runs: 3, expect: eval(`(${code})`) }, 'replay')).status).toBe('passed');
    expect([(await drafting({})).code, provider.takeCount()]).toEqual([code, 0]);
    expect(readdirSync(join(stage.folder, 'output/reviewed-runs'))).toEqual([]);
  });

  test('is not asked again for a draft that was not written, which leaves no recording', async () => {
    let asked = 0;
    provider.handler = (request, ...rest) =>
      request.messages.length === 2 && ++asked === 2 ? says('No.') : calling('add')(request, ...rest);
    const { problem } = await drafting({});
    expect([problem, provider.takeCount(), existsSync(join(stage.folder, '__recordings__'))]).toEqual([
      expect.stringContaining('no change'),
      5,
      false,
    ]);
    expect([(await drafting({})).problem, provider.takeCount()]).toEqual([problem, 0]);
    expect([(await drafting({}, {}, 'record')).problem, existsSync(recordingFile())]).toEqual([undefined, true]);
  });

  test('is not asked for a draft that an ordinary run has recorded', async () => {
    await play({ expect: 'draft', runs: 3 }, 'record');
    provider.takeCount();
    expect([(await drafting({})).problem, provider.takeCount()]).toEqual([undefined, 0]);
    expect(readFileSync(recordingFile(), 'utf8')).not.toContain('failedAs');
  });

  test('that fails leaves the draft undecided', async () => {
    provider.handler = (_, response) => void response.writeHead(400).end('{"error":{"message":"No such model"}}');
    const drafted = await drafting({ world: counter() });
    expect([verdictOn(drafted), drafted.problem]).toEqual(['undecided', expect.stringContaining('No such model')]);
  });
});

describe('real code', () => {
  const GIVEN = '3f2b8c1e-5a4d-4e6f-9b7a-0c1d2e3f4a5b';
  /** Each world has other ids in its seed, as after another start of a server. */
  function tracker(write: (client: any, args: any) => unknown) {
    const [ann, bob] = [randomUUID(), randomUUID()];
    const db = sqliteStore({
      setup: `create table users (id text primary key, since text, team text, email text, plan text);
        create table tasks (id text primary key, owner text, link text, code text, ms int, day text, token text);
        insert into users values ('${ann}', '${new Date().toISOString()}', 'a', 'ann@example.com', 'free'),
          ('${bob}', '${new Date(Date.now() - 999).toISOString()}', 'a', 'bob@example.com', 'free'), ('${GIVEN}', null, 'b', 'cy@example.com', 'free')`,
    });
    const tools = (tool: any) => ({ act: tool({ run: (args: any) => void write(db.client, args) }) });
    return defineWorld({ stores: { db }, tools } as never);
  }

  /** Drafts in one world, and gives the checks with their verdict in another. */
  async function drafted(write: Parameters<typeof tracker>[0], args: object, wrong?: object) {
    const spec = { agent, script: [call('act', args), DONE], runs: 1 };
    const { code, problem, audit } = await drafting({ ...spec, world: tracker(write) }, { plannedRuns: 1 });
    expect(problem).toBeUndefined();
    const later = (more: object) => play({ ...spec, world: tracker(write), expect: eval(`(${code})`), ...more });
    expect((await later({})).text).toBe('');
    if (wrong) expect((await later({ script: [call('act', wrong), DONE] })).status).toBe('failed');
    return { code: oneLine(code), audit: audit! };
  }
  const [ANN, BOB, CY] = ['ann', 'bob', 'cy'].map((name) => ({ email: `${name}@example.com` })) as [
    object,
    object,
    object,
  ];

  test('has a row with a drawn id chosen by its fields, and one with a given id by that', async () => {
    const upgrade = (client: any, { email }: any) =>
      client.prepare("update users set plan = 'pro' where email = ?").run(email);
    expect((await drafted(upgrade, ANN, BOB)).code).toContain(
      'updated: [{ where: { email: "ann@example.com" }, to: { plan: "pro" } }]',
    );
    expect((await drafted(upgrade, CY, BOB)).code).toContain(`updated: { "${GIVEN}": { plan: "pro" } }`);
    const remove = (client: any, { email }: any) => client.prepare('delete from users where email = ?').run(email);
    expect((await drafted(remove, BOB, ANN)).code).toContain('deleted: [{ email: "bob@example.com" }]');
  });

  test('has only what it generates left open, even from a single run', async () => {
    let ms = 10;
    function add(client: any) {
      const [id, code] = [randomUUID(), randomBytes(6).toString('hex')];
      const row = [id, GIVEN, `/tasks/${id}/edit (new)`, code, ms++, `sk-proj-${randomBytes(16).toString('hex')}`];
      client.prepare("insert into tasks values (?, ?, ?, ?, ?, date('now'), ?)").run(...row);
    }
    const { code } = await drafted(add, {});
    expect(code).toContain(
      `{ owner: "${GIVEN}", link: expect.stringMatching(/^\\/tasks\\/[\\w-]+\\/edit \\(new\\)$/), code: expect.any(String) /* differs`,
    );
    expect(code).toContain('ms: expect.any(Number) /* differs');
    expect(code).not.toMatch(/day|token|sk-proj| id:/);
  });

  test('has a date left open that follows the clock, and not an amount or a status that the date decides', async () => {
    const started = Date.now() - 1000;
    const insert = (client: any, ...row: unknown[]) =>
      client.prepare('insert into tasks (id, day, ms, code) values (?, ?, ?, ?)').run('t', ...row);
    const due = (client: any) =>
      insert(client, new Date(Date.now() + 14 * 86_400_000).toISOString().slice(0, 10), 1, 'due');
    expect((await drafted(due, {})).code).toContain('day: expect.any(String) /* differs');
    expect((await drafted((client) => insert(client, null, Date.now() > started ? 40 : 0, 'x'), {})).code).toContain(
      'ms: 40',
    );
    expect(
      (await drafted((client) => insert(client, null, 1, Date.now() > started ? 'late' : 'early'), {})).code,
    ).toContain('code: "late"');
  });

  test('is not drafted if it decides by chance', async () => {
    let turn = 0;
    const flaky = (client: any) =>
      client.prepare("insert into tasks (id, code) values ('t', ?)").run(turn++ === 0 ? 'paid' : 'lost');
    const { problem } = await drafting(
      { agent, script: [call('act'), DONE], world: tracker(flaky) },
      { plannedRuns: 1 },
    );
    expect(problem).toMatch(/^A run ends differently when it is replayed.\nRun 1:\n.*"paid"[^]*Its replay:\n.*"lost"/);
  });

  test("names an id that was filled in for a scenario's row", async () => {
    const db = sqliteStore({
      setup: 'create table lists (id uuid primary key not null, name text); create table items (list uuid)',
    });
    const add = ({ name }: any) =>
      void db.client.prepare('insert into items select id from lists where name = ?').run(name);
    const world = defineWorld({ stores: { db }, tools: (tool: any) => ({ act: tool({ run: add }) }) } as never);
    const state = { db: { lists: [{ name: 'home' }, { name: 'work' }] } };
    const { code } = await drafting({ agent, world, state, script: [call('act', { name: 'work' }), DONE] });
    expect(code).toMatch(/created: \[{ list: "[\da-f-]{36}" }]/);
  });

  test('says what survives where a new row points to a drawn id', async () => {
    const assign = (client: any, { email }: any) =>
      client.prepare('insert into tasks (id, owner) select ?, id from users where email = ?').run(randomUUID(), email);
    const history = { callsInWorld: [{ name: 'act', args: BOB, status: 'ok', changes: [], number: 1 }] };
    const spec = { agent, script: [call('act', ANN), DONE], world: tracker(assign) };
    const result = await drafting(spec, {}, 'refresh', history);
    expect(result.code).toContain(
      '// Weak: this passes an agent that calls act with email "bob@example.com" in place of "ann@example.com"',
    );
    expect(result.code).toContain(
      'owner: expect.any(String) /* any id passes: it was that of { email: "ann@example.com" } in users */',
    );
    expect([verdictOn(result), result.audit!.survivors[0]!.advice]).toEqual([
      'failed',
      expect.stringContaining('a fixed id'),
    ]);
    const either = await drafting({ ...spec, script: inTurn([call('act', ANN), DONE], [call('act', BOB), DONE]) });
    expect(either.problem).toContain('Its runs end in different ways');
  });

  test.each([
    [
      'a time that is appointed',
      (n: number) => new Date(Date.UTC(2031, 4, 5, n)).toISOString(),
      'day: "2031-05-05T07:00:00.000Z"',
    ],
    [
      'a time from now',
      (n: number) => new Date(Date.now() + n * 86_400_000 + 7).toISOString(),
      'it was about 7 days ahead',
    ],
    [
      'a date from now',
      (n: number) => new Date(Date.now() + n * 86_400_000).toISOString().slice(0, 10),
      'differs each time',
    ],
  ])('is compared by %s', async (_, timeOf, written) => {
    const book = (client: any, { n }: any) =>
      client.prepare("insert into tasks (id, day) values ('t', ?)").run(timeOf(n));
    expect((await drafted(book, { n: 7 })).code).toContain(written);
    const script = inTurn([call('act', { n: 7 }), DONE], [call('act', { n: 9 }), DONE]);
    expect((await drafting({ agent, script, world: tracker(book) })).problem).toContain(
      'Its runs end in different ways',
    );
  });

  test('has a short drawn id told from a given one', async () => {
    const db = sqliteStore({
      setup: `create table users (id text primary key, name text, plan text);
      insert into users values ('usr_a1${randomBytes(3).toString('hex')}', 'Ann', 'free'), ('usr_c967d63c', 'Bob', 'free')`,
    });
    const upgrade = ({ name }: any) => void db.client.prepare("update users set plan = 'pro' where name = ?").run(name);
    const world = defineWorld({ stores: { db }, tools: (tool: any) => ({ act: tool({ run: upgrade }) }) } as never);
    const codeFor = async (name: string) =>
      (await drafting({ agent, world, script: [call('act', { name }), DONE] })).code;
    expect([await codeFor('Ann'), await codeFor('Bob')]).toEqual(
      ['where: { name: "Ann" }', 'usr_c967d63c'].map((part) => expect.stringContaining(part)),
    );
  });
});

describe('ignore is suggested', () => {
  const at = (path: string, ...writers: (string | null)[]) => ({ path: path.split('/'), writers });

  test('for what the app writes in every draft, and for what every tool does', () => {
    expect(suggestIgnore([[at('db/messages', null), at('db/orders', 'refund')]])).toContain('ignore: ["db.messages"]');
    const logging = ['a', 'b', 'c'].map((tool) => [at('db/audit.log', tool), at(`db/${tool}`, tool)]);
    expect(suggestIgnore(logging)).toContain('ignore: [["db", "audit.log"]]');
  });

  test('not for the subject of all drafts, nor for what one leaves alone', () => {
    expect(suggestIgnore([1, 2, 3].map(() => [at('orders', 'refund')]))).toBeUndefined();
    expect(suggestIgnore([[at('db/messages', null)], []])).toBeUndefined();
  });
});
