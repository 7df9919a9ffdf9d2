import { rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import type { AppTimer, Order } from './control';

/** A process that waits for a child of its own, as a wrapper may, answers no order. */
const ANSWER_MS = 20;

/** The watched processes and threads of an app, which take the keeper's orders. */
export class Followers {
  private readonly server = createServer((socket) => this.accept(socket));
  /** Each with whether it owes a list. */
  private readonly sockets = new Map<Socket, boolean>();
  private readonly listed: AppTimer[] = [];
  private onListed = (): void => {};
  private readonly clock = { shiftMs: 0, aheadMs: 0, skippedMs: 0 };

  constructor(path: string) {
    rmSync(path, { force: true });
    this.server.listen(path);
  }

  /** Also takes back what early timers have added to the date. */
  shiftClock(shiftMs = this.clock.shiftMs): void {
    if (shiftMs === this.clock.shiftMs && this.clock.aheadMs === 0) return;
    Object.assign(this.clock, { shiftMs, aheadMs: 0 });
    this.tellClock();
  }

  /** A debounce or a loop may read a clock, and wait again if its time has not come. */
  fire(id: string, earlyMs: number, movesDate: boolean): void {
    this.clock.skippedMs += earlyMs;
    if (movesDate) this.clock.aheadMs += earlyMs;
    this.tellClock();
    this.order({ do: 'fire', id });
  }

  /** `untilStill` tells a process that is slow to answer from one that never will. */
  async timers(untilStill: () => Promise<unknown>): Promise<AppTimer[]> {
    const asked = [...this.sockets].flatMap(([socket, owesList]) => (owesList ? [] : socket));
    for (const socket of asked) this.sockets.set(socket, true);
    this.order({ do: 'list' }, asked);
    const isAwaited = () => asked.some((socket) => this.sockets.get(socket));
    const answered = new Promise<void>((resolve) => (this.onListed = () => (isAwaited() ? undefined : resolve())));
    this.onListed();
    await Promise.race([answered, sleep(ANSWER_MS)]);
    if (isAwaited()) await untilStill().then(() => sleep(1));
    return this.listed.splice(0);
  }

  /** A follower ends itself when its connection does. */
  close(): void {
    this.server.close();
    for (const socket of this.sockets.keys()) socket.destroy();
  }

  private accept(socket: Socket): void {
    this.sockets.set(socket, false);
    socket.on('close', () => {
      this.sockets.delete(socket);
      this.onListed();
    });
    createInterface(socket)
      .on('error', () => {})
      .on('line', (line) => {
        for (const timer of JSON.parse(line) as AppTimer[]) this.listed.push(timer);
        this.sockets.set(socket, false);
        this.onListed();
      });
    this.tellClock([socket]);
  }

  private tellClock(sockets?: Socket[]): void {
    const { shiftMs, aheadMs, skippedMs } = this.clock;
    this.order({ do: 'shift clock', ms: shiftMs + aheadMs, skippedMs }, sockets);
  }

  private order(order: Order, sockets = [...this.sockets.keys()]): void {
    for (const socket of sockets) socket.write(`${JSON.stringify(order)}\n`);
  }
}
