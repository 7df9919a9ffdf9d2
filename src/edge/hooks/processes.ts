import childProcess, { ChildProcess } from 'node:child_process';
import { devNull } from 'node:os';
import { intercept } from '../../util/intercept';
import { isRunning } from '../../util/text/processes';
import { asPlainCommands, keepingHooks } from '../app/start-script';
import { proxyVariables } from '../child/proxy-variables';
import { linkVariables, type Variables } from '../child/link';
import type { CommandEffect } from '../../core/world/effect';
import { check, checkAll, currentGuard, isCompiling, refusalOf, unchecked, watched } from './checkpoint';
import { checkMessage, STARTED_UNWATCHED, startWatching } from './children';
import { pathOf } from './files';
import { databasesOf } from './prisma-engine';
import { effectOf, readCommand, type Start } from './read-command';
import { childPipes } from './sockets';

/** Git sets these for its hooks. Where a hook runs the tests, they would lead git in a copy to the real repository. */
const GIT_VARIABLES = ['GIT_DIR', 'GIT_WORK_TREE', 'GIT_INDEX_FILE', 'GIT_COMMON_DIR', 'GIT_OBJECT_DIRECTORY'];

/** tsx starts esbuild for each import. As a service it only answers, unless it is asked to build. */
const isCompiler = ({ file, args }: Start) => /[\\/]@esbuild[\\/]/.test(file) && args[0]?.startsWith('--service=');
const ASKS_TO_BUILD = /command[^]{5}build/;

/** Throws if the command must not start. `undefined` if it is to be left alone. */
function admit(start: Start, isBlocking: boolean) {
  const guard = currentGuard();
  const ofChild = guard?.forChild?.('process');
  if (!guard || !ofChild || isCompiling()) return undefined;
  const policy = ofChild.policy();
  const { unwatched, expected } = readCommand(policy?.app === 'starting' ? asPlainCommands(start) : start, policy);
  checkAll([...databasesOf(start), ...unwatched], guard);
  // Where nothing is closed yet, a child is watched only for the runs that may send it work later.
  if (!policy && (isBlocking || unwatched.length > 0)) return undefined;
  const watching = startWatching(ofChild, isBlocking);
  const proxy = unwatched.length > 0 && unchecked(() => proxyVariables(watching.link.folder, watching.policy?.relay));
  const env: Variables = { ...start.env, ...linkVariables(watching.link, start.env), ...proxy };
  for (const name of policy ? GIT_VARIABLES : []) if (env[name] === process.env[name]) delete env[name];
  return { ...watching, env, unwatched, expected, isOfApp: policy?.app !== undefined };
}

/** The processes that this thread has started. */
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
    throw new Error(`agent-scenarios cannot watch children on Node ${process.version}. Use a version from 20 to 26.`);
  intercept(ChildProcess.prototype, 'spawn', (call, [given], receiver) => {
    const [options, child] = [given as SpawnOptions, receiver as ChildProcess];
    if (watched.size === 0) return call();
    const pairs = (options.envPairs ?? []).map((pair) => /^(.[^=]*)=([^]*)$/.exec(pair)?.slice(1) ?? []);
    const start = startOf(options.file, options.args?.slice(1), {
      ...options,
      env: Object.fromEntries(pairs) as Variables,
    });
    let admitted: ReturnType<typeof admit>;
    const refusal = refusalOf(() => (admitted = isCompiler(start) ? undefined : admit(start, false)));
    if (refusal) {
      // As a start fails: with streams that end, and an error that comes later.
      intercept(child, 'emit', (emit, [event]) => emit(event === 'error' ? [event, refusal] : undefined));
      return call([{ ...options, file: devNull }]);
    }
    const envPairs = admitted && Object.entries(admitted.env).map(([name, value]) => `${name}=${value}`);
    const args = admitted?.isOfApp && options.args?.at(-2) === '-c' ? options.args.map(keepingHooks) : options.args;
    const result = call([envPairs ? { ...options, args, envPairs } : options]);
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
    const admitted = admit(start, true);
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

/** From Node 22, a process can put another program in its own place. */
function hookExecve(): void {
  intercept(process, 'execve', (call, [file, args = [], env]) => {
    const start =
      typeof file === 'string' && Array.isArray(args) && startOf(file, args.slice(1), { env: env as Variables });
    const admitted = start && admit(start, true);
    if (admitted) admitted.started(admitted.expected);
    return call(admitted ? [file, args, admitted.env] : undefined);
  });
}

export function hookProcesses(): void {
  hookSpawn();
  hookExecve();
  for (const name of ['spawnSync', 'execFileSync', 'execSync'] as const) hookSyncSpawn(name);
  hookSignals();
}
