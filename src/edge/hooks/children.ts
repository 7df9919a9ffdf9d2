import childProcess, { ChildProcess } from 'node:child_process';
import { devNull } from 'node:os';
import threads from 'node:worker_threads';
import { isRunning } from '../../text/processes';
import {
  LINK_VARIABLE,
  linkVariables,
  newLink,
  PRELOAD,
  report,
  withPreload,
  type Link,
  type Variables,
} from '../child/link';
import type { CommandEffect } from '../effect';
import type { Guard } from '../guard';
import { check, checkAll, currentGuard, isCompiling, refusalOf, unchecked, watched } from './checkpoint';
import { pathOf } from './files';
import { intercept } from './intercept';
import { effectOf, readCommand, type Start } from './read-command';
import { childPipes } from './sockets';
import { WatchedChild } from './watched-child';

const STARTED_UNWATCHED =
  'It was started where it could not be watched: in a plain test, or before agent-scenarios was imported.';
/** Git sets these for its hooks. Where a hook runs the tests, they would lead git in a copy to the real repository. */
const GIT_VARIABLES = ['GIT_DIR', 'GIT_WORK_TREE', 'GIT_INDEX_FILE', 'GIT_COMMON_DIR', 'GIT_OBJECT_DIRECTORY'];

/** tsx starts esbuild for each import. As a service it only answers, unless it is asked to build. */
const isCompiler = ({ file, args }: Start) => /[\\/]@esbuild[\\/]/.test(file) && args[0]?.startsWith('--service=');
const ASKS_TO_BUILD = /command[^]{5}build/;

interface Watching {
  link: Link;
  /** Absent within a child, whose own children report to the same run. */
  child?: WatchedChild;
  started(expected: string | undefined): void;
}

function startWatching(guard: Guard): Watching {
  const inherited = [...watched].find((each) => each.guard() === guard)?.folder;
  const child = inherited === undefined ? new WatchedChild(guard) : undefined;
  const link = newLink(inherited ?? child?.folder ?? '');
  function started(program: string | undefined): void {
    if (program === undefined) return;
    unchecked(() => report(link.folder, { kind: 'started', id: link.id, program }));
    if (child) child.ownId = link.id;
  }
  return { link, child, started };
}

/** Throws if the command must not start. `undefined` if it is to be left alone. */
function admit(start: Start, takesMessages: boolean) {
  const guard = currentGuard();
  const ofChild = guard?.forChild?.('process');
  if (!guard || !ofChild || isCompiling()) return undefined;
  const policy = ofChild.policy();
  const { unwatched, expected } = readCommand(start, policy);
  checkAll(unwatched, guard);
  // Where nothing is closed yet, a child is watched only for the runs that may send it work later.
  if (!policy && (!takesMessages || unwatched.length > 0)) return undefined;
  const watching = startWatching(ofChild);
  const env: Variables = { ...start.env, ...linkVariables(watching.link, start.env) };
  for (const name of policy ? GIT_VARIABLES : []) if (env[name] === process.env[name]) delete env[name];
  return { ...watching, env, unwatched, expected };
}

/** A message makes a child act, so it is held to the policy as a start is. */
function checkMessage(unwatched: () => CommandEffect[], child: WatchedChild | undefined, kind: 'process' | 'thread') {
  const guard = currentGuard();
  for (const effect of guard?.policy() ? unwatched() : []) check({ ...effect, action: 'send a message to' }, guard);
  const ofChild = child && guard?.forChild?.(kind);
  if (ofChild) child.follow(ofChild);
}

/** Those that this thread has started. */
const ownPids = new Set<number>();

interface SpawnOptions {
  file: string;
  args?: string[];
  cwd?: unknown;
  envPairs?: string[];
}

/** All asynchronous ways to start a program end in this method, with any shell spelt out. */
function hookSpawn(): void {
  if (!('spawn' in ChildProcess.prototype))
    throw new Error(`agent-scenarios cannot watch children on Node ${process.version}. Use Node 20, 22 or 24.`);
  intercept(ChildProcess.prototype, 'spawn', (call, [given], receiver) => {
    const [options, child] = [given as SpawnOptions, receiver as ChildProcess];
    if (watched.size === 0) return call();
    const pairs = (options.envPairs ?? []).map((pair) => /^(.[^=]*)=([^]*)$/.exec(pair)?.slice(1) ?? []);
    const start = startOf(options.file, options.args?.slice(1), {
      ...options,
      env: Object.fromEntries(pairs) as Variables,
    });
    let admitted: ReturnType<typeof admit>;
    const refusal = refusalOf(() => (admitted = isCompiler(start) ? undefined : admit(start, true)));
    if (refusal) {
      // As a start fails: with streams that end, and an error that comes later.
      intercept(child, 'emit', (emit, [event]) => emit(event === 'error' ? [event, refusal] : undefined));
      return call([{ ...options, file: devNull }]);
    }
    const envPairs = admitted && Object.entries(admitted.env).map(([name, value]) => `${name}=${value}`);
    const result = call([envPairs ? { ...options, envPairs } : options]);
    if (child.pid === undefined) admitted?.child?.close();
    else followProcess(child, child.pid, start, admitted);
    return result;
  });
}

