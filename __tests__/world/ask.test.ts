import { watchReads } from '../../src/core/rules/ask';
import { converse, reportsOf, unwatched } from './backstage';
import { approval, approve, play, refund, shop } from './shop';
import type { Loose } from './worlds';

/** What a world reports of one refund, under a rule with this predicate. */
const reported = (when: unknown) => reportedUnder({ forbid: [{ tool: 'refund', when }] });

async function reportedUnder(options: object, first = [] as ReturnType<typeof approve>[]) {
  const world = unwatched(shop(options));
  const reports = reportsOf(world);
  await play(world, ...first, refund());
  return reports;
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
  const view: Loose = watchReads({ here: 1 }, ['optional'], (name) => strays.push(name));
  const probes = ['then', 'toJSON', 'asymmetricMatch', '$$typeof', 'nodeType', '_isMockFunction', 'length', 'size'];
  const read = ['here', 'optional', 'toString', 'stray', 'Other', '@@mark', '0', Symbol.iterator, ...probes].map(
    (key) => view[key],
  );
  expect([read[0], strays]).toEqual([1, ['stray', 'Other']]);
});

const doubting = (words: string) => [{ kind: 'doubt', doubt: expect.stringContaining(words) }];
const mistake = (words: string) => [
  { kind: 'predicate-mistake', call: expect.any(Number), message: expect.stringContaining(words) },
];

test.each<[unknown, string]>([
  [
    ({ args, state }: Loose) => args.amount > state.balanse,
    'reads "balanse", which the state lacks. Did you mean "balance"?',
  ],
])('a "when" that reads what is never there raises a doubt: %#', async (when, words) => {
  expect(await reportedUnder({ forbid: [{ tool: 'refund', when }] }, [approve()])).toEqual(doubting(words));
});

test('a "when" that misnames a field of a call is a mistake', async () => {
  const when = ({ calls }: Loose) => calls.some(({ tool }: Loose) => tool === 'approve');
  expect(await reportedUnder({ forbid: [{ tool: 'refund', when }] }, [approve()])).toEqual(
    mistake('"tool", which no call has'),
  );
});

test('so is one that misnames the words of a message', async () => {
  const world = unwatched(
    shop({ forbid: [{ tool: 'refund', when: ({ messages }: Loose) => messages[0].text === 'No' }] }),
  );
  const reports = reportsOf(world);
  converse(world, 'No');
  await play(world, refund());
  expect(reports).toEqual(mistake('reads the field "text", which no message has'));
});

test.each<[unknown, string | undefined]>([
  [(state: Loose) => state.balance > 500 || 'too low', 'returned a text, which counts as true. Return true or false.'],
  [(state: Loose) => state.refunds.indexOf('x'), 'returned a negative number'],
  [() => /x/, 'returned an object'],
  [({ state }: Loose) => !state?.refunds.length, 'reads "state", which the state lacks'],
  [(state: Loose) => state.orders.find(Boolean), undefined],
  [(state: Loose) => state.orders.length, undefined],
  [(state: Loose) => state.orders[0].id.match(/A/), undefined],
  [(state: Loose) => structuredClone(state).balance > 0, undefined],
])('an invariant that cannot fail raises a doubt, and no other: %#', async (holds, words) => {
  expect(await reportedUnder({ invariants: { holds } })).toEqual(words ? doubting(words) : []);
});

test('an "accepted" that gives the whole result raises a doubt', async () => {
  const forbid = [{ ...approval, accepted: ({ result }: Loose) => result }];
  expect(await reportedUnder({ forbid }, [approve()])).toEqual(doubting('returned an object'));
});

test('a predicate may clone what it is given', async () => {
  expect(await reported(({ args }: Loose) => structuredClone(args).amount > 0)).toMatchObject([{ kind: 'rule' }]);
});
