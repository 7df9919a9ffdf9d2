import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { stripVTControlCharacters } from 'node:util';
import { isRunning } from '../../util/text/processes';
import { controlSocket, readReports, serversIn, watchedIn, type Variables } from '../child/link';
import { spawnTied } from '../spawn-tied';
import type { AppTimer, Order } from './control';
import { accepts } from './ports';
import { activityOf, listenersOn, nameOfProcess, processesOf } from './process-table';

const OUTPUT = { characters: 20_000, lines: 20 };
/** Empty lines, and the frames of a stack that are not the app's. */
const NOISE = /^\s*$|^\s+at .*(node:|node_modules)/;
const READY_LOOK_MS = 20;
/** An app that has listened only elsewhere for so long has not heeded PORT. */
const OTHER_PORT_MS = 10_000;
/** How long a program that cannot be watched is waited for, once a run has started it. It may be meant to stay. */
const PROGRAM_MS = 2000;
/** A process that waits for a child of its own, as a wrapper may, answers no order. */
const ANSWER_MS = 20;

/** The processes that one start of a server's command has led to. */
export class AppProcesses {
  /** How far the app has come with starting, as a sentence. */
  progress = '';
  private readonly started: ReturnType<typeof spawnTied>;
  private readonly exited: Promise<unknown>;
  private readonly control = createServer((socket) => this.accept(socket));
  /** The watched processes and threads, each with the number of its orders to list that are unanswered. */
  private readonly followers = new Map<Socket, number>();
  private listed: AppTimer[] = [];
  private onListed = (): void => {};
  private text = '';
  private clockShiftMs = 0;
  private listeners: number[] = [];
  /** When each process was first seen. */
  private readonly seen = new Map<number, number>();

  constructor(
    command: string,
    options: { cwd: string; env: Variables },
    private readonly folder: string,
  ) {
    rmSync(controlSocket(folder), { force: true });
    this.control.listen(controlSocket(folder));
    this.started = spawnTied(['/bin/sh', '-c', command], { cwd: options.cwd, env: options.env });
    const { child } = this.started;
    const hear = (text: string) => (this.text = (this.text + text).slice(-OUTPUT.characters));
    for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', hear);
    this.exited = once(child, 'exit').catch((error: Error) => hear(error.message));
  }

  /** A wrapper such as nodemon lives on after the app has crashed. */
  get hasEnded(): boolean {
    const { exitCode, signalCode, pid } = this.started.child;
    const isUnserved = this.listeners.length > 0 && !this.listeners.some(isRunning);
    return exitCode !== null || signalCode !== null || pid === undefined || isUnserved;
  }

  /** How the app has ended, if it has. The system may know of that before this process has heard. */
  async ending(): Promise<string | undefined> {
    const alive = this.pids();
    if (!this.hasEnded && (this.listeners.length === 0 || this.listeners.some((pid) => alive.includes(pid))))
      return undefined;
    // For its last words, and its wrapper's.
    await Promise.race([this.exited, sleep(300)]).then(() => sleep(20));
    const { exitCode, signalCode } = this.started.child;
    return exitCode !== null ? `exited with ${exitCode}` : signalCode ? `was ended by ${signalCode}` : 'has ended';
  }

  async untilReady(port: number, { ready, allowed }: { ready?: string; allowed: readonly string[] }): Promise<void> {
    let elsewhereSince: number | undefined;
    for (; !(await accepts(port)); await sleep(READY_LOOK_MS)) {
      await this.refuseEnded();
      const others = serversIn(readReports(this.folder)).flatMap(
        (address) => /^tcp:.*:(\d+)$/.exec(address)?.[1] ?? [],
      );
      this.progress = `Nothing listens on its PORT, ${port}.`;
      if (others.length === 0) continue;
      this.progress += ` It listens on ${others.join(' and ')}. Pass $PORT in "command", or set env: { PORT: '${others[0]}' }.`;
      if (this.text !== this.lastText) [this.lastText, elsewhereSince] = [this.text, performance.now()];
      if (performance.now() - (elsewhereSince ??= performance.now()) > OTHER_PORT_MS) throw new Error(this.progress);
    }
    this.checkListeners(port, allowed);
    for (let status = 500; ready !== undefined && status >= 500; await sleep(status < 500 ? 0 : 5 * READY_LOOK_MS)) {
      await this.refuseEnded();
      if (!this.progress.includes(' answers ')) this.progress = `${ready} has not been answered.`;
      const response = await fetch(`http://localhost:${port}${ready}`, { redirect: 'manual' }).catch(() => undefined);
      await response?.body?.cancel();
      status = response?.status ?? 500;
      if (response) this.progress = `${ready} answers with ${status}.`;
    }
    this.progress = 'It is up, and "setup" has not ended.';
  }
  private lastText = '';

