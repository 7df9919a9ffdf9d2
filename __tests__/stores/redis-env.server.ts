import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { Redis } from 'ioredis';
import { createClient } from 'redis';
import { redisStore } from '../../src/edge/stores';
import { redisWorld } from './redis';

const cache = redisStore({
  env: 'TEST_REDIS_URL',
  setup: [
    ['SET', 'stock', 5],
    ['HSET', 'cart', 'mug', 1],
    ['SADD', 'tags', 'b', 'a'],
    ['SET', 'session', 'ann', 'EX', 3600],
    ['XGROUP', 'CREATE', 'feed', 'readers', '$', 'MKSTREAM'],
  ],
});
const url = process.env.TEST_REDIS_URL!;
const [io, other] = [new Redis(url), new Redis(url)];
const node = createClient({ url });
const { definition, changesBy, acting } = redisWorld(cache);
const START = { stock: '5', cart: { mug: '1' }, tags: ['a', 'b'], session: 'ann', feed: [], loaded: 'yes' };
const SOLD = { cache: { stock: { becomes: '4' } } };
const DECREASE = `return redis.call('decr', 'stock')`;
let script = '';

beforeAll(async () => {
  await node.connect();
  await io.set('loaded', 'yes');
  script = (await io.script('LOAD', DECREASE)) as string;
});
afterAll(() => [io.disconnect(), other.disconnect(), node.destroy()]);

test('the starting data is what setup made, and what the app wrote as it loaded', async () => {
  expect((await definition.create()).state.cache).toEqual(START);
});

const CHILD = `const redis = new (require('ioredis'))(process.env.TEST_REDIS_URL); redis.decr('stock').then(() => redis.quit())`;

test.each<[string, () => unknown]>([
  ['ioredis', () => io.decr('stock')],
  ['node-redis', () => node.decr('stock')],
  ['a transaction', () => node.multi().decrBy('stock', 2).incr('stock').exec()],
  ['a script that was loaded before any run', () => io.evalsha(script, 0)],
  ['a child that is waited for', () => execFileSync(process.execPath, ['-e', CHILD])],
  [
    'a chain that the tool does not await',
    () => void io.get('stock').then(() => io.ping().then(() => io.decr('stock'))),
  ],
])('%s reaches each run in turn', async (_, work) => {
  const { text, runs } = await acting(work, { runs: 2, expect: { changes: SOLD } });
  expect(text).toBe('');
  expect(runs.map(({ changes }) => changes[0]?.calls)).toEqual([[1], [1]]);
});

const BYTES = Buffer.from([0xff, 0]);

