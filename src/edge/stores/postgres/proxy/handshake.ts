import type { Socket } from 'node:net';
import type { Settings } from './host';
import { messageOf } from './wire';

const [CANCEL, WANTS_TLS, WANTS_GSS] = [80877102, 80877103, 80877104];
const VERSION_3_0 = 196608;
const CLEARTEXT_PASSWORD = 3;
const MAX_BYTES = 10_000;

export type Greeting = { password: string; settings: Settings } | { cancel: { id: number; key: number } };

/** Reads what a client sends before its first statement. The socket is on loopback, so there is no TLS. */
export async function greet(socket: Socket): Promise<Greeting> {
  const body = await readBody(socket);
  const code = body.readInt32BE(0);
  if (code === WANTS_TLS || code === WANTS_GSS) {
    socket.write('N');
    return greet(socket);
  }
  if (code === CANCEL) return { cancel: { id: body.readInt32BE(4), key: body.readInt32BE(8) } };
  if (code !== VERSION_3_0) socket.write(messageOf('v', VERSION_3_0, 0));
  socket.write(messageOf('R', CLEARTEXT_PASSWORD));
  await read(socket, 1);
  const password = (await readBody(socket)).toString().slice(0, -1);
  const pairs = [...body.toString('utf8', 4).matchAll(/([^\0]+)\0([^\0]*)\0/g)];
  const settings = pairs.flatMap(([, name = '', value = '']): Settings => {
    if (name === 'options') return settingsIn(value);
    return ['user', 'database', 'replication'].includes(name) ? [] : [[name, value]];
  });
  return { password, settings };
}

/** Of libpq's `options`, such as `-c search_path=app --work-mem=1MB`. */
function settingsIn(options: string): Settings {
  return [...options.matchAll(/(?:-c\s*|--)([^=\s]+)=((?:\\.|\S)*)/g)].map(([, name = '', value = '']) => [
    name.replaceAll('-', '_'),
    value.replace(/\\(.)/g, '$1'),
  ]);
}

async function readBody(socket: Socket): Promise<Buffer> {
  const length = (await read(socket, 4)).readInt32BE(0);
  if (length <= 4 || length > MAX_BYTES) throw new Error('This is no client of PostgreSQL.');
  return read(socket, length - 4);
}

function read(socket: Socket, size: number): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const end = () => reject(new Error('The client has gone.'));
    function look(): void {
      const bytes = socket.read(size) as Buffer | null;
      if (!bytes) return;
      socket.off('readable', look).off('close', end);
      resolve(bytes);
    }
    socket.on('readable', look).on('close', end);
    look();
  });
}
