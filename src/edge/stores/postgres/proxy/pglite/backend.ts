import { createContext, Script } from 'node:vm';
import type { PGlite } from '@electric-sql/pglite';
import { MessageReader, queryOf, rowsOf, type Message, type Rows } from '../wire';
import { Images, type Emscripten, type Image } from './images';

/** Nothing else can stop WebAssembly that is running. */
const WITH_LIMIT = new Script('work()');
const context: { work?: () => unknown } = createContext();

/** What the backends of one PGlite share. */
interface Machine {
  db: PGlite;
  images: Images;
  /** The backend whose image is in place. */
  running?: Backend;
}

/** A PostgreSQL process, with its own data and its own session. The backends of one PGlite take turns between messages. */
export class Backend {
  private constructor(
    private readonly machine: Machine,
    private image: Image | undefined,
  ) {}

  static of(db: PGlite): Backend {
    const machine: Machine = { db, images: new Images((db as unknown as { Module: Emscripten }).Module) };
    return (machine.running = new Backend(machine, undefined));
  }

  /** A backend that starts as this one now is, and shares nothing with it from then on. */
  fork(): Backend {
    if (this.machine.running === this) this.putAway();
    return new Backend(this.machine, this.image);
  }

  /** Throws if the answer takes longer than the limit. The backend is then of no more use. */
  send(messages: readonly Message[], limitMs?: number): Message[] {
    const { machine } = this;
    if (machine.running !== this) {
      if (!this.image) throw new Error('The database has been dropped.');
      machine.running?.putAway();
      machine.images.restore(this.image);
      machine.running = this;
    }
    const { db } = machine;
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
