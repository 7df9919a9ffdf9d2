import { TimerWatch } from '../../src/edge/timer-watch';
import { WorldWatcher } from '../../src/hosts/suite/world-watcher';

test('a clean-up that fails is shown, and stops no other and fails no test', async () => {
  const fail = jest.fn();
  const watcher = new WorldWatcher(
    {
      file: { testPath: 'a.test.js' },
      timers: new TimerWatch(),
      currentTest() {},
      originOfCode: () => undefined,
      fail,
    },
    () => {},
  );
  const other = jest.fn();
  watcher.onFileEnd(() => Promise.reject(new Error('The database is in use')));
  watcher.onFileEnd(other);
  const write = jest.spyOn(process.stderr, 'write').mockReturnValue(true);
  await watcher.finishAll();
  const written = write.mock.calls.join();
  write.mockRestore();
  expect(written).toContain('A store could not clean up after a.test.js: The database is in use');
  expect([other.mock.calls.length, fail.mock.calls, watcher.end()]).toEqual([1, [], []]);
});
