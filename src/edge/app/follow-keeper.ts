// In a Node process of an app: tells the keeper of timers, and does as it says.
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { isMainThread, threadId } from 'node:worker_threads';
import { intercept } from '../../util/intercept';
import { shiftDate } from '../../util/scope/other-clock';
import { realElapsed } from '../../util/text/real-now';
import { controlSocket, report } from '../child/link';
import { unchecked } from '../hooks/checkpoint';
import { TimerWatch, type Timer } from '../timer-watch';
import { BUILD_TOOLS } from './build';
import { SOON_MS, type AppTimer, type Order } from './control';

const MAX_ENDED = 1000;

export function followKeeper(folder: string): void {
  const timers = new Map<string, Timer>();
  let [made, skippedMs] = [0, 0];
  let restoreClock: (() => void) | undefined;
  const dueInMs = ({ setAt, delayMs }: Timer) => delayMs - ((realElapsed() - setAt) % delayMs);

  function list(): AppTimer[] {
    return [...timers].map(([id, timer]) => {
      const { delayMs, repeats, site } = timer;
      const isPending = timer.isPending();
      if (!isPending) timers.delete(id);
      return { id, delayMs, dueInMs: dueInMs(timer), repeats, isPending, site };
    });
  }

  intercept(performance, 'now', (now) => (now() as number) + skippedMs);
  if (isMainThread)
    process.on('exit', (code) => code !== 0 && unchecked(() => report(folder, { kind: 'failed', pid: process.pid })));
  new TimerWatch().listen((timer) => {
    const { isOfPackage, delayMs, repeats, site } = timer;
    if (isOfPackage && ((repeats && delayMs > SOON_MS) || BUILD_TOOLS.test(site.split(' < ')[0] ?? ''))) return;
    if (++made % MAX_ENDED === 0) list();
    timers.set(`${process.pid}.${threadId}.${made}`, timer);
  });
  const socket = connect(controlSocket(folder)).unref();
  // A process that has left its group would otherwise outlive the keeper.
  socket.on('error', () => {}).on('close', () => process.kill(process.pid, 'SIGKILL'));
  createInterface(socket)
    .on('error', () => {})
    .on('line', (line) => {
      const order = JSON.parse(line) as Order;
      const timer = order.do === 'fire' && timers.get(order.id);
      if (timer && timer.isPending()) timer.context.runInAsyncScope(() => timer.fire());
      if (order.do === 'list') unchecked(() => socket.write(`${JSON.stringify(list())}\n`));
      if (order.do !== 'shift clock') return;
      ({ skippedMs } = order);
      restoreClock?.();
      restoreClock = order.ms === 0 ? undefined : shiftDate(() => order.ms);
    });
}
