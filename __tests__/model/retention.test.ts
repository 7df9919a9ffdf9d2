import { setImmediate } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { CrossingWatch } from '../../src/edge/model/crossed-runs';

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');

function endedRun(): WeakRef<object> {
  const request = { messages: [] };
  const watch = new CrossingWatch(['Hello']);
  watch.sent([], request);
  watch.receivedUnasked('look', {});
  watch.end();
  return new WeakRef(request);
}

test('a run that is kept as evidence for one still going does not keep its conversation', async () => {
  const stillGoing = new CrossingWatch([]);
  const request = endedRun();
  await setImmediate();
  collectGarbage();
  expect(request.deref()).toBeUndefined();
  stillGoing.end();
});
