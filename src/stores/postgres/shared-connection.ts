import { clearInterval, setInterval } from 'node:timers';
import type { Client } from 'pg';
import { ask, literal } from './catalog';
import { LOG } from './change-log';

/** By sequence, its last value and whether that has been drawn. */
export type Sequences = readonly string[][];

/** Whoever has the connection, or waits for it. */
export interface Holder {
  branch: { sequences: Sequences };
  /** It has been in a transaction for long, and has sent nothing. */
  readonly isStuck: boolean;
}

/** Entries that were rolled back still take room, and every read of the log passes over them. */
const TURNS_BETWEEN_CLEARING = 200;
const CHECK_EVERY_MS = 250;

/** PGlite's one connection, which is had for one transaction at a time. Sequences do not roll back, so they are swapped. */
export class SharedConnection {
  private holder: Holder | undefined;
  private readonly waiting = new Map<Holder, () => void>();
  private lastBranch: Holder['branch'] | undefined;
  private turns = 0;

  constructor(
    readonly client: Client,
    private readonly sequenceNames: readonly string[],
  ) {}

  /** Resolves to false if the connection is held by one of the same run's, which seems to be waiting for this. */
  async take(holder: Holder): Promise<boolean> {
    if (!this.holder) this.holder = holder;
    else if (!(await this.wait(holder))) return false;
    try {
      if (++this.turns % TURNS_BETWEEN_CLEARING === 0) await ask(this.client, `truncate ${LOG}`);
      if (this.lastBranch !== holder.branch) await this.swapSequences(holder.branch);
    } catch (error) {
      this.release();
      throw error;
    }
    return true;
  }

  release(): void {
    const [[next, wake] = []] = this.waiting;
    this.holder = next;
    wake?.();
  }

  async readSequences(): Promise<Sequences> {
    if (this.sequenceNames.length === 0) return [];
    const selects = this.sequenceNames.map((name) => `select last_value, is_called from ${name}`);
    return (await ask(this.client, selects.join(' union all '))).flat();
  }

  /** Has the next transaction start from these, whatever the database holds. */
  resetSequences(branch: Holder['branch'], sequences: Sequences): void {
    branch.sequences = sequences;
    this.lastBranch = undefined;
  }

  private async swapSequences(branch: Holder['branch']): Promise<void> {
    const found = await this.readSequences();
    if (this.lastBranch) this.lastBranch.sequences = found;
    this.lastBranch = branch;
    const changes = this.sequenceNames.flatMap((name, at) => {
      const [value, isCalled] = branch.sequences[at] ?? [];
      return `${found[at]}` === `${value},${isCalled}` ? [] : `setval(${literal(name)}, ${value}, '${isCalled}')`;
    });
    if (changes.length > 0) await ask(this.client, `select ${changes.join()}`);
  }

  private wait(holder: Holder): Promise<boolean> {
    return new Promise((resolve) => {
      const end = (isTaken: boolean) => {
        clearInterval(timer);
        this.waiting.delete(holder);
        resolve(isTaken);
      };
      const check = () => this.holder?.branch === holder.branch && this.holder.isStuck && end(false);
      const timer = setInterval(check, CHECK_EVERY_MS);
      this.waiting.set(holder, () => end(true));
    });
  }
}
