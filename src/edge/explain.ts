import { tmpdir } from 'node:os';
import { dirname, relative, sep } from 'node:path';
import {
  APP,
  type Effect,
  type FileEffect,
  type NetworkEffect,
  type Refusal,
  type SilentChild,
} from '../core/world/effect';
import { isHttp, isLoopback, socketPathOf, targetOf } from './addresses';
import { isInside, placeOf, realPath, statsOf } from './paths';

const WHY_READ_ONLY = {
  broken: 'because the run has broken a rule',
  invented: 'because agent-scenarios made this run up',
};

/** What was tried, and on the next line what would allow it. `subject` is who tried, as in "the tool refund". */
export function explain(refusal: Refusal | SilentChild, subject: string): string {
  if ('program' in refusal) {
    return (
      `${capitalized(subject)} started ${refusal.program}, which never said that it was being watched, so what it did is not known.\n` +
      `It may have been stopped as it started, or a wrapper may drop NODE_OPTIONS or PYTHONPATH. To run it unwatched, give the world ${option('allowCommands', refusal.program)}.`
    );
  }
  const { effect, reason, child } = refusal;
  const tried = `${child && child !== APP ? `A ${child} of ${subject}` : capitalized(subject)} tried to ${describe(effect, reason)}`;
  if (reason === 'undeclared')
    return `${tried}, which its world does not declare, and was refused.\n${remedyFor(refusal)}`;
  if (reason === 'early')
    return (
      `${tried}, and was refused, because timers are run at once when a run ends.\n` +
      "Await that work before the agent returns. If it is meant for later, give the scenario acknowledge: ['late-write']."
    );
  const remedy =
    effect.kind === 'command'
      ? 'In such a run, a declared program must have its working directory or an argument in a folder store, and no URL.'
      : `To have that write judged, give the world ${effect.kind === 'file' ? storeForFile(effect) : storeFor(effect)} in place of the real one.`;
  return `${tried}, and was refused, ${WHY_READ_ONLY[reason]}.${reason === 'invented' ? `\n${remedy}` : ''}`;
}

const capitalized = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);
const quoted = (text: string) => `'${JSON.stringify(text).slice(1, -1).replaceAll("'", "\\'")}'`;
const option = (name: string, value: string) => `${name}: [${quoted(value)}]`;

function shown(path: string): string {
  const cwd = realPath(process.cwd());
  return isInside(path, cwd) ? relative(cwd, path).replaceAll(sep, '/') || '.' : path;
}

function hostOf(effect: NetworkEffect): string {
  const url = targetOf(effect);
  if (url.protocol === 'unix:') return socketPathOf(url);
  return ['80', '443'].includes(url.port) && !isLoopback(url) ? url.hostname : url.host;
}

/** A request's path is left out, since it may hold a credential. */
function describe(effect: Effect, reason: Refusal['reason']): string {
  if (effect.kind === 'command')
    return `${effect.action} ${effect.names[0] === 'kill' ? 'another process' : effect.names[0]}`;
  if (effect.kind === 'file')
    return `${effect.action} ${effect.isSqlite ? 'the SQLite database ' : ''}${shown(placeOf(effect))}`;
  if (reason !== 'undeclared') return `send ${effect.method ? `a ${effect.method}` : 'data'} to ${hostOf(effect)}`;
  return `reach ${effect.isPostgres ? 'the PostgreSQL server at ' : ''}${hostOf(effect)}`;
}

const storeForFile = ({ isSqlite }: FileEffect) => (isSqlite ? 'a sqliteStore()' : 'a folderStore()');

function storeFor(effect: NetworkEffect): string {
  const { port } = targetOf(effect);
  if (effect.isPostgres || port === '5432') return 'a postgresStore()';
  if (port === '6379') return 'a redisStore()';
  const isWeb = (URL.canParse(effect.url) && isHttp(new URL(effect.url))) || ['80', '443'].includes(port);
  return isWeb ? `serviceStore({ host: ${quoted(hostOf(effect))} })` : 'a store for it';
}

function remedyFor({ effect, isUnrelayed }: Refusal): string {
  if (effect.kind === 'command') {
    const remedy = `To allow it, real and unseen, give the world ${option('allowCommands', effect.names[0] ?? '')}.`;
    return effect.obstacle ? `${effect.obstacle} ${remedy}` : remedy;
  }
  if (effect.kind === 'file') {
    const path = declarable(placeOf(effect));
    const remedy = `Give the world ${storeForFile(effect)}, or to use the real one, ${option('allowPaths', shown(path))}.`;
    const isTemporary = isInside(path, realPath(tmpdir())) && !isInside(path, realPath(process.cwd()));
    return isTemporary
      ? `${remedy} If the test makes that folder anew each time, make it as the file loads, and give allowPaths its variable.`
      : remedy;
  }
  const host = hostOf(effect);
  if (targetOf(effect).protocol === 'unix:')
    return `To use the real one, give the world ${option('allowPaths', host)}.`;
  if (isUnrelayed && storeFor(effect).startsWith('service'))
    return `The model and service stores answer only a child that a run starts without blocking, so not by execSync or the like. To use the real host, give the world ${option('allowHosts', host)}.`;
  return `Give the world ${storeFor(effect)}, or to use the real one, ${option('allowHosts', host)}.`;
}

/** A new file may have another name in the next run, so its folder is advised, unless that holds too much. */
function declarable(path: string): string {
  const folder = dirname(path);
  const isWide = [process.cwd(), tmpdir(), process.env.HOME ?? folder].some((each) => isInside(realPath(each), folder));
  return statsOf(path) || isWide ? path : folder;
}
