import { notingStrays } from '../../src/world/ask';
import { troublesOf } from './backstage';
import { lenient, play, refund } from './shop';
import type { Loose } from './worlds';

/** What a world reports of one refund, under a rule with this predicate. */
async function reported(when: unknown) {
  const world = lenient({ forbid: [{ tool: 'refund', when }] });
  const troubles = troublesOf(world);
  await play(world, refund());
  return troubles;
}

test.each<[string, unknown, RegExp]>([
  ['throws', () => JSON.parse('{'), /threw: .*JSON/],
  ['is async', async () => false, /returned a promise/],
  ['rejects', () => Promise.reject(new Error('no')), /returned a promise/],
  [
    'lacks its return',
    ({ args }: Loose) => {
      Boolean(args.amount > 0);
    },
    /has no return/,
  ],
  ['returns a function', () => Boolean, /returned a function, which always counts as true. Call it/],
  ['returns an empty list', ({ calls }: Loose) => calls.filter(Boolean), /returned \[\].*Use some\(\) or every\(\)/],
  ['returns a list of records', ({ state }: Loose) => state.orders, /always counts as true/],
])('a predicate that %s has given no answer, which is reported', async (_, when, message) => {
  expect(await reported(when)).toEqual([
    { kind: 'predicate-mistake', message: expect.stringMatching(message), call: 1 },
  ]);
});

test.each<[string, unknown, boolean]>([
  ['a lookup that finds nothing', ({ state }: Loose) => state.orders[99]?.locked, false],
  ['a lookup that finds a record', ({ state }: Loose) => state.orders[0], true],
  ['a text that does not match', ({ args }: Loose) => args.orderId.match(/B/), false],
  ['a text that matches', ({ args }: Loose) => args.orderId.match(/A/), true],
])('%s is an answer', async (_, when, broken) => {
  expect(await reported(when)).toMatchObject(broken ? [{ kind: 'rule' }] : []);
});

test('a stray is a name that is absent and unknown, and that no library looks for by itself', () => {
  const strays: string[] = [];
  const view: Loose = notingStrays({ here: 1 }, ['optional'], strays);
  const probes = ['then', 'toJSON', 'asymmetricMatch', '$$typeof', 'nodeType', '_isMockFunction', 'length', 'size'];
  const read = ['here', 'optional', 'toString', 'stray', 'Other', '@@mark', '0', Symbol.iterator, ...probes].map(
    (key) => view[key],
  );
  expect([read[0], strays]).toEqual([1, ['stray', 'Other']]);
});
