import { randomBytes, randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import { connect, type Socket } from 'node:net';
import { makeLinkFolder, type Variables } from '../child/link';
import { Authority } from '../relay/authority';
import type { DatabaseEvent } from '../stores/postgres/proxy-thread';
import { AppProcesses } from './app-processes';
import type { AppTimer } from './control';
import { KeptStores } from './kept-stores';
import { reservePort } from './ports';
import { untilReady, type Readiness } from './until-ready';

const authority = new Authority();

export interface AppFacts {
  id: string;
  port: number;
  /** Where the app's connections go, from where they are passed on to the relay of the test file that has the app. */
  proxyPort: number;
  token: string;
  authority: string;
  /** The app's link, and how many of its reports have been acted on. */
  folder: string;
  heard: number;
  /** When the keeper began, by the real clock. */
  since: number;
  /** What the test file that started the app has left for the others. */
  start?: unknown;
}

/** One copy of an app, in the keeper. Its methods are called by the test file that has it. */
export class KeptApp {
  readonly id = randomUUID();
  readonly stores: KeptStores;
  readonly facts: Promise<AppFacts>;
  private readonly folder = makeLinkFolder();
  private readonly reserved: ReturnType<typeof reservePort>;
  private processes: AppProcesses | undefined;
  private progress = '';
  private relayPort: number | undefined;

  constructor(port: [number, boolean], onEvent: (event: DatabaseEvent) => void) {
    this.stores = new KeptStores(onEvent);
    this.reserved = reservePort(port, (socket) => this.passOn(socket));
    this.facts = Promise.all([this.reserved, authority.start()]).then(([{ port, proxyPort }, certificate]) => {
      const { id, folder } = this;
      return {
        id,
        port,
        proxyPort,
        token: randomBytes(24).toString('hex'),
        authority: certificate,
        folder,
        heard: 0,
        since: performance.timeOrigin,
      };
    });
  }

  /** Resolves once the app is up. */
  async launch(command: string, options: { cwd: string; env: Variables }, readiness: Readiness): Promise<void> {
    await this.processes?.stop();
    this.processes = new AppProcesses(command, options, this.folder);
    await untilReady(this.processes, readiness, (progress) => (this.progress = progress));
  }

  async keep(start: unknown): Promise<void> {
    const facts = await this.facts;
    facts.start = start;
    this.processes?.noteResidents(facts.port);
  }

  /** For a run that begins. Resolves to the timers that the app already has. */
  async lead(relayPort: number | undefined, clockShiftMs = 0): Promise<AppTimer[]> {
    this.relayPort = relayPort;
    this.processes?.begin();
    this.processes?.followers.shiftClock(clockShiftMs);
    return (await this.processes?.timers()) ?? [];
  }

  leave(heard: number): void {
    this.relayPort = undefined;
    this.processes?.followers.shiftClock(0);
    void this.facts.then((facts) => (facts.heard = heard));
  }

  /** Resolves to the app's timers once no process or database is working, or to nothing after the limit. */
  async idle(limitMs: number): Promise<{ timers?: AppTimer[]; ending?: string }> {
    const { processes, stores } = this;
    for (const deadline = performance.now() + limitMs; processes && performance.now() < deadline;) {
      const before = await stores.activity(deadline);
      if (!(await processes.untilStill(deadline, stores.pids)) || (await stores.activity(deadline)) !== before)
        continue;
      const timers = await processes.timers();
      return { timers, ending: await processes.ending() };
    }
    return { ending: await processes?.ending() };
  }

  fire(id: string, earlyMs: number, movesDate: boolean): void {
    this.processes?.followers.fire(id, earlyMs, movesDate);
  }

  putClockBack(): void {
    this.processes?.followers.shiftClock();
  }

  /** The end of what the app has written since its run began, and how far it has come with starting. */
  output(): { lines: string[]; progress: string } {
    return { lines: this.processes?.output() ?? [], progress: this.progress };
  }

  issue(host: string) {
    return authority.issue(host);
  }

  hasEnded(): boolean {
    return this.processes?.hasEnded ?? false;
  }

  async stop(): Promise<void> {
    await this.processes?.stop();
    await this.stores.close();
    (await this.reserved.catch(() => undefined))?.proxy.close();
    rmSync(this.folder, { recursive: true, force: true });
  }

  /** Between runs, the app reaches nothing. */
  private passOn(socket: Socket): void {
    if (this.relayPort === undefined) return void socket.destroy();
    const relay = connect({ port: this.relayPort, host: '127.0.0.1', allowHalfOpen: true, noDelay: true });
    for (const [one, other] of [
      [socket, relay],
      [relay, socket],
    ] as const)
      one.on('error', () => other.destroy()).pipe(other);
  }
}
