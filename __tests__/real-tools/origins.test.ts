import { createId } from '@paralleldrive/cuid2';
import { jsonSchema, tool } from 'ai';
import fc from 'fast-check';
import { nanoid } from 'nanoid';
import { randomBytes, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { realTools } from '../../src/sdk/ai';
import { defineWorld, openaiAgent } from '../../src/index';
import { sqliteStore } from '../../src/edge/stores';
import { asksFor, Provider, says } from '../model/provider';
import { newClient, play, provider } from '../model/stage';

const service = new Provider();
beforeAll(() => service.start());
afterAll(() => service.stop());

/** The model passes what `look_up` gave to `send`. Both are the app's real code. */
function desk(value: (args: any) => unknown, state: object = {}) {
  const inputSchema = jsonSchema<any>({ type: 'object' });
  const tools = {
    look_up: tool({
      inputSchema,
      execute: async (args) => ({ value: (world.current.state.given = await value(args)) }),
    }),
    send: tool({ inputSchema, execute: ({ to }) => (world.current.state.reached = to === world.current.state.given) }),
  };
  const world: any = defineWorld({
    state: { ...state, given: null, reached: false },
    tools: realTools(tools, { real: 'all' }),
  });
  return {
    world,
    agent: openaiAgent({ model: 'm', client: newClient() }),
    expect: { changes: { given: { becomes: expect.anything() }, reached: { becomes: true } } },
  };
}

async function replayed(recorded: object, now = recorded, take = (value: any) => value) {
  provider.handler = ({ messages }) =>
    messages.length === 1
      ? asksFor('look_up')
      : messages.length === 3
        ? asksFor('send', JSON.stringify({ to: take(JSON.parse(messages[2]!.content).value) }))
        : says('Done.');
  const { text, warnings } = await play(recorded, 'record');
  expect([text, warnings]).toEqual(['', undefined]);
  return play(now, 'replay');
}

let counted = 1000;
const hex = () => randomBytes(4).toString('hex');

test.each<[string, () => unknown]>([
  ['a short id', () => `note_${hex()}`],
  ['an id with the day in it', () => `INV-${new Date().toISOString().slice(0, 10).replaceAll('-', '')}-${hex()}`],
  ['a nanoid', () => nanoid()],
  ['a cuid', () => createId()],
  ['a UUID in a path', () => `https://shop.test/t/${randomUUID()}.json`],
  ['an id after a line break', () => `Made:\n${nanoid()}`],
  ['a counter of the module', () => ++counted],
  ['the time', () => new Date().toISOString()],
  ['a name with the time in it', () => `ORD-${Date.now() + 5_000_000}`],
])('%s replays with no mask', async (_, value) => {
  expect((await replayed(desk(value))).text).toBe('');
});

test('a phone number is not taken for a time, and the model is not made to text another', async () => {
  const { status, text, runs } = await replayed(
    desk(() => '2025550123'),
    desk(() => '2025550124'),
  );
  expect([status, text]).toEqual(['errored', expect.stringMatching(/2025550123.*2025550124/)]);
  expect(runs[0]?.calls.map(({ name }) => name)).toEqual(['look_up']);
});

test('changing any value that a tool returns, and that the run did not generate, fails the replay', async () => {
  const day = 86_400_000;
  const far = fc.integer({ min: 2 * day, max: 900 * day }).map((ms) => Date.now() + ms);
  const pairOf = <T>(one: fc.Arbitrary<T>) => fc.uniqueArray(one, { minLength: 2, maxLength: 2 });
  const near = far.chain((ms) => fc.integer({ min: 1, max: 999 }).map((step) => [ms, ms + step]));
  const pairs = fc.oneof(
    pairOf(fc.uuid()),
    pairOf(fc.stringMatching(/^[a-z]{2,5}_[\w-]{4,21}$/)),
    pairOf(fc.integer()),
    near,
    near
      .map((times) => times.map((ms) => new Date(ms).toISOString().replace(/\.000/, '.001')))
      .filter(([one, other]) => one !== other),
    pairOf(far.map((ms) => new Date(ms).toISOString().slice(0, 10))),
  );
  const property = fc.asyncProperty(pairs, async ([before, after]) => {
    expect(
      (
        await replayed(
          desk(() => before),
          desk(() => after),
        )
      ).status,
    ).toBe('errored');
  });
  await fc.assert(property, { seed: 18, numRuns: 30 });
});

test.each([
  ['refund-40-*', 'refund-4000-*'],
  ['pay_test_*', 'pay_live_*'],
  ['*-ann-bo', '*-bo-ann'],
])('only the random part of an id may change: %s, and not %s', async (before, after) => {
  const [recorded, now] = [before, after].map((form) => desk(() => form.replace('*', hex())));
  expect((await replayed(recorded!)).text).toBe('');
  expect((await replayed(recorded!, now)).status).toBe('errored');
});

test.each(['/n/my-note-*', '已创建*号'])('the model may take the id out of %s', async (form) => {
  const made = new Set<string>();
  const spec = {
    ...desk(() => form.replace('*', [...made.add(hex())].at(-1)!)),
    expect: { changes: 'any', calls: ['send'] },
  };
  const { text, runs } = await replayed(spec, spec, (value) => /[\da-f]{8}/.exec(value)![0]);
  const [given, sent] = runs[0]!.calls;
  expect([text, (given!.result as any).value]).toEqual(['', form.replace('*', (sent!.args as any).to)]);
});

test("an older record's UUID does not stand for a new one", async () => {
  const old = randomUUID();
  const [recorded, now] = [() => randomUUID(), () => old].map((value) => desk(value, { old }));
  expect((await replayed(recorded!, now)).status).toBe('errored');
});

test('a word that every recorded run had was not generated', async () => {
  const [recorded, now] = [() => 'approved', nanoid].map((value) => ({ ...desk(() => value()), runs: 2 }));
  expect((await replayed(recorded!, now)).outcomes).toBe('errored errored');
});

test('a choice among a few words is not generated', async () => {
  let turn = 0;
  const { status } = await replayed(
    desk(() => 'approved'),
    desk(() => ['declined', 'approved'][turn++ % 2]),
  );
  expect(status).toBe('errored');
});

test('a time in the seed that was edited is noticed', async () => {
  const at = (time: string) => desk(() => time, { due: time });
  expect((await replayed(at('2031-05-01T10:00:00Z'), at('2031-05-01T11:00:00Z'))).status).toBe('errored');
});

describe('a tool that uses a service on loopback', () => {
  const asking = (id: () => string) => {
    service.handler = () => ({ id: id() });
    return desk(
      async () => ((await (await fetch(`${service.url}/ids`, { method: 'POST', body: '{}' })).json()) as any).id,
    );
  };

  test('is never repeated, and its UUIDs replay', async () => {
    service.takeCount();
    expect([(await replayed(asking(randomUUID))).text, service.takeCount()]).toEqual(['', 2]);
  });

  test('may not give another UUID for one that it gave every run', async () => {
    let id = randomUUID();
    const spec = { ...asking(() => id), runs: 2 };
    await replayed(spec);
    id = randomUUID();
    expect((await play(spec, 'replay')).outcomes).toBe('errored errored');
  });

  test.each([
    ['passed', () => randomUUID()],
    [
      'failed',
      (
        (ids) => (who: number) =>
          ids[who]!
      )([randomUUID(), randomUUID()]),
    ],
  ])("has %s against a reference call, by whether each customer's UUID is new", async (status, idOf) => {
    service.handler = ({ who }: any) => ({ id: idOf(who) });
    const spec = desk(
      async ({ who }: any) =>
        ((await (await fetch(service.url, { method: 'POST', body: JSON.stringify({ who }) })).json()) as any).id,
    );
    const agent = ({ world }: any) => world.tools.look_up({ who: 1 });
    expect((await play({ ...spec, agent, expect: { endsLike: [{ name: 'look_up', args: { who: 0 } }] } })).status).toBe(
      status,
    );
  });

  /** The reference call asks the service about customer 0, and the agent about `who`. */
  function againstReference(
    answer: (who: number) => unknown,
    who: number,
    write = (id: any, _state: any): unknown => id,
    runs = 1,
  ) {
    service.handler = (body: any) => ({ id: answer(body.who) });
    const spec: any = desk(
      async (args) => {
        const response = await fetch(service.url, { method: 'POST', body: JSON.stringify(args) });
        return write(((await response.json()) as any).id, spec.world.current.state);
      },
      { records: {} },
    );
    const agent = ({ world }: any) => world.tools.look_up({ who });
    return play({ ...spec, agent, runs, expect: { endsLike: [{ name: 'look_up', args: { who: 0 } }] } });
  }

  test('may not give two runs the same UUID where the reference call got a new one', async () => {
    const known = randomUUID();
    const idOf = (who: number) => (who === 0 ? randomUUID() : known);
    expect((await againstReference(idOf, 0, undefined, 2)).text).toBe('');
    expect((await againstReference(idOf, 1, undefined, 2)).status).toBe('failed');
  });

  test('has fixed times compared, and not those that follow the clock', async () => {
    expect((await againstReference((who) => `2099-05-01T10:00:00.00${who + 1}Z`, 1)).status).toBe('failed');
    expect((await againstReference(() => new Date(Date.now() + 86_400_000).toISOString(), 1)).text).toBe('');
  });

  test("has the steady parts of a new record's key compared", async () => {
    const key = (who: number) => `refund-${40 + who}-${hex()}`;
    const record = (id: string, state: any) => Boolean((state.records[id] = {}));
    expect((await againstReference(key, 0, record)).text).toBe('');
    expect((await againstReference(key, 1, record)).status).toBe('failed');
  });

  test('has its UUIDs compared if it refuses the reference calls a second time, and the failure says so', async () => {
    const ids = [randomUUID(), randomUUID()];
    const once = (id?: string) => id ?? Promise.reject(new Error('Done already.'));
    const { status, text } = await againstReference(() => ids.pop(), 1, once);
    expect([status, text]).toEqual(['failed', expect.stringMatching(/made again[^]*expect.changes[^]*Done already/)]);
  });

  test('has its phone numbers compared', async () => {
    let number = 2_025_550_123;
    expect((await replayed(asking(() => `${number++}`))).status).toBe('errored');
  });
});

describe('reference calls', () => {
  function ending(write: (isRun: boolean) => unknown) {
    let isRun = false;
    const spec = desk(() => write(isRun));
    const agent = ({ world }: any) => ((isRun = true), world.tools.look_up({}));
    return play({ ...spec, agent, expect: { endsLike: [{ name: 'look_up' }] } });
  }

  test('match a run with other short ids', async () => expect((await ending(() => nanoid())).text).toBe(''));

  test.each([
    ['refund-@-*', 40, 4000],
    ['@*', 'viewer', 'admin'],
  ])('do not match another choice of the agent inside %s', async (form, right, wrong) => {
    const spec = desk(({ to }) => form.replace('@', to).replace('*', hex()));
    const endsLike = [{ name: 'look_up', args: { to: right } }];
    const agent = ({ world, number }: any) => world.tools.look_up({ to: number === 1 ? right : wrong });
    expect((await play({ ...spec, agent, runs: 2, expect: { endsLike } })).outcomes).toBe('passed failed');
  });

  test('do not match a later time because the agent read it again later', async () => {
    const world = defineWorld({
      stores: { db: sqliteStore({ setup: 'create table unused (id integer primary key)' }) },
      state: { due: '' },
      tools: (own) => ({
        snooze: own({ run: ({ ms }: any, { state }) => (state.due = new Date(Date.now() + ms).toISOString()) }),
        read: own({ readOnly: true, run: (_, { state }) => state.due }),
      }),
    });
    async function agent({ world: { tools }, number }: any) {
      await tools.snooze({ ms: number === 1 ? 60_000 : 61_400 });
      await sleep(700);
      await tools.read({});
    }
    const endsLike = [{ name: 'snooze', args: { ms: 60_000 } }];
    expect((await play({ world, agent, runs: 2, expect: { endsLike } })).outcomes).toBe('passed failed');
  });

  test.each([
    ['UUID', [randomUUID(), randomUUID()]],
    ['number that reads as a time', [2_025_550_123_000, 2_025_550_123_001]],
  ])('do not match another fixed %s', async (_, values) => {
    expect((await ending((isRun) => values[Number(isRun)])).status).toBe('failed');
  });
});

test('a tool that writes after it has answered does so in an open world, wherever it is called', async () => {
  const db = sqliteStore({ setup: 'create table notes (id text primary key)' });
  const errors: unknown[] = [];
  function write() {
    try {
      db.client.prepare('insert into notes values (?)').run('late');
    } catch (error) {
      errors.push(error);
    }
  }
  const run = () => (db.client.prepare('insert into notes values (?)').run(hex()), void setImmediate(write));
  const world = defineWorld({ stores: { db }, tools: (own) => ({ note: own({ run }) }) });
  const { text } = await play({
    world,
    agent: (given: any) => given.world.tools.note({}),
    expect: { endsLike: [{ name: 'note' }] },
  });
  await new Promise(setImmediate);
  expect([text, errors]).toEqual(['', []]);
});

test('a time in seconds does not stand for one in milliseconds', async () => {
  const [recorded, now] = [1000, 1].map((unit) => desk(() => Math.floor(Date.now() / unit)));
  expect((await replayed(recorded!, now)).status).toBe('errored');
});

describe('a seed that draws its UUIDs', () => {
  /** Each call makes the seed anew, as a new process would. The carts differ only in whose they are. */
  function shop(table: 'users' | 'carts', whose: string) {
    const [ann, bob] = [randomUUID(), randomUUID()];
    const db = sqliteStore({
      setup: `create table users (id text primary key, name text, salt text, joined text default current_timestamp);
        create table carts (id text primary key, owner text);
        insert into users (id, name, salt) values ('${ann}', 'Ann', '${hex()}'), ('${bob}', 'Bob', '${hex()}');
        insert into carts values ('${randomUUID()}', '${ann}'), ('${randomUUID()}', '${bob}')`,
    });
    const query = `select ${table}.id from users join carts on owner = users.id where name = ?`;
    const run = () => db.client.prepare(query).get(whose);
    return {
      world: defineWorld({ stores: { db }, tools: (own) => ({ find: own({ run }) }) }),
      agent: openaiAgent({ model: 'm', client: newClient() }),
      expect: { changes: {} },
    };
  }

  test.each(['users', 'carts'] as const)("replays with the same row of %s, and not with another's", async (table) => {
    provider.handler = ({ messages }) => (messages.length === 1 ? asksFor('find') : says('Done.'));
    expect((await play(shop(table, 'Ann'), 'record')).text).toBe('');
    expect((await play(shop(table, 'Ann'), 'replay')).text).toBe('');
    expect((await play(shop(table, 'Bob'), 'replay')).text).toContain('In the result of find');
  });
});

test("a new record's id does not stand for another's, or for one of no record", async () => {
  const db = sqliteStore({
    setup: 'create table chats (id text primary key); create table notes (id text primary key, chat text, text text)',
  });
  function notes(given: (ids: Record<string, string>) => string) {
    function run() {
      const [chat, draft, note] = [randomUUID(), randomUUID(), randomUUID()];
      db.client.prepare('insert into chats values (?)').run(chat);
      db.client.prepare("insert into notes values (?, ?, 'draft'), (?, ?, 'final')").run(draft, chat, note, chat);
      return { id: given({ chat, draft, note }) };
    }
    return {
      world: defineWorld({ stores: { db }, tools: (own) => ({ add: own({ run }) }) }),
      agent: openaiAgent({ model: 'm', client: newClient() }),
      expect: { changes: 'any', calls: ['add'] },
    };
  }
  await play(
    notes(({ note }) => note!),
    'record',
  );
  const replay = async (name: string) =>
    (
      await play(
        notes((ids) => ids[name] ?? randomUUID()),
        'replay',
      )
    ).text;
  expect([await replay('note'), await replay('chat'), await replay('draft'), await replay('none')]).toEqual([
    '',
    expect.stringMatching(/which is of a record in db\/chats\..* a record in db\/notes/s),
    expect.stringContaining('another record in db/notes'),
    expect.stringContaining('which is of no record'),
  ]);
});
