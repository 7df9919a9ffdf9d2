import { setImmediate } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { CrossingWatch } from '../../src/model/crossed-runs';

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');

function endedRun(): WeakRef<object> {
  const world = { turns: ['Hello'] };
  const watch = new CrossingWatch(() => world.turns);
  watch.receivedUnasked('look', {});
  watch.end();
  return new WeakRef(world);
}

test('a run that is kept as evidence for one still going does not keep its world', async () => {
  const stillGoing = new CrossingWatch(() => []);
  const world = endedRun();
  await setImmediate();
  collectGarbage();
  expect(world.deref()).toBeUndefined();
  stillGoing.end();
});
