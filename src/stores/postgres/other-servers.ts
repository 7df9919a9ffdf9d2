import { tagOf } from '../../realms';
import { UsageError } from '../../text/usage-error';
import type { Blueprint } from '../../world/blueprint';
import { worldInUse } from '../../world/engine';
import { isAllowed, postgresGuard } from '../../world/network-guard';
import type { OwnStore } from '../../world/state/store';
import { currentWatcher } from '../../world/watcher';

const storeOf = ({ stores }: Blueprint) =>
  [...stores.values()].map(({ store }) => tagOf<OwnStore>(store, 'own store')).find((own) => own?.otherServer);

/** Who keeps the running code from other servers, if anyone does. */
function guardian(): { cause?: string; allowed: string[]; fail(message: string): void } | undefined {
  const watcher = currentWatcher();
  const engine = worldInUse.get() ?? watcher?.newest(({ blueprint }) => storeOf(blueprint) !== undefined);
  if (!engine) {
    const { outsideRuns, allowHosts } = postgresGuard();
    const [cause] = outsideRuns.values();
    return cause === undefined
      ? undefined
      : { cause, allowed: [...allowHosts], fail: (text) => watcher?.failFile(text) };
  }
  const { allowHosts = [], tools } = engine.blueprint;
  const allowed = [...allowHosts, ...[...tools.values()].flatMap(({ own }) => own?.allowHosts ?? [])];
  const store = storeOf(engine.blueprint);
  return store && { cause: store.otherServer, allowed, fail: engine.fail };
}

/** Beside a PostgreSQL store, any other PostgreSQL is likely to be the developer's own. */
export function guardOtherServers(): void {
  postgresGuard().check = (address) => {
    const guard = guardian();
    const url = URL.canParse(`tcp://${address}`) ? new URL(`tcp://${address}`) : undefined;
    if (!guard || (url && isAllowed(url, guard.allowed))) return;
    const message =
      `The app tried to use ${url ? `the PostgreSQL server at ${address}` : 'a PostgreSQL server on this machine'}, which is not the world's store, ` +
      `and was stopped. ${guard.cause} To use that server too, give defineWorld() allowHosts: ['${url ? address : 'localhost:5432'}']${url ? '' : ', and connect by TCP'}.`;
    guard.fail(message);
    // With no code, postgres.js takes it for a lost connection, and tries again for half a minute.
    throw Object.assign(new UsageError(message), { code: 'EACCES' });
  };
}

/** For the time when no world is in use: as the app loads, in hooks and in `setup`. Returns what ends that. */
export function guardOutsideRuns(cause: string): () => void {
  const [{ outsideRuns }, key] = [postgresGuard(), {}];
  outsideRuns.set(key, cause);
  return () => void outsideRuns.delete(key);
}

/** Why the app may not have reached the store. */
export const likelyCause = (variables: readonly string[]) =>
  variables.length === 0
    ? 'Give postgresStore() "env", the variable that holds the address. If a mock is to hand over its client, that mock has not taken effect.'
    : `Import the file that makes the store before the app, so that it has set ${variables.join(' and ')} by then. Check that the app reads no other variable, and that no .env file overrides it.`;
