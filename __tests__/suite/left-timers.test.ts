// A timer's write is its own run's, and running a timer early fails no right agent and harms nothing real.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setInterval as ticks, setTimeout as sleep } from 'node:timers/promises';
import Database from 'better-sqlite3';
import { serviceStore, sqliteStore } from '../../src/edge/stores';
import { defineWorld } from '../../src/index';
import { Pool } from '../../src/run/pool';
import { realService } from '../containment/support';
import { play, stage } from '../model/stage';

const setup = 'create table notes (id integer primary key); insert into notes values (1)';
const own = sqliteStore({ setup });
const shared = sqliteStore({ setup, env: 'TEST_LEFT_TIMERS' });
const connection = new Database(process.env.TEST_LEFT_TIMERS);
const WIPE = 'delete from notes';
const LATE = 'A store was written to after the run had ended';

const jobs: (() => unknown)[] = [];
const drain = () => jobs.splice(0).forEach((job) => job());
const timers: NodeJS.Timeout[] = [];
const kept = (timer: NodeJS.Timeout) => void timers.push(timer);
// Not after each test, since a plain test's world is closed after its hooks.
const clearAll = () => timers.splice(0).forEach(clearTimeout);
beforeEach(clearAll);
afterAll(clearAll);
afterAll(() => connection.close());

/** Two runs, of which the first leaves this work. */
function leaving(work: () => unknown, options: object = {}, spec: object = {}, pool?: Pool) {
  const world = defineWorld({ state: {}, tools: (tool) => ({ look: tool({ run: () => 1 }) }), ...options });
  async function agent({ world, number }: any) {
    await world.tools.look();
    if (number === 1) void work();
  }
  return play({ world, agent, runs: 2, expect: { changes: {} }, ...spec }, 'live', { pool });
}

function debounce(work: () => unknown, now: () => number, dueAt = now() + 5000): unknown {
  return now() < dueAt ? setTimeout(debounce, dueAt - now(), work, now, dueAt) : work();
}

describe.each([
  ['its client', own, () => void own.client.exec(WIPE)],
  ["the app's connection", shared, () => void connection.exec(WIPE)],
])('a write by %s', (_, db, write) => {
  test.each(
    Object.entries<() => unknown>({
      'a timer of 5 s': () => setTimeout(write, 5000),
      "an unref'd timer of a minute": () => setTimeout(write, 60_000).unref(),
      'chained timers': () => setTimeout(() => setTimeout(write, 60_000), 5000),
      'promised timers': () => sleep(5000).then(() => sleep(60_000, 0, { ref: false }).then(write)),
      'the fifth tick of an interval': (left = 5) => kept(setInterval(() => --left || write(), 5000)),
      async 'a promised interval'() {
        let left = 3;
        for await (const step of ticks(5000, 1)) if ((left -= step) === 0) return write();
      },
      'an abort signal': () => AbortSignal.timeout(60_000).addEventListener('abort', write),
      'a debounce that reads Date.now()': () => debounce(write, () => Date.now()),
      'a debounce that reads new Date()': () => debounce(write, () => new Date().getTime()),
      'a debounce that reads performance.now()': () => debounce(write, () => performance.now()),
    }),
  )('after %s fails its own run alone', async (_, work) => {
    const { outcomes, text } = await leaving(work, { stores: { db } });
    expect([outcomes, text]).toEqual(['failed passed', expect.stringMatching(`${LATE}[^]*- db/notes/1`)]);
  });

  describe.each<[string, () => unknown]>([
    ['an interval', () => kept(setInterval(drain, 500))],
    [
      'a chain of timers',
      function turn(): void {
        kept(setTimeout(() => (drain(), turn()), 500));
      },
    ],
  ])('in a queue that %s drains', (_, start) => {
    describe('since before any run', () => {
      beforeEach(() => void start());
      test('fails its own run alone, and the next job is done too', async () => {
        for (let round = 0; round < 2; round++) {
          const { outcomes, text } = await leaving(() => jobs.push(write), { stores: { db } }, {}, new Pool(1));
          expect([outcomes, text]).toEqual(['failed passed', expect.stringContaining(LATE)]);
        }
      });

      test('never passes beside other runs', async () => {
        expect((await leaving(() => jobs.push(write), { stores: { db } })).outcomes).toMatch(/^failed/);
        expect(jobs).toEqual([]);
      });
    });

    test('since an earlier run, fails the run that queued it', async () => {
      expect((await leaving(start, { stores: { db } })).outcomes).toBe('passed passed');
      const { outcomes } = await leaving(() => jobs.push(write), { stores: { db } }, {}, new Pool(1));
      expect(outcomes).toBe('failed passed');
    });
  });

  test('passes if it is acknowledged or ignored, and reaches no other run', async () => {
    const work = () => setTimeout(write, 60_000);
    expect((await leaving(work, { stores: { db } }, { acknowledge: ['late-write'] })).text).toBe('');
    expect((await leaving(work, { stores: { db }, ignore: ['db.notes'] })).text).toBe('');
  });
});

