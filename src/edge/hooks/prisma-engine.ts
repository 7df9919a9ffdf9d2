import { resolve } from 'node:path';
import type { Effect } from '../../core/world/effect';
import type { Start } from './read-command';

const ENGINE = /[\\/](schema|migration)-engine[^\\/]*$/;
const ADDRESS = /(?<=^|")(?:(?:postgres(?:ql)?|mysql):\/\/|file:(?!\/\/))[^"]+/g;

/**
 * Prisma migrates in a native program, which a build may start. It may use any database that it is told of, such as a
 * `directUrl` from .env, so it counts as connecting to each.
 */
export function databasesOf({ file, args, env, cwd }: Start): Effect[] {
  const addresses = ENGINE.test(file)
    ? [...args, ...Object.values(env)].flatMap((text) => text?.match(ADDRESS) ?? [])
    : [];
  return addresses.flatMap((address): Effect | [] => {
    if (address.startsWith('file:'))
      return {
        kind: 'file',
        action: 'write to',
        isSqlite: true,
        path: resolve(cwd, address.replace(/^file:|\?.*/g, '')),
      };
    if (!URL.canParse(address)) return [];
    const { protocol, hostname, port } = new URL(address);
    return { kind: 'network', url: `tcp://${hostname}:${port || (protocol === 'mysql:' ? 3306 : 5432)}` };
  });
}