function followProcess(child: ChildProcess, pid: number, start: Start, admitted: ReturnType<typeof admit>): void {
  admitted?.started(admitted.expected);
  ownPids.add(pid);
  // Not as a listener, which `removeAllListeners` would take away.
  intercept(child, 'emit', (emit, [event]) => {
    if (event === 'exit') admitted?.child?.exited();
    return emit();
  });
  function unwatched(): CommandEffect[] {
    const known = admitted?.unwatched ?? readCommand(start, undefined).unwatched;
    return admitted || known.length > 0 ? known : [effectOf(start, STARTED_UNWATCHED)];
  }
  function beforeMessage(chunk: string | Buffer = ''): void {
    if (!isCompiler(start) || ASKS_TO_BUILD.test(chunk.toString('latin1')))
      checkMessage(unwatched, admitted?.child, 'process');
  }
  for (const pipe of child.stdio) if (pipe) childPipes.set(pipe, beforeMessage);
  intercept(child, 'send', (send) => {
    beforeMessage();
    return send();
  });
}

function startOf(file: string, args: readonly unknown[] = [], { cwd, env }: { cwd?: unknown; env?: Variables }): Start {
  return { file, args: args.map(String), cwd: pathOf(cwd) ?? process.cwd(), env: env ?? process.env };
}

/** These do not pass that method. */
function hookSyncSpawn(name: 'spawnSync' | 'execFileSync' | 'execSync'): void {
  intercept(childProcess, name, (call, [file, ...rest]) => {
    if (typeof file !== 'string' || !currentGuard()) return call();
    const args = rest.find((each) => Array.isArray(each)) ?? [];
    const options = (rest.find((each) => typeof each === 'object' && each && !Array.isArray(each)) ?? {}) as {
      shell?: string | boolean;
    };
    const shell = options.shell || name === 'execSync';
    const usual = process.platform === 'win32' ? 'cmd.exe' : '/bin/sh';
    const start = shell
      ? startOf(shell === true ? usual : shell, ['-c', [file, ...(args as string[])].join(' ')], options as object)
      : startOf(file, args, options as object);
    const admitted = admit(start, false);
    if (!admitted) return call();
    const watching = { ...options, env: admitted.env };
    let outcome: unknown;
    try {
      return (outcome = call(name === 'execSync' ? [file, watching] : [file, args, watching]));
    } catch (error) {
      throw (outcome = error);
    } finally {
      // A result or an error has the id 0 if nothing started. Output has none.
      if ((outcome as { pid?: number } | null)?.pid !== 0) admitted.started(admitted.expected);
      admitted.child?.exited();
    }
  });
}

function hookWorkers(): void {
  // Node's own threads, as for a module loader, are in neither.
  const [unwatched, ofRuns] = [new WeakSet<object>(), new WeakMap<object, WatchedChild>()];
  intercept(threads, 'Worker', (call, [file, given]) => {
    const guard = currentGuard()?.forChild?.('thread');
    if (!guard || isCompiling()) {
      const worker = call() as object;
      unwatched.add(worker);
      return worker;
    }
    const { link, child, started } = startWatching(guard);
    const options = { ...(given as threads.WorkerOptions | undefined) };
    // Not always by `execArgv`, since Node rejects some of the process's own flags there.
    if (options.env === threads.SHARE_ENV) options.execArgv = ['--require', PRELOAD, ...(options.execArgv ?? [])];
    else {
      const env = (options.env as Variables | undefined) ?? process.env;
      options.env = { ...env, NODE_OPTIONS: withPreload(env.NODE_OPTIONS) };
    }
    const inherited = threads.getEnvironmentData(LINK_VARIABLE);
    threads.setEnvironmentData(LINK_VARIABLE, JSON.stringify(link));
    try {
      const worker = call([file, options]) as threads.Worker;
      // A thread that is stopped at once has run no code, and has had no time to say so.
      worker.once('online', () => started('node')).once('exit', () => child?.exited());
      // A thread of the test file's background serves every run, whoever sends it work.
      if (child && guard.world) ofRuns.set(worker, child);
      return worker;
    } finally {
      threads.setEnvironmentData(LINK_VARIABLE, inherited);
    }
  });
  intercept(threads.Worker.prototype, 'postMessage', (call, _, worker) => {
    const effect = effectOf({ file: 'node', args: [], cwd: process.cwd() }, STARTED_UNWATCHED);
    checkMessage(() => (unwatched.has(worker) ? [effect] : []), ofRuns.get(worker), 'thread');
    return call();
  });
}

/** Jest gives each test file a copy of `process`, whose `kill` ends in this method of the real one. */
function hookSignals(): void {
  if (!('_kill' in process)) throw new Error(`agent-scenarios cannot watch signals on Node ${process.version}.`);
  intercept(process, '_kill', (call, args) => {
    const [pid = 0, signal] = args.map(Number);
    const isOwn = pid === process.pid || ownPids.has(Math.abs(pid));
    if (signal !== 0 && !isOwn && currentGuard() && isRunning(pid))
      check({ kind: 'command', action: 'send a signal to', names: ['kill'], places: [] });
    return call();
  });
}

export function hookChildren(): void {
  hookSpawn();
  for (const name of ['spawnSync', 'execFileSync', 'execSync'] as const) hookSyncSpawn(name);
  hookWorkers();
  hookSignals();
}