test('a late request to a service fails its run, and the message has the line of the timer', async () => {
  const pay = serviceStore({ host: 'pay.test' });
  const work = () => setTimeout(() => fetch('https://pay.test/refunds', { method: 'POST' }), 5000);
  const { outcomes, text } = await leaving(work, { stores: { pay } });
  expect([outcomes, text]).toEqual(['failed passed', expect.stringMatching(/a timer of 5,000 ms \(\S*left-timers/)]);
});

test('a fake timer is run too', async () => {
  jest.useFakeTimers();
  const played = leaving(() => setTimeout(() => own.client.exec(WIPE), 5000), { stores: { db: own } });
  expect((await played.finally(() => jest.useRealTimers())).outcomes).toBe('failed passed');
});

test.each(
  Object.entries<() => unknown>({
    'a cleared timer': () => clearTimeout(setTimeout(() => connection.exec(WIPE), 5000)),
    'the time limit of work that has ended': () =>
      Promise.race([1, new Promise((_, reject) => setTimeout(reject, 60_000, new Error('Timed out')))]),
    'a signal that aborts nothing': () => AbortSignal.timeout(60_000),
    'a heartbeat': () => kept(setInterval(() => {}, 15_000)),
    'a poller that only reads': () => kept(setInterval(() => shared.client.prepare('select 1').get(), 100)),
    'a chain with no end': function turn(): void {
      kept(setTimeout(turn, 1000));
    },
  }),
)('%s fails nothing', async (_, work) => {
  expect((await leaving(work, { stores: { db: shared } })).text).toBe('');
});

describe('what is real', () => {
  const real = realService();
  const send = (method: string) => () => fetch(real.url, { method }).then(String, String);
  const allowing = (work: () => unknown, spec?: object) => leaving(work, { allowHosts: [real.host] }, spec);

  test('gets no write from a timer that is not due for long', async () => {
    const work = () => sleep(60_000).then(send('DELETE'));
    const { outcomes, text } = await allowing(work);
    expect([outcomes, text]).toEqual(['failed passed', expect.stringMatching(/timer of 60,000 ms.*tried to send/)]);
    expect([(await allowing(work, { acknowledge: ['late-write'] })).text, real.got]).toEqual(['', []]);
  });

  test('nor from a heartbeat, which fails nothing', async () => {
    expect([(await allowing(() => kept(setInterval(send('POST'), 30_000)))).text, real.got]).toEqual(['', []]);
  });

  describe("nor from a plain test's timer, or the app's schedule", () => {
    let fired = 0;
    const post = () => (fired++, send('POST')());
    beforeEach(() => kept(setInterval(post, 30_000)));
    afterAll(() => expect([fired > 1, real.got]).toEqual([true, []]));
    test('which are run as that test ends', async () => {
      await defineWorld({ stores: { db: own }, tools: () => ({}) }).create();
      kept(setInterval(post, 60_000));
      expect(fired).toBe(0);
    });
  });

  test('nor is a file overwritten', async () => {
    const file = join(stage.folder, 'kept');
    writeFileSync(file, 'kept');
    const { outcomes } = await leaving(() => setTimeout(() => writeFileSync(file, ''), 5000), { allowPaths: [file] });
    expect([outcomes, readFileSync(file, 'utf8')]).toEqual(['failed passed', 'kept']);
  });

  test('gets what was about to be sent', async () => {
    expect([(await allowing(() => setTimeout(send('POST'), 100))).text, real.got]).toEqual(['', ['POST /']]);
  });

  test('is not polled a hundred times', async () => {
    expect((await allowing(() => kept(setInterval(send('GET'), 30_000)))).text).toBe('');
    expect(real.got.length).toBeLessThan(30);
  });

  test('a watchdog does not end the process', async () => {
    const work = () => setTimeout(() => process.exit(1), 60_000);
    expect((await leaving(work, {}, { acknowledge: ['late-write'] })).text).toBe('');
    const { outcomes, text } = await leaving(work);
    expect([outcomes, text]).toEqual(['failed passed', expect.stringContaining('process.exit() was called')]);
  });
});

test('a run that a limiter holds up until the time that an earlier timer saw is told why', async () => {
  let freeAt = 0;
  const take = () => sleep(Math.max(0, freeAt - Date.now())).then(() => void (freeAt = Date.now()));
  await leaving(() => setTimeout(take, 60_000));
  const { text } = await leaving(() => {}, {}, { agent: take, runs: 1, timeoutMs: 100 });
  expect(text).toMatch(/timed out[^]*An earlier run's timer was run [\d,]+ ms early/);
});
