import { defineWorld, openaiAgent, scenario } from 'agent-scenarios';
import OpenAI from 'openai';
import { engines } from './support/databases';
import { median, medians, time } from './support/measure';
import { startModel } from './support/model-server';
import { againstReseeding, RETURNED, SCHEMA, seedOf, worldOf, WRITE } from './support/orders';
import { reportCost, reportSpeedUp } from './support/report';

describe.each(engines)('$name', (engine) => {
  const worldOn = (rows: number) => worldOf(engine.store(SCHEMA + seedOf(rows)));
  const worlds = { 1000: worldOn(1000), 100_000: worldOn(100_000) };

  test('a fresh run', async () => {
    const ms = await againstReseeding(engine, worlds[100_000]);
    reportSpeedUp(
      { work: `${engine.name}: a whole run of 4 calls, 100,000 rows`, ...ms },
      engine.isEmbedded ? 20 : undefined,
    );
  });

  test('single inserts', async () => {
    const inserting = (count: number) => async () => {
      const world = await worlds[1000].create();
      const ms = await time(async () => {
        for (let id = 0; id < count; id++)
          await world.tools.sql({ text: `insert into returns values (${id}, 7, 'damaged')` });
      });
      expect(world.changes).toHaveLength(count);
      return ms;
    };
    const ms = await medians({ baseline: inserting(100), ours: inserting(1000) }, { rounds: 5 });
    reportCost({ work: `${engine.name}: 1,000 calls that each insert a row`, against: '100 calls', ...ms }, 13);
  });

  test('one write', async () => {
    const writing = (rows: keyof typeof worlds) => async () => {
      const world = await worlds[rows].create();
      const ms = await time(() => world.tools.sql({ text: WRITE }));
      expect(world).toHaveChangedOnly({ db: RETURNED });
      return ms;
    };
    const ms = await medians(
      { baseline: writing(1000), ours: writing(100_000) },
      { rounds: engine.isEmbedded ? 101 : 11 },
    );
    reportCost({ work: `${engine.name}: one call that writes one row of 100,000`, against: '1,000 rows', ...ms }, 2);
  });

  describe('12 overlapping runs', () => {
    const ROUNDS = 5;
    const orders = Object.fromEntries(Array.from({ length: 1000 }, (_, at) => [at + 1, { status: 'paid' }]));
    const faked = defineWorld({
      state: { db: { orders } },
      tools: (tool) => ({ sql: tool({ run: (_, { state }) => void (state.db.orders[7]!.status = 'returned') }) }),
    });
    const taken = { baseline: [] as number[], ours: [] as number[] };
    let model: Awaited<ReturnType<typeof startModel>>;
    let agent: ReturnType<typeof openaiAgent>;
    beforeAll(async () => {
      model = await startModel(
        ({ messages }) =>
          messages.length > 1 ? { say: 'Done.' } : { calls: [{ name: 'sql', args: { text: WRITE } }] },
        200,
      );
      agent = openaiAgent({
        model: 'loopback',
        client: new OpenAI({ baseURL: model.env.OPENAI_BASE_URL, apiKey: model.env.OPENAI_API_KEY }),
      });
    });

    // The first round warms up.
    for (let round = 0; round <= ROUNDS; round++) {
      for (const side of round % 2 === 0 ? (['baseline', 'ours'] as const) : (['ours', 'baseline'] as const)) {
        describe(`${side} ${round}`, () => {
          let started = 0;
          beforeEach(() => void (started = performance.now()));
          afterEach(() => void (round > 0 && taken[side].push(performance.now() - started)));
          const world = (side === 'ours' ? worlds[1000] : faked) as typeof faked;
          scenario('returns', {
            world,
            runs: 12,
            request: 'Return 7',
            agent: (run) => agent(run),
            expect: { changes: { db: RETURNED } },
          });
        });
      }
    }

    afterAll(() => {
      model.close();
      const ms = { baseline: median(taken.baseline), ours: median(taken.ours) };
      reportCost(
        { work: `${engine.name}: 12 overlapping runs, 200 ms model`, against: 'The same with fakes', ...ms },
        1.5,
      );
    });
  });
});
