// The process that keeps a suite's apps running, with their databases, from one test file and worker to the next.
import { rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { messageOf } from '../../util/text/message-of';
import { isRunning } from '../../util/text/processes';
import { AppPool, type TestFile } from './app-pool';
import { keeperFile, openChannel, type Reply, type Request } from './channel';

const LOOK_MS = 50;
/** For dropping databases on a server. */
const STOP_MS = 4000;

const [folder = '', owner] = process.argv.slice(2);
const pool = new AppPool();

const server = createServer((socket) => {
  const file: TestFile = { send: openChannel<Reply, Request>(socket, (request) => void answer(file, request)) };
  socket.on('error', () => {}).on('close', () => pool.leave(file));
});

async function answer(file: TestFile, [number, target, id, method, args]: Request): Promise<void> {
  try {
    const owner = target === 'pool' ? pool.for(file) : target === 'app' ? pool.find(id) : pool.find(id).stores;
    const result: unknown = await Reflect.apply(Reflect.get(owner, method) as () => unknown, owner, args);
    file.send({ kind: 'reply', number, result });
  } catch (error) {
    file.send({ kind: 'reply', number, error: { ...(error as object), message: messageOf(error) } });
  }
}

function stop(): void {
  clearInterval(looking);
  server.close();
  setTimeout(() => process.exit(), STOP_MS);
  void pool.stop().finally(() => process.exit());
}

const looking = setInterval(() => (isRunning(Number(owner)) ? pool.hand() : stop()), LOOK_MS);
process.once('SIGTERM', stop).on('exit', () => rmSync(keeperFile(folder, 'pid'), { force: true }));
writeFileSync(keeperFile(folder, 'pid'), `${process.pid}`);
server.listen(keeperFile(folder, 'socket'));
