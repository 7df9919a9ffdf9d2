import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, resolve } from 'node:path';
import { UsageError } from '../../../util/text/usage-error';
import { spawnTied } from '../../spawn-tied';

const TRIES = 5;
/** `@admin` has all that writes a file, loads code, reconfigures the server or joins it to another, but for MIGRATE. */
const COMMANDS = '+@all -@admin -migrate +config|get +client|list +client|unblock';

export interface StartedRedis {
  url: string;
  pid: number;
  /** Resolves once the server has ended. */
  stop(): Promise<void>;
}

export const redisUrl = (port: number, password?: string) =>
  `redis://${password === undefined ? '' : `default:${password}@`}127.0.0.1:${port}`;

export function findRedis(): string {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  const files = folders.flatMap((folder) => ['redis-server', 'valkey-server'].map((name) => resolve(folder, name)));
  const program = files.find((file) => existsSync(file));
  if (program !== undefined) return program;
  throw new UsageError(
    'redisStore() needs redis-server or valkey-server on PATH, and found neither. ' +
      'Install one with "apt install redis-server" or "brew install redis".',
  );
}

/** Starts an empty server on loopback, which keeps nothing on disk and cannot outlive this process or thread. */
export async function startRedis({ hasPassword = true, program = findRedis() } = {}): Promise<StartedRedis> {
  const random = () => randomBytes(16).toString('hex');
  for (let tries = 1; ; tries++) {
    const [port, password] = [await freePort(), hasPassword ? random() : undefined];
    // Redis refuses to start in a locale that is not installed.
    const { child, stop } = spawnTied([program, '-'], { cwd: tmpdir(), env: { ...process.env, LC_ALL: 'C' } });
    const ended = once(child.once('exit', stop), 'close');
    // The new name of the dump keeps the server from loading one that is there already.
    child.stdin.on('error', () => {}).end(`bind 127.0.0.1
      port ${port}
      save ""
      dbfilename ${random()}.rdb
      notify-keyspace-events KEx
      user default on ${password === undefined ? 'nopass' : `>${password}`} ~* &* ${COMMANDS}\n`);
    let output = '';
    const ready = new Promise<true>((tell) => {
      for (const stream of [child.stdout, child.stderr])
        stream.on('data', (text) => /ready to accept/i.test((output = output.slice(-2000) + text)) && tell(true));
    });
    async function stopAndWait(): Promise<void> {
      stop();
      await ended;
    }
    if ((await Promise.race([ready, ended])) === true)
      return { url: redisUrl(port, password), pid: child.pid as number, stop: stopAndWait };
    if (tries < TRIES && /address (already )?in use/i.test(output)) continue;
    const said = password === undefined ? output : output.replaceAll(password, '[redacted]');
    throw new Error(`${program} ended as it started. It must be version 7 or later.\n${said.trim()}`);
  }
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}
