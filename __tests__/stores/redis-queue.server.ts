import { Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { redisStore } from '../../src/edge/stores';
import { redisWorld } from './redis';

const cache = redisStore({
  env(url) {
    const { hostname, port } = new URL(url);
    return { TEST_REDIS_HOST: hostname, TEST_REDIS_PORT: port };
  },
});
const connection = { host: process.env.TEST_REDIS_HOST!, port: Number(process.env.TEST_REDIS_PORT) };
const redis = new Redis(connection);
const [mail, later] = [new Queue('mail', { connection }), new Queue('later', { connection })];
const worker = new Worker('mail', ({ data }) => redis.rpush('sent', data.to), { connection, stalledInterval: 50 });
const BOOKS = ['id', 'meta', 'events', 'marker', 'wait', 'active', 'completed', 'stalled*'];

beforeAll(() => Promise.all([mail, later, worker].map((each) => each.waitUntilReady())));
afterAll(() => Promise.all([worker.close(), mail.close(), later.close(), redis.quit()]));

describe('a job that a tool adds', () => {
  const { acting } = redisWorld(cache, { ignore: BOOKS.map((name) => `cache.bull:*:${name}`) });
  const add = () => later.add('remind', { to: 'ann' });
  const changes = { cache: { created: { 'bull:later:1': { name: 'remind', data: '{"to":"ann"}' } } } };

  test('is a key, with the same id in each run', async () => {
    expect((await acting(add, { runs: 3, expect: { changes } })).text).toBe('');
  });

  test('fails the run if it is added twice', async () => {
    const { text } = await acting(() => add().then(add), { expect: { changes } });
    expect(text).toContain('+ cache/bull:later:2');
  });
});

describe("a worker's write", () => {
  const { acting } = redisWorld(cache, { ignore: ['cache.bull:*'] });
  const add = () => mail.add('send', { to: 'ann' });

  test('belongs to the call that added its job', async () => {
    const changes = { cache: { created: { sent: ['ann'] } } };
    const { text, runs } = await acting(add, { runs: 5, expect: { changes } });
    expect(text).toBe('');
    const calls = runs.map((run) => run.changes.find(({ path }) => path.includes('sent'))?.calls);
    expect(calls).toEqual(Array(5).fill([1]));
  });

  test('fails a run that expects no change', async () => {
    expect((await acting(add)).text).toContain('+ cache/sent  ["ann"]');
  });
});
