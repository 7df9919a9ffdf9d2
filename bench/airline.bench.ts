import { isDeepStrictEqual } from 'node:util';
import { diff } from 'deep-diff';
import type { Database } from '../examples/tau/airline/database';
import { airlineData, airlineTask, airlineWorld, plainTools, withAirlineData } from './support/airline';
import { cpuTime, medians } from './support/measure';
import { reportSpeedUp } from './support/report';

const WORK = 'Fresh world, 8 calls, assertion';

/** Each contender makes the same calls on a fresh state, and asserts that they changed just what they should. */
function contenders(start: Database) {
  const { reads, writes, updated } = airlineTask(start);
  const calls = [...reads, ...writes];
  const play = (state: Database) => {
    for (const { name, args } of calls) plainTools[name]!.run(args, { state });
    return state;
  };
  // What the baselines expect is made once, outside the timing.
  const end: Database = JSON.parse(JSON.stringify(start));
  for (const [id, fields] of Object.entries(updated)) Object.assign(end.reservations[id]!, fields);
  const differences = diff(start.reservations, end.reservations)?.length;

  return {
    // Node's comparison, which is faster than `toEqual`.
    json: () => expect(isDeepStrictEqual(play(JSON.parse(JSON.stringify(start))), end)).toBe(true),
    deepDiff: () => expect(diff(start, play(structuredClone(start)))).toHaveLength(differences!),
    ours(options?: { readOnly: boolean }) {
      const airline = airlineWorld(start, options);
      return async () => {
        const world = airline.create();
        for (const { name, args } of calls) await world.tools[name](args as never);
        expect(world).toHaveChangedOnly({ reservations: { updated } });
      };
    },
  };
}

withAirlineData(WORK, () => {
  test('on the airline data', async () => {
    const { json, deepDiff, ours } = contenders(airlineData());
    const [marked, unmarked] = [ours(), ours({ readOnly: false })];
    const ms = await medians(
      {
        json: () => cpuTime(json),
        deepDiff: () => cpuTime(deepDiff),
        ours: () => cpuTime(marked, 20),
        unmarked: () => cpuTime(unmarked, 10),
      },
      { rounds: 11, warmUps: 2 },
    );
    const row = { work: WORK, ours: ms.ours };
    reportSpeedUp({ ...row, against: 'JSON clone, deep equality', baseline: ms.json });
    reportSpeedUp({ ...row, against: 'structuredClone, deep-diff', baseline: ms.deepDiff }, 25);
    reportSpeedUp({ ...row, against: 'Ours with no `readOnly`', baseline: ms.unmarked });
  });

  test('one scan, with and without readOnly', async () => {
    const start = airlineData();
    const { route } = airlineTask(start);
    const scan = (readOnly: boolean) => {
      const airline = airlineWorld(start, { readOnly });
      return () => cpuTime(() => airline.create().tools.search_onestop_flight(route), 20);
    };
    const ms = await medians({ baseline: scan(false), ours: scan(true) }, { rounds: 11, warmUps: 2 });
    reportSpeedUp({ work: 'One `readOnly` search of 300 flights', against: 'Ours with no `readOnly`', ...ms }, 3);
  });

  test('on ten times the data', async () => {
    const { json, ours } = contenders(airlineData(10));
    const marked = ours();
    const ms = await medians({ baseline: () => cpuTime(json), ours: () => cpuTime(marked, 5) }, { rounds: 5 });
    reportSpeedUp({ work: `${WORK}, 10× the data`, against: 'JSON clone, deep equality', ...ms }, 25);
  });
});
