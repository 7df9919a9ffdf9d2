import { Duplex } from 'node:stream';
import { runInThisContext } from 'node:vm';
import type { Extension, PGlite } from '@electric-sql/pglite';
import type { Client } from 'pg';
import { shared } from '../../realms';
import type { Driver } from './database';

export const PGLITE = '@electric-sql/pglite';

/** AuthenticationOk and ReadyForQuery. PGlite's one session has started already. */
const WELCOME = Buffer.from('5200000008000000005a0000000549', 'hex');

/** Outside Jest's sandbox, in which PGlite's `import()` would need a flag of Node's. */
function loadOutside(id: string): unknown {
  const outside = runInThisContext('process') as NodeJS.Process;
  return outside.getBuiltinModule('node:module').createRequire(__filename)(id);
}

/** One of the extensions that come with PGlite, or with a package of its makers', if it is installed. */
export function findExtension(name: string): Extension | undefined {
  const id = name.replaceAll('-', '_');
  for (const from of [`${PGLITE}/contrib/${id}`, `${PGLITE}/${id}`, `${PGLITE}-${id === 'vector' ? 'pgvector' : id}`]) {
    try {
      return (loadOutside(from) as Record<string, Extension | undefined>)[id];
    } catch {
      // It may be in the next place.
    }
  }
  return undefined;
}

/** An empty database, and a client of the app's own driver on it, so that values and errors are as a server's. */
export async function startPglite(
  driver: Driver,
  extensions: Record<string, Extension>,
): Promise<{ client: Client; close(): Promise<void> }> {
  const { PGlite: Embedded } = loadOutside(PGLITE) as typeof import('@electric-sql/pglite');
  // Making the files takes four fifths of the time, and is done once for all the test files of a worker.
  const kept = shared<{ files?: Blob }>('empty database', () => ({}), Embedded);
  const db = await Embedded.create({ extensions, loadDataDir: kept.files });
  kept.files ??= await db.dumpDataDir('none');
  const client = new driver.Client({ stream: () => socketTo(db), ssl: false, user: 'postgres', database: 'postgres' });
  // A statement that was in progress hears of it too.
  client.on('error', () => {});
  await client.connect();
  return { client, close: () => db.close() };
}

function socketTo(db: PGlite): Duplex {
  let hasStarted = false;
  const socket: Duplex = new Duplex({
    read() {},
    writev(chunks, done) {
      const message = Buffer.concat(chunks.map(({ chunk }) => chunk as Buffer));
      const answer = hasStarted ? db.execProtocolRaw(message) : Promise.resolve(WELCOME);
      hasStarted = true;
      answer.then((bytes) => (socket.push(Buffer.from(bytes)), done()), done);
    },
  });
  return Object.assign(socket, {
    setNoDelay() {},
    connect: () => void Promise.resolve().then(() => socket.emit('connect')),
  });
}
