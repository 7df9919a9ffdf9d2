import { createContext, Script } from 'node:vm';
import type { PGlite } from '@electric-sql/pglite';
import { MessageReader, queryOf, rowsOf, type Message, type Rows } from '../wire';
import { Images, type Emscripten, type Image } from './images';

/** Nothing else can stop WebAssembly that is running. */
const WITH_LIMIT = new Script('work()');

/** What the backends of one PGlite share. */
interface Machine {
  db: PGlite;
  images: Images;
  context: { work?: () => unknown };
  /** The backend whose image is in place. */
  running?: Backend;
}

/** One PostgreSQL process, with its own data and its own session. The backends of one PGlite take turns between messages. */
export class Backend {
  private constructor(
    private readonly machine: Machine,
    private image: Image | undefined,
    private firstSql?: string,
  ) {}

  static of(db: PGlite): Backend {
    const images = new Images((db as unknown as { Module: Emscripten }).Module);
    const machine: Machine = { db, images, context: createContext() };
    return (machine.running = new Backend(machine, undefined));
  }

  /** A backend that starts as this one now is, and shares nothing with it from then on. The fork runs `firstSql` when it is first used. */
  fork(firstSql?: string): Backend {
    if (this.machine.running === this) this.putAway();
    return new Backend(this.machine, this.image, firstSql);
  }

  /** Throws if the answer takes longer than the limit. The backend is then of no more use. */
  send(messages: readonly Message[], limitMs?: number): Message[] {
    const { machine } = this;
    if (machine.running !== this) {
      if (!this.image) throw new Error('The database has been dropped.');
      machine.running?.putAway();
      machine.images.restore(this.image);
      machine.running = this;
      const { firstSql } = this;
      this.firstSql = undefined;
      if (firstSql) this.ask(firstSql);
    }
    const { db, context } = machine;
    const [bytes, chunks] = [Buffer.concat(messages), [] as Buffer[]];
    const onRawData = (chunk: Uint8Array) => chunks.push(Buffer.from(chunk));
    // Both have answered by the time they return. Since 0.4, the second keeps all that it has ever answered.
    context.work = () =>
      (db as Partial<PGlite>).execProtocolRawStream
        ? db.execProtocolRawStream(bytes, { syncToFs: false, onRawData }).catch(() => {})
        : onRawData(db.execProtocolRawSync(bytes));
    if (limitMs === undefined) context.work();
    else WITH_LIMIT.runInContext(context, { timeout: limitMs });
    return new MessageReader().push(Buffer.concat(chunks));
  }

  ask(sql: string): Rows[] {
    return rowsOf(this.send(queryOf(sql)));
  }

  drop(): void {
    if (this.machine.running === this) this.machine.running = undefined;
    this.image = undefined;
  }

  private putAway(): void {
    this.image = this.machine.images.take(this.image);
    this.machine.running = undefined;
  }
}