test.each<[string, () => unknown, unknown[]]>([
  ['a field', () => io.hset('cart', 'mug', 2), ['~ cache/cart/mug  "1" → "2"']],
  ['a list', () => io.rpush('l', 'b', 'a'), ['+ cache/l  ["b", "a"]']],
  [
    'a sorted set',
    () => io.zadd('z', 'inf', 'a', 1.5, 'b'),
    ['+ cache/z  [{ member: "b", score: 1.5 }, { member: "a", score: "inf" }]'],
  ],
  ['a stream', () => io.xadd('feed', '1-1', 'a', 'b'), ['+ cache/feed/1-1  { id: "1-1", fields: { a: "b" } }']],
  ['bytes', () => io.set(BYTES, BYTES), [expect.stringMatching(/^\+ cache.*\(hex\) ff00.* \{ sha256: "\w+/)]],
  ['RENAME', () => io.rename('stock', 'left'), ['- cache/stock  "5"', '+ cache/left  "5"']],
  ['MOVE', () => io.move('stock', 1), ['- cache/stock  "5"', expect.stringMatching(/^\+ cache.*\(db 1\) stock/)]],
  ['FLUSHALL', () => io.flushall(), Array(6).fill(expect.stringMatching(/^- /))],
  ['a write that is undone', () => io.incr('stock').then(() => io.decr('stock')), []],
])('%s shows, and is gone in the next run', async (_, work, changes) => {
  expect(await changesBy([work])).toEqual(changes);
  const next = await changesBy([async () => expect(await io.keys('*')).toHaveLength(6), () => io.set('stock', 5)]);
  expect(next).toEqual([]);
});

test('a key that takes another type and reads the same fails the run', async () => {
  const { text } = await acting(() => io.multi().del('tags').rpush('tags', 'a', 'b').exec());
  expect(text).toContain('cannot show: the type of tags');
});

describe('expiry', () => {
  const setup = [
    ['SET', 'session', 'ann', 'PX', 400],
    ['SET', 'stock', 5],
    ['HSET', 'cart', 'mug', 1],
  ];
  const { changesBy, acting } = redisWorld(redisStore({ env: 'TEST_EXPIRING_URL', setup }));
  const io = new Redis(process.env.TEST_EXPIRING_URL!, { lazyConnect: true });
  afterAll(() => io.disconnect());
  const outlive = () => sleep(420).then(() => io.multi().incr('stock').decr('stock').exec());

  test('is no change, and each run has the whole time to live', async () => {
    async function work() {
      expect(await io.get('session')).toBe('ann');
      await outlive();
    }
    expect((await acting(work, { runs: 2 })).text).toBe('');
  });

  test.each<[string, (() => unknown)[]]>([
    ['deleted before its time, and looked at after', [() => io.del('session').then(outlive)]],
    ['made to expire at once', [() => io.expire('session', -1)]],
    ['made to expire sooner', [() => io.pexpire('session', 1).then(() => sleep(5))]],
  ])('a key that is %s is deleted', async (_, calls) => {
    expect(await changesBy(calls)).toEqual(['- cache/session  "ann"']);
  });

  test('a key that was to stay, and is made to expire, is deleted', async () => {
    expect(await changesBy([() => io.pexpire('cart', 30), () => sleep(40).then(() => io.setnx('a', 1))])).toContain(
      '- cache/cart  { mug: "1" }',
    );
  });

  test('a time to live that a run gives is gone in the next', async () => {
    const work = async () => expect([await io.ttl('stock'), await io.expire('stock', 100)]).toEqual([-1, 1]);
    expect((await acting(work, { runs: 2 })).text).toBe('');
  });
});

test('a subscriber and a blocked reader last from run to run, and what they write belongs to the call', async () => {
  const subscriber = new Redis(url).on('message', () => void io.decr('stock'));
  await subscriber.subscribe('sold');
  expect((await acting(() => io.publish('sold', '1'), { runs: 2, expect: { changes: SOLD } })).text).toBe('');
  subscriber.disconnect();

  const read = () => other.brpop('jobs', 0).then(() => io.decr('stock'));
  const reading = read().then(read);
  expect((await acting(() => io.lpush('jobs', '1'), { runs: 2, expect: { changes: SOLD } })).text).toBe('');
  await reading;
});

test("a consumer group's position is reset too", async () => {
  async function work() {
    await io.xadd('feed', '1-1', 'a', 'b');
    expect(await io.xreadgroup('GROUP', 'readers', 'me', 'STREAMS', 'feed', '>')).toHaveLength(1);
  }
  const changes = { cache: { feed: { created: [{ fields: { a: 'b' } }] } } };
  expect((await acting(work, { runs: 2, expect: { changes } })).text).toBe('');
});

test('a write after the end fails its own run, and never reaches the next', async () => {
  const agent = ({ number }: any) => void (number === 1 && setTimeout(() => void io.decr('stock'), 100));
  const { text, outcomes } = await acting(() => {}, { agent, runs: 2 });
  expect(text).toContain('written to after the run had ended, in stock');
  expect(outcomes).toBe('failed passed');
});

test('each of two open worlds keeps its own keys', async () => {
  const sell = redisWorld(cache, { tools: (tool: any) => ({ sell: tool({ run: () => io.decr('stock') }) }) });
  const [one, two] = [await sell.definition.create(), await sell.definition.create({ cache: { stock: '50' } })];
  expect([await one.tools.sell(), await two.tools.sell(), await one.tools.sell()]).toEqual([4, 49, 3]);
  expect([one.state.cache.stock, two.state.cache]).toEqual(['3', { stock: '49' }]);
});

describe("a scenario's state", () => {
  test('sets keys of each kind, and an edited key keeps its type and its time to live', async () => {
    const added = { '(db 2) l': ['b', 'a'], z: [{ member: 'a', score: 2 }], x: [{ id: '1-1', fields: { a: 'b' } }] };
    const world = await definition.create(({ cache }: any) => {
      Object.assign(cache, added, { session: 'bob' });
      cache.tags.unshift('c');
      delete cache.stock;
    });
    expect(world.state.cache).toEqual({ ...START, ...added, session: 'bob', tags: ['a', 'b', 'c'], stock: undefined });
    expect(await Promise.all(['tags', 'z', 'x', 'stock'].map((key) => io.type(key)))).toEqual([
      'set',
      'zset',
      'stream',
      'none',
    ]);
    expect(await io.pttl('session')).toBeGreaterThan(0);
    expect(await io.eval(`redis.call('select', 2) return redis.call('lrange', 'l', 0, -1)`, 0)).toEqual(['b', 'a']);
  });

  test.each([
    [{ a: 1 }, '"a": Redis holds text, not 1'],
    [{ a: { sha256: 'ab', size: 2 } }, '"a": Redis holds text, not 2'],
    [{ a: [{ id: 'x', fields: { b: 'c' } }] }, '"a": ERR Invalid stream ID'],
    [{ '(db 16) a': 'b' }, 'No key has such a name'],
  ])('refuses %j', async (wanted, message) => {
    await expect(definition.create({ cache: wanted })).rejects.toThrow(message);
  });
});

test('a failure shows the key and its call, and no credential', async () => {
  const [token, password] = ['zq81Lk2mPw93xYt0', new URL(url).password];
  const { text, runs } = await acting(() =>
    Promise.all([io.hset('user', 'accessToken', token), io.set('at', url), io.set('user:1:password', 'Hx7pQ2mVr5')]),
  );
  expect(text).toMatch(/\+ cache\/user +\{ accessToken: "\[redacted\]" \}.*1/);
  for (const secret of [token, password, 'Hx7pQ2mVr5']) expect(text + JSON.stringify(runs)).not.toContain(secret);
});

test('random commands leave the state that plain commands read', async () => {
  const key = fc.constantFrom('a', 'b', 'stock', 'cart', 'tags', '__proto__', 'é.:/');
  const [word, db] = [fc.constantFrom('1', '2', 'x', ''), fc.constantFrom('0', '1')];
  const named = (...names: string[]) => fc.constantFrom(...names);
  const command = fc.oneof(
    fc.tuple(named('set', 'append', 'rpush', 'sadd', 'srem', 'hdel', 'zrem'), key, word),
    fc.tuple(named('hset', 'zadd'), key, word, word),
    fc.tuple(named('del', 'incr', 'lpop', 'zpopmin'), key),
    fc.tuple(named('rename', 'copy', 'rpoplpush'), key, key),
    fc.tuple(named('move'), key, db),
    fc.constantFrom(['select', '0'], ['select', '1'], ['swapdb', '0', '1'], ['flushdb']),
  );
  async function plainly(): Promise<object> {
    const entries = [];
    for (const number of [1, 0]) {
      await node.select(number);
      for (const name of await node.keys('*')) {
        const read: Record<string, () => Promise<unknown>> = {
          string: () => node.get(name),
          hash: async () => ({ ...(await node.hGetAll(name)) }),
          list: () => node.lRange(name, 0, -1),
          set: async () => (await node.sMembers(name)).sort(),
          zset: async () =>
            (await node.zRangeWithScores(name, 0, -1)).map(({ value, score }) => ({ member: value, score })),
        };
        entries.push([number ? `(db 1) ${name}` : name, await read[await node.type(name)]!()]);
      }
    }
    return entries.sort(byName);
  }
  const byName = ([one]: any[], [two]: any[]) => (one < two ? -1 : 1);
  const start = { stock: '5', cart: { mug: '1' }, tags: ['a', 'b'] };
  const property = fc.asyncProperty(fc.array(fc.array(command), { maxLength: 4 }), async (calls) => {
    let next: string[][] = [];
    const run = async () =>
      void (await io.pipeline([...next, ['select', '0']].map((words) => ['call', ...words])).exec());
    const world = redisWorld(cache, { tools: (tool: any) => ({ run: tool({ run }) }) }).definition;
    async function agent({ world }: any) {
      expect(await plainly()).toEqual(Object.entries(start).sort(byName));
      for (next of calls) {
        await world.tools.run();
        expect(Object.entries(world.state.cache).sort(byName)).toEqual(await plainly());
      }
    }
    expect((await acting(() => {}, { world, agent, state: { cache: start }, expect: { changes: 'any' } })).text).toBe(
      '',
    );
  });
  await fc.assert(property, { seed: 7, numRuns: Number(process.env.PROPERTY_RUNS ?? 25) });
});
