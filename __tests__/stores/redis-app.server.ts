import { postgresStore } from '../../src/edge/stores/postgres/postgres-store';
import { redisStore } from '../../src/edge/stores/redis/redis-store';
import { acts, appWith, asking } from '../server/support';

const START = `const { Queue, Worker } = require('bullmq');
  const connection = (globalThis.redis = new (require('ioredis'))(process.env.APP_REDIS, { maxRetriesPerRequest: null }));
  const db = new (require('pg').Pool)({ connectionString: process.env.APP_DATABASE });
  await db.query('create table mails (id serial primary key, text text)');
  await redis.set('started', 'yes');
  globalThis.queue = new Queue('mail', { connection });
  new Worker('mail', async ({ data }) => {
    await new Promise((end) => setTimeout(end, 3000));
    await db.query('insert into mails (text) values ($1)', [data.text]);
  }, { connection })`;
const stores = {
  cache: redisStore({ setup: [['SET', 'visits', 1]], env: 'APP_REDIS' }),
  db: postgresStore({ env: 'APP_DATABASE', url: process.env.TEST_POSTGRES_URL }),
};
const world = appWith({ env: { START } }, { stores, ignore: ['cache.bull:*'] });

test("a server's keys are fresh in each run, and are blamed on their call", async () => {
  const script = acts(`return [await redis.incr('visits'), await redis.get('started')]`);
  const { text, runs } = await asking(world, 'return chat("Hi")', {
    script,
    runs: 3,
    expect: { changes: { cache: { updated: { visits: '2' } } } },
  });
  expect([text, runs.map(({ calls }) => [calls[0]?.result, calls[0]?.changes.length])]).toEqual([
    '',
    Array(3).fill([[2, 'yes'], 1]),
  ]);
});

test("a run lasts until the queue's worker has done its job", async () => {
  const spec = { runs: 3, expect: { changes: { db: { mails: { created: [{ id: 1, text: 'Hello' }] } } } } };
  expect((await asking(world, `await queue.add('send', { text: 'Hello' })`, spec)).text).toBe('');
});

test('a job that is delayed for seconds is waited for, and a later one raises a doubt', async () => {
  const add = (delay: number) => `await queue.add('send', { text: 'Hello' }, { delay: ${delay} })`;
  for (const delay of [10, 30, 60, 700]) expect((await asking(world, add(delay))).text).toContain('+ db/mails/1');
  expect((await asking(world, add(60_000), {}, 'live', { strict: true })).text).toContain(
    'left a delayed job in cache',
  );
  expect((await asking(world, add(60_000), { acknowledge: ['late-write'] }, 'live', { strict: true })).text).toBe('');
});

// Last, since an app keeps its database for the whole suite, and other files count the server's stores.
test('a crash fails its run', async () => {
  expect((await asking(world, 'process.exit(1)')).text).toContain('exited with 1');
});
