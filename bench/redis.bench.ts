import { defineWorld } from 'agent-scenarios';
import { redisStore } from 'agent-scenarios/stores';
import { Redis } from 'ioredis';
import { findRedis } from '../src/edge/stores/redis/start-redis';
import { median } from './support/measure';
import { duration, report } from './support/report';

function hasServer(): boolean {
  try {
    return findRedis() !== '';
  } catch {
    return false;
  }
}

const CASES = [10, 10_000].flatMap((keys) => [[keys, 'with'] as const, [keys, 'without'] as const]);

(hasServer() ? describe : describe.skip).each(CASES)('%i keys, %s env', (keys, way) => {
  const taken: number[] = [];
  let [cache, shared]: [ReturnType<typeof redisStore>?, Redis?] = [];
  let started = 0;
  beforeAll(() => {
    const setup = Array.from({ length: keys }, (_, at) => ['SET', `key:${at}`, at]);
    cache = redisStore({ setup, env: way === 'with' ? 'BENCH_REDIS_URL' : undefined });
    if (way === 'with') shared = new Redis(process.env.BENCH_REDIS_URL!);
  });
  // A world is closed after its test's body, and before the next test begins.
  beforeEach(() => {
    if (started > 0) taken.push(performance.now() - started);
    started = performance.now();
  });
  afterAll(() => {
    shared?.disconnect();
    report({ work: `Redis ${way} env: a run of 4 calls, ${keys} keys`, ours: duration(median(taken)) });
  });

  test.each(Array.from({ length: 22 }, (_, at) => at))('run %i', async () => {
    const world = await defineWorld({
      stores: { cache: cache! },
      tools: (tool) => ({
        read: tool({ run: () => redis.get('key:1') }),
        add: tool({ run: () => redis.incr('key:1') }),
      }),
    }).create();
    const redis: Redis = shared ?? new Redis(cache!.url);
    for (const name of ['read', 'read', 'add', 'read'] as const) await world.tools[name]();
    if (!shared) await redis.quit();
    expect(world).toHaveChangedOnly({ cache: { 'key:1': { becomes: '2' } } });
  });
});
