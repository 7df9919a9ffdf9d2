import { disk } from '../../util/disk';
import { sleepSync } from '../../util/text/real-timers';
import { keeperFile } from './channel';

const STOP_MS = 5000;

/** Has the apps of the suite in this folder run for as long as this process does. The result stops them, and waits for that. */
export function ownKeeper(folder: string): () => void {
  disk.writeFileSync(keeperFile(folder, 'owner'), `${process.pid}`);
  return () => {
    const file = keeperFile(folder, 'pid');
    try {
      process.kill(Number(disk.readFileSync(file, 'utf8')) || NaN);
    } catch {
      // No scenario had a server.
      return;
    }
    // With no turn of the event loop, since the process may be exiting.
    for (let waited = 0; waited < STOP_MS && disk.existsSync(file); waited += 5) sleepSync(5);
  };
}