  begin(clockShiftMs: number): Promise<AppTimer[]> {
    this.text = '';
    for (const pid of this.pids()) this.seen.set(pid, -Infinity);
    this.shiftClock(clockShiftMs);
    return this.timers();
  }

  shiftClock(ms: number): void {
    if (ms !== this.clockShiftMs) this.order({ do: 'shift clock', ms: (this.clockShiftMs = ms) });
  }

  fire(id: string): void {
    this.order({ do: 'fire', id });
  }

  async timers(): Promise<AppTimer[]> {
    const asked = [...this.followers].flatMap(([socket, unanswered]) => (unanswered === 0 ? socket : []));
    for (const socket of asked) this.followers.set(socket, 1);
    this.order({ do: 'list' }, asked);
    const isAwaited = () => asked.some((socket) => this.followers.get(socket));
    const answered = new Promise<void>((resolve) => (this.onListed = () => (isAwaited() ? undefined : resolve())));
    this.onListed();
    await Promise.race([answered, sleep(ANSWER_MS)]);
    if (isAwaited()) await this.untilStill(performance.now() + PROGRAM_MS).then(() => sleep(1));
    return this.listed.splice(0);
  }

  /** Resolves to whether a moment came at which no thread of these processes had anything to do. */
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
    const lines = stripVTControlCharacters(this.text)
      .split(/\r?\n/)
      .slice(this.text.length < OUTPUT.characters ? 0 : 1);
    return lines.filter((line) => !NOISE.test(line)).slice(-OUTPUT.lines);
  }

  async stop(): Promise<void> {
    this.started.stop();
    this.control.close();
    for (const socket of this.followers.keys()) socket.destroy();
    for (let pids; (pids = this.pids()).length > 0; await sleep(5))
      for (const pid of pids) if (isRunning(pid)) killQuietly(pid);
  }

  /** A process that has left the group is known by its report, for as long as it follows orders. */
  private pids(others: readonly number[] = []): number[] {
    const watched = watchedIn(readReports(this.folder)).filter((pid) => !this.ended.has(pid));
    const pids = processesOf(this.started.child.pid ?? -1, [...watched, ...others]);
    // The system gives the number of a process that has ended to another, in time.
    for (const pid of watched) if (!pids.includes(pid)) this.ended.add(pid);
    return pids;
  }
  private readonly ended = new Set<number>();

  private isNewProgram(pid: number): boolean {
    if (!this.seen.has(pid)) this.seen.set(pid, performance.now());
    return (
      performance.now() - (this.seen.get(pid) ?? 0) < PROGRAM_MS &&
      !/^(node|python|sh$|dash$|bash$|esbuild)/.test(nameOfProcess(pid))
    );
  }

  private checkListeners(port: number, allowed: readonly string[]): void {
    this.listeners = listenersOn(port, this.pids());
    if (this.listeners.length === 0)
      throw new Error(`Its port, ${port}, is in use by a process that "command" has not started.`);
    const watched = watchedIn(readReports(this.folder));
    const names = this.listeners.filter((pid) => !watched.includes(pid)).map(nameOfProcess);
    const name = names.find((each) => !allowed.some((command) => command.split('/').at(-1) === each));
    if (name === undefined) return;
    throw new Error(
      `Its port is served by ${name}, which is not being watched. Only Node and Python can be, while they get NODE_OPTIONS and PYTHONPATH.\n` +
        `To run it unwatched, give the world allowCommands: [${JSON.stringify(name).replaceAll('"', "'")}].`,
    );
  }

  private async refuseEnded(): Promise<void> {
    if (this.hasEnded) throw new Error(`It ${await this.ending()} before it was ready.`);
  }

  private accept(socket: Socket): void {
    this.followers.set(socket, 0);
    socket.on('close', () => (this.followers.delete(socket), this.onListed()));
    createInterface(socket)
      .on('error', () => {})
      .on('line', (line) => {
        this.listed.push(...(JSON.parse(line) as AppTimer[]));
        this.followers.set(socket, 0);
        this.onListed();
      });
    if (this.clockShiftMs !== 0) this.order({ do: 'shift clock', ms: this.clockShiftMs }, [socket]);
  }

  private order(order: Order, sockets = [...this.followers.keys()]): void {
    for (const socket of sockets) socket.write(`${JSON.stringify(order)}\n`);
  }
}

function killQuietly(pid: number): void {
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // It has just ended.
  }
}
