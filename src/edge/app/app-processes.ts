import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { getOrInsert } from '../../util/memoize';
import { isRunning } from '../../util/text/processes';
import { controlSocket, readReports, watchedIn, type Variables } from '../child/link';
import { spawnTied } from '../spawn-tied';
import type { AppTimer } from './control';
import { Followers } from './followers';
import { activityOf, listenersOn, nameOfProcess, processesOf, processesWith } from './process-table';

const OUTPUT = { characters: 20_000, lines: 19 };
/** Empty lines, and the frames of a stack that are not the app's. */
const NOISE = /^\s*$|^\s+at .*(node:|node_modules)/;
const PYTHON_FRAMES = /^([ |]*) {2}File ".*(-packages|agent_scenarios_).*\n(\1 {4}.*\n)*/gm;
/** How long a program that cannot be watched is waited for, once a run has started it. It may be meant to stay. */
const PROGRAM_MS = 2000;
const NO_NEW_PROGRAM = /^(node|python|(da|ba)?sh$|esbuild)/;

/** The processes that one start of a server's command has led to. */
export class AppProcesses {
  readonly followers: Followers;
  /** Those that serve its port, once it is up. */
  listeners: number[] = [];
  private readonly started: ReturnType<typeof spawnTied>;
  private readonly exited: Promise<unknown>;
  private residents: number[] = [];
  private text = '';
  /** When each process was first seen. */
  private readonly seen = new Map<number, number>();
  /** The system gives the number of a process that has ended to another, in time. */
  private readonly ended = new Set<number>();

  /** `folder` is the app's link. */
  constructor(
    command: string,
    options: { cwd: string; env: Variables },
    readonly folder: string,
  ) {
    this.followers = new Followers(controlSocket(folder));
    this.started = spawnTied(['/bin/sh', '-c', command], options);
    const { child } = this.started;
    const hear = (text: string) => (this.text = (this.text + text).slice(-OUTPUT.characters));
    for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', hear);
    this.exited = once(child, 'exit').catch((error: Error) => hear(error.message));
  }

  /** A wrapper such as nodemon lives on after the app has crashed, and a server after its worker has. */
  get hasEnded(): boolean {
    const { exitCode, signalCode, pid } = this.started.child;
    const hasFailed = this.failed.some((each) => this.residents.includes(each));
    return (
      exitCode !== null || signalCode !== null || pid === undefined || hasFailed || !this.listeners.every(isRunning)
    );
  }

  /** The processes that have ended with an error. */
  get failed(): number[] {
    return readReports(this.folder).flatMap((each) => (each.kind === 'failed' ? each.pid : []));
  }

  /** For an app that has started. What it starts later is some run's own work, which may fail without being a crash. */
  noteResidents(port: number): void {
    this.residents = this.pids();
    const listeners = listenersOn(port, this.residents);
    if (listeners.length > 0) this.listeners = listeners;
  }

  /** How the app has ended, if it has. The system may know of that before this process has heard. */
  async ending(): Promise<string | undefined> {
    const alive = this.pids();
    if (!this.hasEnded && this.listeners.every((pid) => alive.includes(pid))) return undefined;
    // For its last words, and its wrapper's.
    await Promise.race([this.exited, sleep(300)]).then(() => sleep(20));
    const { exitCode, signalCode } = this.started.child;
    return exitCode !== null
      ? `exited with ${exitCode}`
      : signalCode
        ? `was ended by ${signalCode}`
        : 'has lost a process';
  }

  /** For a run that begins. */
  begin(): void {
    this.text = '';
    for (const pid of this.pids()) this.seen.set(pid, -Infinity);
  }

  timers(): Promise<AppTimer[]> {
    return this.followers.timers(() => this.untilStill(performance.now() + PROGRAM_MS));
  }

  /** Resolves to whether a moment came at which no thread of these processes, or of `others`, had anything to do. */
  async untilStill(deadline: number, others: readonly number[] = []): Promise<boolean> {
    for (let wait = 0; performance.now() < deadline; await sleep(Math.min(++wait, 10))) {
      const pids = this.pids(others);
      const activity = activityOf(pids);
      if (activity === undefined || pids.some((pid) => !others.includes(pid) && this.isNewProgram(pid))) continue;
      if (activityOf(this.pids(others)) === activity) return true;
    }
    return false;
  }

  output(): string[] {
    // The first line may have been cut, within a credential.
    const isCut = this.text.length === OUTPUT.characters;
    const lines = stripVTControlCharacters(this.text).replace(PYTHON_FRAMES, '').split(/\r?\n/).slice(Number(isCut));
    return lines.filter((line) => !NOISE.test(line)).slice(-OUTPUT.lines);
  }

  /** A process that has left the group is known by its report. */
  pids(others: readonly number[] = []): number[] {
    const watched = watchedIn(readReports(this.folder)).filter((pid) => !this.ended.has(pid));
    const pids = processesOf(this.started.child.pid ?? -1, [...watched, ...others]);
    for (const pid of watched) if (!pids.includes(pid)) this.ended.add(pid);
    return pids;
  }

  async stop(): Promise<void> {
    this.started.stop();
    this.followers.close();
    // A program that has left the group, and cannot be watched, still has the link among its variables.
    for (let pids; (pids = this.pids(processesWith(this.folder))).length > 0; await sleep(5)) pids.forEach(killQuietly);
  }

  private isNewProgram(pid: number): boolean {
    const ageMs = performance.now() - getOrInsert(this.seen, pid, () => performance.now());
    return ageMs < PROGRAM_MS && !NO_NEW_PROGRAM.test(nameOfProcess(pid));
  }
}

function killQuietly(pid: number): void {
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // It has just ended.
  }
}
