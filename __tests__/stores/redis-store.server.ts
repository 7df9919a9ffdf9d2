import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { buildSync } from 'esbuild';
import { Redis } from 'ioredis';
import { redisStore } from '../../src/edge/stores';
import { findRedis, startRedis } from '../../src/edge/stores/redis/start-redis';
import { audit, blocksOf } from '../audit/support';
import { Project } from '../support/project';
import { isListening, redisWorld } from './redis';
import { seedError, written } from './support';

async function using<T>(url: string, work: (redis: Redis) => Promise<T>): Promise<T> {
  const redis = new Redis(url, { retryStrategy: () => null }).on('error', () => {});
  return work(redis).finally(() => redis.disconnect());
}

describe('with no env', () => {
  const cache = redisStore({ setup: [['SET', 'stock', 5]] });
  const { acting } = redisWorld(cache, { allowCommands: ['kill'] });

  test('runs overlap, each on a server of its own, which ends with it', async () => {
    const urls = new Set<string>();
    const work = () =>
      using(cache.url, async (redis) => {
        urls.add(cache.url);
        await redis.decr('stock');
        while (urls.size < 3) await sleep(5);
      });
    const { text } = await acting(work, { runs: 3, expect: { changes: { cache: { stock: { becomes: '4' } } } } });
    expect(text).toBe('');
    expect(await Promise.all([...urls].map(isListening))).toEqual([false, false, false]);
  });

  test('the url cannot be read outside a run', () => {
    expect(() => cache.url).toThrow('The url of redisStore() was used outside a run');
  });

  test('a server that dies fails its run', async () => {
    async function kill(redis: Redis) {
      process.kill(Number(/process_id:(\d+)/.exec(await redis.info())![1]), 'SIGKILL');
      await once(redis, 'end');
    }
    expect((await acting(() => using(cache.url, kill))).text).toContain('The store "cache" could not be read');
  });

  test('a command of setup that fails is named', async () => {
    const setup = [
      ['SET', 'a', 'b'],
      ['INCR', 'a'],
    ];
    expect(await seedError(redisStore({ setup }))).toContain('Command 2 of "setup", INCR, failed: ERR value is not');
  });
});

describe('the server', () => {
  test('needs its password, and denies what reaches outside it', async () => {
    const [{ url, stop }, target] = await Promise.all([startRedis(), startRedis({ hasPassword: false })]);
    const { port } = new URL(target.url);
    await expect(using(url.replace(/default:\w+@/, ''), (redis) => redis.get('a'))).rejects.toThrow(/NOAUTH|closed/);
    const denied = [
      ['MIGRATE', '127.0.0.1', port, 'a', 0, 100],
      ['REPLICAOF', '127.0.0.1', port],
      ['CONFIG', 'SET', 'maxmemory', 0],
      ['ACL', 'SETUSER', 'other'],
      ['MODULE', 'LIST'],
      ['SAVE'],
      ['SHUTDOWN', 'NOSAVE'],
    ] as const;
    await using(url, async (redis) => {
      for (const [name, ...words] of denied) await expect(redis.call(name, ...words)).rejects.toThrow('NOPERM');
      const inScript = redis.eval(`return redis.call('migrate', '127.0.0.1', ${port}, 'a', 0, 100)`, 0);
      await expect(inScript).rejects.toThrow(/can't run|permissions|not allowed/);
      expect(await redis.config('GET', 'bind')).toEqual(['bind', '127.0.0.1']);
    });
    await Promise.all([stop(), target.stop()]);
    expect(await isListening(url)).toBe(false);
  });

  const programOf = (script: string) => {
    const program = written({ server: `#!/bin/sh\n${script}` });
    chmodSync(program, 0o755);
    return program;
  };

  test('takes another port if its own was taken meanwhile', async () => {
    const squatter = createServer().listen(0, '127.0.0.1');
    await once(squatter, 'listening');
    const { port } = squatter.address() as AddressInfo;
    const program = programOf(`mkdir "$0.tried" && exec '${findRedis()}' - --port ${port}\nexec '${findRedis()}' -`);
    const { url, stop } = await startRedis({ program });
    expect(await using(url, (redis) => redis.ping())).toBe('PONG');
    squatter.close();
    await stop();
  });

  test('that ends as it starts is quoted, without its password', async () => {
    await expect(startRedis({ program: programOf('cat') })).rejects.toThrow(/ended as it started[^]*>\[redacted\] /);
  });

  test('does not outlive a starter that is killed', async () => {
    const entryPoints = [join(__dirname, '../../src/edge/stores/redis/start-redis.ts')];
    const { text } = buildSync({ entryPoints, bundle: true, platform: 'node', write: false }).outputFiles[0]!;
    const starter = spawn(process.execPath, [
      written({ 'start.js': `${text}\nstartRedis().then(({ url }) => console.log(url))` }),
    ]);
    const url = String(await once(starter.stdout, 'data')).trim();
    expect(await isListening(url)).toBe(true);
    starter.kill('SIGKILL');
    for (let tries = 0; tries < 250 && (await isListening(url)); tries++) await sleep(20);
    expect(await isListening(url)).toBe(false);
  });
});

describe('in a project', () => {
  const HEAD = `const cache = require('agent-scenarios/stores').redisStore({ env: 'REDIS_URL', setup: [['SET', 'stock', 5]] });
    const { defineWorld, scenario } = require('agent-scenarios');
    const redis = new (require('ioredis').Redis)(process.env.REDIS_URL);
    afterAll(() => redis.quit());
    const world = defineWorld({ stores: { cache }, ignore: ['cache.seen:*'], tools: (tool) => ({ sell: tool({ run: () => redis.decr('stock') }) }) });
    const selling = scenario.with({ world, runs: 1, request: 'Sell', agent: ({ world }) => world.tools.sell().then(() => 'Sold.') });
    selling('exact', { expect: { changes: { cache: { stock: { becomes: '4' } } } } });`;

  test('a write outside any run fails the file, unless it is ignored', async () => {
    const project = new Project({
      'a.test.js': `${HEAD} test('writes', () => redis.mset('seen:1', 1, 'stray', 1));
        const own = require('agent-scenarios/stores').redisStore();
        let kept;
        afterAll(() => kept.quit());
        scenario('keeps the client of its first run', {
          world: defineWorld({ stores: { own }, tools: () => ({}) }),
          runs: 1, request: 'Look', idleOk: true, expect: { changes: {} },
          agent: () => (kept = new (require('ioredis').Redis)(own.url)).ping(),
        });
        test('uses it', () => kept.set('old', 1));`,
    });
    const { code, output } = await project.jest();
    expect(output).toContain('The address of redisStore() was written to outside any run, in stray, and');
    expect(output).toContain('outside any run, in old, and');
    expect(output).toContain('2/2 scenarios passed');
    expect(code).toBe(1);
  });

  test('audit tells a strong scenario from a weak one', async () => {
    const loose = `selling('loose', { expect: { changes: { cache: { stock: { becomes: expect.any(String) } } } } });`;
    const project = new Project({ 'a.test.js': HEAD + loose, 'jest.config.json': '{ "preset": "agent-scenarios" }' });
    await project.jest([]);
    const finished = await audit(project, []);
    expect(blocksOf(finished)).toMatchObject({ exact: { verdict: 'strong' }, loose: { verdict: 'WEAK' } });
  });
});
