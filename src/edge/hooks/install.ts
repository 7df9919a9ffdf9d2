// Loaded once for each thread, by Node itself. See ../gate.ts.
import { syncBuiltinESMExports } from 'node:module';
import { Socket } from 'node:net';
import { slotsOf } from '../../util/realms';
import { APP } from '../../core/world/effect';
import { shiftDate } from '../../util/scope/other-clock';
import { followKeeper } from '../app/follow-keeper';
import { PROXY_VARIABLES } from '../child/proxy-variables';
import { Authority } from '../relay/authority';
import { childGuard } from '../child/child-guard';
import { report, type Link } from '../child/link';
import { guards, type Guard } from '../../core/world/guard';
import type { OwnServer } from '../servers';
import { systemTime } from '../temp-files';
import { check, checkAll, unchecked, watched } from './checkpoint';
import { hookFiles } from './files';
import { hookServers } from './own-servers';
import { hookProcesses } from './processes';
import { Senders } from './senders';
import { hookDatagrams, hookSockets, hookTls } from './sockets';
import { hookSqlite } from './sqlite';
import { closeChildren, refreshChildren, settleChildren, WatchedChild, type ChildOptions } from './watched-child';
import { hookWorkers } from './workers';

export type Gate = ReturnType<typeof installGate>;

export function installGate() {
  const senders = new Senders();
  const connect = hookSockets(senders);
  let onServer: (server: OwnServer) => void = refreshChildren;
  hookDatagrams();
  hookServers(senders, (server) => onServer(server));
  hookFiles();
  hookSqlite();
  hookProcesses();
  hookWorkers();
  syncBuiltinESMExports();

  /** Holds all that a test file's code does against its guards, and notes its own servers. Returns what ends that. */
  function watchFile(global: object): () => void {
    const [inContext, slots] = [guards(global).get, slotsOf(global)];
    function guard(): Guard | undefined {
      const found = inContext();
      return found === undefined ? (slots.get('outside guard') as (() => Guard) | undefined)?.() : (found ?? undefined);
    }
    const file = { global, guard };
    function stop(): void {
      process.off('exit', stop);
      watched.delete(file);
      closeChildren();
    }
    watched.add(file);
    // A run may end the process, and what the runner then writes is not that run's.
    process.prependListener('exit', stop);
    return stop;
  }

  /** Holds all that this process or thread does against the policy of the run that started it. */
  function watchChild(link: string, name: string): void {
    const { folder, id, isRelayed, isApp, clockShiftMs } = JSON.parse(link) as Link;
    const [guard, { pid }] = [childGuard(folder, isApp ? APP : name), process];
    report(folder, { kind: 'watched', id, pid });
    if (isApp) followKeeper(folder);
    else if (clockShiftMs) shiftDate(() => clockShiftMs);
    if (isRelayed) for (const variable of PROXY_VARIABLES) delete process.env[variable];
    if (isRelayed) hookTls();
    watched.add({ global: globalThis, guard: () => guard, folder });
    onServer = ({ address, isUp }) => unchecked(() => report(folder, { kind: 'server', address, pid, isUp: isUp() }));
  }

  return {
    watchFile,
    watchChild,
    check,
    checkAll,
    /** Who sent what a server in this process has received on this socket. */
    senderOf: (socket: Socket) => senders.of(socket),
    /** Whether a mock such as nock now answers connections themselves. Only at the socket can it then be told what leaves. */
    areSocketsMocked: () => Socket.prototype.connect !== connect,
    systemTime,
    hookTls,
    /** One for all test files of this thread, since it is slow to make. */
    authority: new Authority(),
    /** Holds a running app against this guard, until the result is closed. */
    watchApp: (guard: Guard, kept: ChildOptions['kept']) => new WatchedChild(guard, { kept }),
    refreshChildren,
    settleChildren,
  };
}
