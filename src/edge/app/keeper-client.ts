import { once } from 'node:events';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import { unguarded } from '../../core/world/guard';
import { asStore } from '../../core/state/store';
import { disk } from '../../util/disk';
import { outsideAllRuns } from '../../util/scope/context';
import { PACKAGE_ROOT } from '../../util/text/package-root';
import { runnerProcessId } from '../../util/text/processes';
import { realElapsed } from '../../util/text/real-now';
import { sleep } from '../../util/text/real-timers';
import { UsageError } from '../../util/text/usage-error';
import type { DatabaseEvent } from '../stores/postgres/proxy-thread';
import { keeperFile, openChannel, type Remote, type Reply, type Request } from './channel';

const START_MS = 30_000;

/** A test file's connection to the keeper of its suite. The first to need a keeper starts it. */
export class KeeperClient {
  /** By database. */
  readonly listeners = new Map<string, (event: DatabaseEvent) => void>();
  private readonly connected = outsideAllRuns(() => Promise.resolve().then(() => this.connect()));
  private readonly waiting = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
  private sent = 0;

  constructor(private readonly folder: string) {}

  remote<Target>(target: Request[1], app = ''): Remote<Target> {
    const call = async (method: string, args: unknown[]) => {
      const { socket, send } = await this.connected;
      if (socket.destroyed) throw this.lost();
      socket.ref();
      unguarded(() => send([++this.sent, target, app, method, args]));
      return new Promise((resolve, reject) => this.waiting.set(this.sent, { resolve, reject }));
    };
    const get = (_: object, method: string) =>
      method === 'then' ? undefined : (...args: unknown[]) => call(method, args);
    return new Proxy({}, { get }) as Remote<Target>;
  }

  async close(): Promise<void> {
    (await this.connected.catch(() => undefined))?.socket.destroy();
  }

  private async connect() {
    if (process.platform === 'win32')
      throw new UsageError('A world with a "server" needs Linux or macOS. On Windows, use WSL.');
    this.startKeeper();
    const { connect } = process.getBuiltinModule('node:net');
    for (const deadline = realElapsed() + START_MS; realElapsed() < deadline; await sleep(10)) {
      const socket: Socket = asStore(() => connect(keeperFile(this.folder, 'socket')));
      if (!(await once(socket, 'connect').catch(() => false))) continue;
      socket.on('close', () => this.waiting.forEach(({ reject }) => reject(this.lost())));
      return { socket, send: openChannel<Request, Reply>(socket, (reply) => this.hear(reply, socket)) };
    }
    throw this.lost();
  }

  private startKeeper(): void {
    const { folder } = this;
    let log: number;
    try {
      log = disk.openSync(keeperFile(folder, 'log'), 'wx');
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'EEXIST') return;
      throw error;
    }
    const ownerFile = keeperFile(folder, 'owner');
    const owner = disk.existsSync(ownerFile) ? disk.readFileSync(ownerFile, 'utf8') : `${runnerProcessId()}`;
    const { spawn } = process.getBuiltinModule('node:child_process');
    const options = { detached: true, env: { ...process.env, NODE_OPTIONS: '' } };
    spawn(process.execPath, [join(PACKAGE_ROOT, 'dist', 'edge', 'keeper.js'), folder, owner], {
      ...options,
      stdio: ['ignore', log, log],
    }).unref();
    disk.closeSync(log);
  }

  private hear(reply: Reply, socket: Socket): void {
    if (reply.kind !== 'reply') return this.listeners.get(reply.database)?.(reply);
    const caller = this.waiting.get(reply.number);
    this.waiting.delete(reply.number);
    if (this.waiting.size === 0) socket.unref();
    if (reply.error) caller?.reject(Object.assign(new Error(), reply.error));
    else caller?.resolve(reply.result);
  }

  private lost(): Error {
    const log = keeperFile(this.folder, 'log');
    const words = disk.existsSync(log) ? disk.readFileSync(log, 'utf8').slice(-2000) : '';
    return new Error(`The process that keeps the app running has ended. ${words}`.trim());
  }
}
