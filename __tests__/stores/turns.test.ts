import { setImmediate } from 'node:timers/promises';
import { inTurn, isAddressShared, isOutOfTurn, shareAddress, takeTestTurn } from '../../src/core/world/turns';
import { ownFile } from './own-file';

ownFile();
let current: string | undefined;
let begun: string[];
beforeEach(() => void (begun = []));

/** Asks for a turn in that test, and gives what ends it. */
function ask(kind: 'run' | 'test', test: string | undefined, name: string) {
  current = test;
  let end!: () => void;
  const ended = new Promise<void>((resolve) => (end = resolve));
  const work = () => (begun.push(name), ended);
  void (kind === 'run' ? inTurn(work) : takeTestTurn().then((give) => work().then(give)));
  return end;
}
const begunSoon = () => setImmediate().then(() => begun.join(' '));

test('runs overlap until an address is shared', async () => {
  ask('run', 'a', 'one');
  ask('run', 'a', 'two');
  expect([await begunSoon(), isAddressShared()]).toEqual(['one two', false]);
  (await takeTestTurn())();
});

describe('with a shared address', () => {
  beforeEach(() => shareAddress(() => current));

  test.each([
    ['run', 'run', 'a', 'waits'],
    ['run', 'run', 'b', 'waits'],
    ['run', 'test', 'b', 'waits'],
    ['test', 'run', 'b', 'waits'],
    ['test', 'test', 'b', 'waits'],
    ['test', 'run', 'a', 'begins'],
    ['run', 'test', 'a', 'begins'],
    ['test', 'test', 'a', 'begins'],
    ['run', 'test', undefined, 'begins'],
  ] as const)('beside the turn of a %s in test a, that of a %s in test %s %s', async (first, second, test, what) => {
    const end = ask(first, 'a', 'one');
    await begunSoon();
    ask(second, test, 'two');
    expect(await begunSoon()).toBe(what === 'waits' ? 'one' : 'one two');
    end();
    expect(await begunSoon()).toBe('one two');
  });

  test('a run that throws ends its turn', async () => {
    await expect(inTurn(() => Promise.reject(new Error('No')))).rejects.toThrow('No');
    ask('run', 'a', 'next');
    expect(await begunSoon()).toBe('next');
  });

  test('what is done inside a turn waits for none, and holds none', async () => {
    current = 'a';
    await inTurn(() => inTurn(takeTestTurn));
    ask('run', 'b', 'next');
    expect(await begunSoon()).toBe('next');
  });

  test('only what is left over from a turn is out of turn', async () => {
    const { during, after } = await inTurn(async () => ({
      during: isOutOfTurn(),
      after: setImmediate().then(isOutOfTurn),
    }));
    expect([isOutOfTurn(), during, await after]).toEqual([false, false, true]);
  });
});
