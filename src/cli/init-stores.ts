import { dirname, join } from 'node:path';
import { parseEnv } from 'node:util';
import { readScripts } from '../edge/stores/scripts/read-scripts';
import { orElse } from '../util/or-else';
import { literal, type AppFiles } from './init-files';
import type { Server } from './init-server';

const SAMPLE = /(^|\/)(\.?env(\.\w+)?[.-](example|sample|template|dist)|(example|sample)\.env)$/;
const CONFIG = /(^|\/)((drizzle|prisma)\.config\.[cm]?[jt]s|schema\.prisma)$/;
const MIGRATION = /\/(meta\/_journal\.json|[^/]+\/migration\.sql)$|(?<=(^|\/)migrations)\/([^/]+\/up|[^/]+)\.sql$/;
const DATABASE =
  /^(?!.*(REDIS|MONGO|TEST|SHADOW|PUBLIC))(\w+_)?(DATABASE|POSTGRES(QL)?|PG|DB|SQLITE)_(\w+_)?(UR[LI]|DSN|PATH|FILE(_NAME)?)$/;

/** The entries of `stores`, as lines of code. Of a sample's values, only a URL's scheme is used. */
export function storeLines({ root, find, read }: AppFiles, { cwd, migrate }: Server): string[] {
  const own = (pattern: RegExp) => find(pattern).filter((file) => cwd === '.' || file.startsWith(`${cwd}/`));
  const samples = find(SAMPLE)
    .filter((file) => [cwd, '.'].includes(dirname(file)))
    .flatMap((file) => Object.entries(parseEnv(read(file).replace(/^\s*#.*/gm, ''))) as [string, string][]);
  const named = (name: RegExp, value: RegExp) =>
    samples.flatMap(([key, text]) =>
      /^\w+$/.test(key) && !/TEST|SHADOW/.test(key) && (name.test(key) || value.test(text)) ? key : [],
    );
  const config = own(CONFIG)
    .map(read)
    .join('\n')
    .replace(/^\s*\/\/.*/gm, '');
  const [, configured] = /\b(?:url|connectionString)\s*[:=]\s*(?:process\.)?env(?:\.|[([]['"])(\w+)/.exec(config) ?? [];
  // Prisma migrates by this one.
  const [, direct] = /\bdirectUrl\s*[:=]\s*(?:process\.)?env(?:\.|[([]['"])(\w+)/.exec(config) ?? [];
  const found = [configured ?? [], named(DATABASE, /^(postgres(ql)?|sqlite)(\+\w+)?:/)].flat();
  const [name, ...others] = new Set(found.filter((each, at) => at === 0 || each !== direct));
  const scheme = /^[a-z\d+]+(?=:)/.exec(samples.find(([key]) => key === name)?.[1] ?? '')?.[0];
  const kind = /\b(?:dialect|provider)\s*[:=]\s*['"](?!prisma)(\w+)['"]/.exec(config)?.[1] ?? scheme ?? name ?? '';
  const dialect = /postgres|^PG_/i.test(kind) ? 'postgres' : /sqlite|^file$/i.test(kind) ? 'sqlite' : undefined;
  const folders = [...new Set(own(MIGRATION).map((file) => file.replace(MIGRATION, '')))];
  const [redis] = named(/^(?!.*REST)\w*(REDIS|VALKEY)_UR[LI]$/, /^rediss?:/);
  const cache = redis ? [`cache: redisStore({ env: '${redis}' }),`] : [];
  const [only = ''] = folders;
  const isReadable =
    folders.length === 1 && orElse(() => readScripts(join(root, only), dialect ?? 'postgres'), undefined);
  const from = isReadable && !migrate ? `from: ${literal(only)}, ` : '';
  if (!name || !dialect)
    return [
      `// TODO: No variable was found that is known to hold a PostgreSQL or SQLite address. If the app has one, add:`,
      `// db: postgresStore({ ${from}env: '${name ?? 'NAME'}' }), or sqliteStore`,
      ...cache,
    ];

  const prefix = scheme?.startsWith('sqlite')
    ? `${scheme}:///`
    : scheme === 'file' || /^datasource /m.test(config)
      ? 'file:'
      : '';
  const withDriver = scheme?.includes('+') && `address.replace(/^\\w+/, '${scheme}')`;
  const withDirect = direct && direct !== name && `address, ${direct}: address`;
  const value = dialect === 'sqlite' ? prefix && `\`${prefix}\${address}\`` : withDriver || withDirect;
  return [
    ...(from || migrate
      ? []
      : ['// TODO: No single folder of SQL migrations was found. Unless the app migrates as it starts, add "from".']),
    ...(others.length > 0 ? [`// TODO: Check that the app does not use ${others.join(' or ')} too.`] : []),
    `db: ${dialect}Store({ ${from}env: ${value ? `(address) => ({ ${name}: ${value} })` : `'${name}'`} }),`,
    ...cache,
  ];
}
