import { setTimeout as sleep } from 'node:timers/promises';
import { openaiAgent, scenario } from 'agent-scenarios';
import { airlineData, airlineTask, airlineWorld, withAirlineData } from './support/airline';
import { liveBytes } from './support/measure';
import { report, size, verdict } from './support/report';

const WORK = 'Memory held by 1,000 finished runs';
const RUNS = 1000;
const LIMIT = 20e6;

withAirlineData(WORK, () => {
  const start = airlineData();
  const { reads, writes, updated } = airlineTask(start);
  const agent = openaiAgent({ model: 'scripted' });
  const airline = scenario.with({
    world: airlineWorld(start),
    request: 'Cancel one reservation, and rename the passengers of another.',
    script: [{ calls: reads }, { calls: writes }, { say: 'Both are done.' }],
  });
  const expected = { changes: { reservations: { updated } } };

  airline('load the SDK', { agent, expect: expected });

  let before = 0;
  let held = 0;
  let finished = 0;
  test('weigh the heap', () => void (before = liveBytes()));

  // A scenario lets go of its runs when it ends, so the heap is weighed at its fullest: as the last run ends.
  airline(WORK, {
    runs: RUNS,
    expect: expected,
    async agent(run) {
      const reply = await agent(run);
      if (++finished < RUNS) return reply;
      await sleep(100);
      held = liveBytes() - before;
      return reply;
    },
  });

  // A run may not write to the file of rows.
  afterAll(() => report({ work: WORK, ours: size(held), target: `≤ ${size(LIMIT)}`, result: verdict(held <= LIMIT) }));
});
