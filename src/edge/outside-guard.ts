// The guard of a test file's code that is no part of any run.
import type { Effect, Policy } from '../core/world/effect';
import { gate } from './gate';
import { openGuard, type Guard } from '../core/world/guard';
import { isAllowed, targetOf } from './addresses';
import { shared } from '../util/realms';
import { UsageError } from '../util/text/usage-error';
import { isInRunFolder } from '../util/text/words';
import { latestWorlds, runningWorlds } from '../core/world/current-world';
import type { Engine } from '../core/world/engine';
import type { Watcher } from '../core/world/watcher';

/** For the time when no world is in use: the hosts that the file's worlds allow, and why the app may miss each store. */
export const otherServers = () =>
  shared('other servers', () => ({ allowHosts: new Set<string>(), causes: new Map<object, string>() }));

/** Keeps the file from any PostgreSQL but its stores', as the app loads, in hooks and in `setup`. Returns what ends that. */
export function guardOutsideRuns(cause: string): () => void {
  const [{ causes }, key] = [otherServers(), {}];
  causes.set(key, cause);
  return () => void causes.delete(key);
}

/** Code that cannot be told to be one run's may do what any of these worlds allows, and fails them all otherwise. */
function guardOfAll(worlds: () => Engine[]): Guard {
  const guard: Guard = {
    policy(effect) {
      const policies = worlds().map(({ guard, blueprint }) =>
        guard.policy(
          [...blueprint.tools.values()].flatMap(({ own }) => own?.allowHosts ?? []),
          effect,
        ),
      );
      const all = (list: 'hosts' | 'paths' | 'commands' | 'folders') => policies.flatMap((policy) => policy[list]);
      const [first] = policies;
      const readOnly = policies.find((policy) => policy.readOnly)?.readOnly;
      const lists = { hosts: all('hosts'), paths: all('paths'), commands: all('commands'), folders: all('folders') };
      return first && ({ ...first, ...lists, readOnly } satisfies Policy);
    },
    refuse: (refusal) =>
      worlds().map(({ guard }) => guard.of(undefined, []).refuse(refusal))[0] ?? new Error('Refused.'),
    forChild: () => guard,
  };
  return guard;
}

function screenDatabases(effect: Effect, watcher: Watcher): void {
  const isSqlite = effect.kind === 'file' && effect.isSqlite && !isInRunFolder(effect.path);
  const kind = isSqlite ? 'SQLite' : effect.kind === 'network' && effect.isPostgres && 'PostgreSQL';
  if (!kind) return;
  const engine = watcher.newest(({ guard }) => guard.database(kind) !== undefined);
  if (engine)
    return gate().check(
      effect,
      guardOfAll(() => [engine]),
    );
  const { allowHosts, causes } = otherServers();
  const [cause] = causes.values();
  if (effect.kind !== 'network' || cause === undefined || isAllowed(targetOf(effect), [...allowHosts])) return;
  const { host } = targetOf(effect);
  const message =
    `The app tried to use ${host ? `the PostgreSQL server at ${host}` : 'a PostgreSQL server on this machine'}, which is not the world's store, ` +
    `and was stopped. ${cause} To use that server too, give defineWorld() allowHosts: ['${host || 'localhost:5432'}']${host ? '' : ', and connect by TCP'}.`;
  watcher.failFile(message);
  // With no code, postgres.js takes it for a lost connection, and tries again for half a minute.
  throw Object.assign(new UsageError(message), { code: 'EACCES' });
}

/** Where code that is no test's has come from. `background` is what the file began as it loaded, or in a hook before tests. */
export type Origin = 'hook' | 'background';

/**
 * The file's background may do a run's work, even after that run: a queue's worker, or a client that waits for its
 * connection. So from the first run to the file's end it is as closed as the latest runs. Tests and hooks are left alone,
 * but for a database beside a store.
 */
export function outsideGuard(watcher: Watcher, originOf: () => Origin | undefined): () => Guard {
  const screen = (effect: Effect) => screenDatabases(effect, watcher);
  const worlds = () => (runningWorlds().size > 0 ? [...runningWorlds()] : latestWorlds());
  const ofRuns = guardOfAll(worlds);
  const ofTest = openGuard({ screen });
  // A process may stand for a real service, so it stays open until a run sends it a message.
  const waiting: Guard = openGuard({ screen, forChild: (kind) => (kind === 'thread' ? ofRuns : waiting) });
  // The runner goes on to write its snapshots and its coverage.
  watcher.onFileEnd(() => latestWorlds().splice(0));
  return () => {
    const origin = originOf();
    if (origin === 'background' && runningWorlds().size > 0) return ofRuns;
    const usual = origin === undefined ? ofTest : origin === 'background' && worlds().length > 0 ? ofRuns : waiting;
    return watcher.guardOfEarlyWork() ?? usual;
  };
}
