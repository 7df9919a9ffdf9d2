// The one policy, for the test's thread, its workers and its children alike.
import { join } from 'node:path';
import type { CommandEffect, Effect, FileEffect, NetworkEffect, Policy, Refusal } from '../core/world/effect';
import { isAllowed, isServedAt, socketPathOf, targetOf } from './addresses';
import { absolute, isInside, placeOf, realPath, statsOf } from './paths';
import { takesTempFile } from './temp-files';

/** `own` effects stay within the test. `declared` ones are real and unseen. Any other decision is a refusal. */
export type Decision = 'own' | 'declared' | Refusal['reason'];

/** CONNECT only opens a tunnel, and the requests in that are seen too. */
const READS = ['GET', 'HEAD', 'OPTIONS', 'CONNECT'];
const CONSOLE = /^(\/dev\/(null|stdout|stderr|tty|fd\/[12])|\/proc\/self\/fd\/[12]|\\\\\.\\nul)$/;
/** Where compilers keep what a lazy import makes them build, and where npm and npx log each start. */
const CACHE = /[\\/](node_modules[\\/]\.cache|\.npm[\\/]_logs)([\\/]|$)/;

export function decide(effect: Effect, policy: Policy): Decision {
  if (effect.kind === 'network') return decideOnNetwork(effect, policy);
  return effect.kind === 'file' ? decideOnFile(effect, policy) : decideOnCommand(effect, policy);
}

function decideOnNetwork(effect: NetworkEffect, policy: Policy): Decision {
  const url = targetOf(effect);
  if (isServedAt(url, policy.servers)) return 'own';
  if (url.protocol === 'unix:') {
    const path = realPath(absolute(socketPathOf(url)));
    // By its own path, so that a folder in `allowPaths` does not open the servers whose sockets are in it.
    if (!policy.paths.some((each) => realPath(each) === path)) return isTempSocket(path, policy) ? 'own' : 'undeclared';
  } else if (!isAllowed(url, policy.hosts)) return 'undeclared';
  const isRead = effect.isConnecting || READS.includes(effect.method?.toUpperCase() ?? '');
  return (!isRead && policy.readOnly) || 'declared';
}

/** The run's own, or none at all: tools such as tsx look there for their parent's socket, whether or not it has one. */
const isTempSocket = (path: string, policy: Policy) =>
  statsOf(path) ? takesTempFile(path, policy) : isInside(path, realPath(policy.temp));

function decideOnFile(effect: FileEffect, policy: Policy): Decision {
  const { action } = effect;
  if (action.endsWith(' to') && CONSOLE.test(effect.path)) return 'own';
  const path = placeOf(effect);
  if (policy.folders.some((folder) => isInside(path, folder))) return 'own';
  const declared = policy.paths.flatMap((each) => [realPath(each), realPath(each, false)]);
  if (declared.some((each) => isInside(path, each))) {
    // Adding to a log loses nothing, and neither does changing a file that this run has made.
    const isLoss = !isNew(path, policy) && action !== 'append to' && action !== 'make the folder';
    return (isLoss && policy.readOnly) || 'declared';
  }
  // A folder that is there already is not changed, and one on the way to an allowed path is needed for it.
  const isOnTheWay = () => CACHE.test(join(path, '_logs')) || declared.some((each) => isInside(each, path));
  if (action === 'make the folder' && (statsOf(path) || isOnTheWay())) return 'own';
  return CACHE.test(path) || takesTempFile(path, policy) ? 'own' : 'undeclared';
}

/** The paths that each run has found free. A file's time of birth does not always tell, since that clock lags. */
const foundFree = new Set<string>();

function isNew(path: string, { since }: Policy): boolean {
  const [bornAt, key] = [statsOf(path)?.birthtimeMs, `${since} ${path}`];
  if (bornAt === undefined) foundFree.add(key);
  return foundFree.has(key) || (bornAt ?? 0) > since;
}

function decideOnCommand({ names, places }: CommandEffect, { commands, folders, readOnly }: Policy): Decision {
  if (!names.some((name) => commands.includes(name))) return 'undeclared';
  // Nothing tells what such a program sends, so a run that was made up may use it only on a store.
  const isOnStore = () => places.some((place) => folders.some((folder) => isInside(realPath(place), folder)));
  return readOnly === 'broken' || (readOnly && !isOnStore()) ? readOnly : 'declared';
}
