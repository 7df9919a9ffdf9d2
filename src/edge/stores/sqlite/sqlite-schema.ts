import type { JsonObject } from '../../../util/json/json';
import { TOKEN, unquoted } from '../../hooks/read-sql';
import type { Database } from '../drivers';
import { quoted, type Column, type Constraint, type Definitions, type Table } from '../tables';
import { readVirtualTable, type VirtualTable } from './virtual-tables';

/** Settings of a connection, which its file does not keep. Not `foreign_keys`, which dumps and migrations turn off. */
const PRAGMAS = {
  recursive_triggers: 'pragma recursive_triggers',
  reverse_unordered_selects: 'pragma reverse_unordered_selects',
  trusted_schema: 'pragma trusted_schema',
  case_sensitive_like: `select 'a' not like 'A'`,
};

/** Not SQLite's own tables, which ANALYZE makes. */
const OBJECTS = `select type, name, sql from main.sqlite_master where name not glob 'sqlite_*' order by name`;

/** A key with no index of its own is the rowid, which SQLite gives. Any other key is required, even with no NOT NULL. */
const COLUMNS = `
  select name, type, pk, hidden, hidden = 2 as isComputed, hidden > 1 as isGenerated,
    not hidden and coalesce(lower(dflt_value), 'null') = 'null'
      and iif(pk, exists (select 1 from pragma_index_list(:name) where origin = 'pk'), "notnull") as isRequired
  from pragma_table_xinfo(:name, 'main')`;

/** A foreign key may spell its parent in another case, and may leave out the columns of a primary key. */
const FOREIGN_KEYS = `
  select t.name as parent, json_group_array(f."from") as own, json_group_array(c.name) as theirs
  from pragma_foreign_key_list(?) f, main.sqlite_master t, pragma_table_xinfo(t.name) c
  where t.type = 'table' and t.name = f."table" collate nocase and coalesce(c.name = f."to" collate nocase, c.pk = f.seq + 1)
  group by f.id`;

type SchemaObject = Record<'type' | 'name' | 'sql', string>;

export interface SqliteTable extends Table {
  /** A column that is computed as it is read may need a function that only the app's connection has. */
  columns: (Column & { isComputed?: boolean; isGenerated?: boolean })[];
  /** The columns of each index by which REPLACE may delete a row with another key, and their collations. */
  uniqueBy: [column: string, collation: string][][];
  /** It has a unique index that cannot be searched by its columns alone. */
  hasOtherUnique?: boolean;
  /** For a table WITHOUT ROWID, the SQL for the order in which its rows are stored. */
  order?: string;
  /** The table on which triggers see its writes, and the key there. */
  watched?: { name: string; key: readonly string[] };
  virtual?: VirtualTable;
}

/** What the copies of one store share. */
export interface Schema {
  /** Those in the state. */
  tables: readonly SqliteTable[];
  virtualTables: readonly VirtualTable[];
  definitions: Definitions;
  pragmas: string;
}

/** What runs start from, or what a copy held when it was last read. */
export interface Image {
  bytes: Buffer;
  data: JsonObject;
  schema: Schema;
}

/** The first value that a query gives. */
export const valueOf = (db: Database, sql: string): unknown => db.prepare(sql).pluck().get();

const all = <Row>(db: Database, sql: string, ...values: unknown[]) =>
  db
    .prepare(sql)
    .safeIntegers(false)
    .all(...values) as Row[];

export function schemaOf(db: Database): Schema {
  const [attached] = all<{ name: string }>(
    db,
    `select name from pragma_database_list where name not in ('main', 'temp')`,
  );
  if (attached)
    throw new Error(`It attaches ${attached.name}, and only one database is copied. Make a store for each.`);
  const kinds = all<SchemaObject>(db, `select name, type from pragma_table_list where schema = 'main'`);
  const kindOf = new Map(kinds.map(({ name, type }) => [name, type]));
  const objects = all<SchemaObject>(db, OBJECTS).filter(({ type }) => type === 'table');
  const virtualTables = objects.flatMap(
    ({ name, sql }) => (kindOf.get(name) === 'virtual' ? readVirtualTable(db, name, sql) : undefined) ?? [],
  );
  const tables = objects.flatMap(({ name, sql }): SqliteTable | [] => {
    const virtual = virtualTables.find((each) => each.name === name);
    if (virtual && virtual.content !== 'external') return withRowid(virtual);
    const isShadow = virtualTables.some(({ shadows }) => shadows.includes(name));
    if (isShadow || kindOf.get(name) === 'virtual') return [];
    const table = describeTable(db, name, sql);
    return kindOf.get(name) === 'table' ? { ...table, watched: { name, key: table.key } } : table;
  });
  const pragmas = Object.entries(PRAGMAS).map(([name, read]) => `pragma ${name} = ${Number(valueOf(db, read))};`);
  return { tables, virtualTables, definitions: readDefinitions(db), pragmas: pragmas.join('') };
}

function describeTable(db: Database, name: string, sql: string): SqliteTable {
  const columns = all<SqliteTable['columns'][number] & { pk: number; hidden: number }>(db, COLUMNS, { name });
  const inKey = columns.filter(({ pk }) => pk > 0).sort((one, other) => one.pk - other.pk);
  const indexes = all<{ name: string; origin: string; partial: number }>(
    db,
    `select * from pragma_index_list(?) where "unique"`,
    name,
  );
  const constraints = [...checksIn(sql, columns), ...foreignKeysOf(db, name)];
  if (inKey.length > 0 && !indexes.some(({ origin }) => origin === 'pk'))
    constraints.push({ name: `${name}.${inKey[0]?.name}`, columns: inKey.map((each) => each.name), unique: 'wholly' });
  const uniqueBy = indexes.flatMap((index) => {
    const parts = all<{ name: string | null; coll: string }>(
      db,
      'select * from pragma_index_xinfo(?) where key',
      index.name,
    );
    const named = parts.flatMap((part) => part.name ?? []);
    const unique = index.partial || named.length < parts.length ? 'partly' : 'wholly';
    constraints.push({ name: named.map((column) => `${name}.${column}`).join(', '), columns: named, unique });
    if (index.origin === 'pk' && parts.every(({ coll }) => /^binary$/i.test(coll))) return [];
    const isPlain =
      !index.partial && parts.every((part) => columns.some((each) => each.name === part.name && !each.hidden));
    return [isPlain ? parts.map((part): [string, string] => [`${part.name}`, part.coll]) : undefined];
  });
  // Given a table's name, this pragma answers only for one WITHOUT ROWID.
  const order = all<{ name: string; coll: string; desc: number }>(
    db,
    'select * from pragma_index_xinfo(?) where key',
    name,
  ).map((part) => `${quoted(part.name)} collate ${quoted(part.coll)} ${part.desc ? 'desc' : 'asc'}`);
  return {
    name,
    columns,
    constraints,
    order: order.join() || undefined,
    key: inKey.map((column) => column.name),
    uniqueBy: uniqueBy.filter((parts) => parts !== undefined),
    hasOtherUnique: uniqueBy.includes(undefined),
  };
}

const foreignKeysOf = (db: Database, name: string) =>
  all<Record<'parent' | 'own' | 'theirs', string>>(db, FOREIGN_KEYS, name).map(
    ({ parent, own, theirs }): Constraint => ({
      name: 'FOREIGN KEY',
      columns: JSON.parse(own) as string[],
      parent: { table: parent, columns: JSON.parse(theirs) as string[] },
    }),
  );

/** No pragma lists a table's checks. An error calls one by its name, or else by its text. */
function checksIn(sql: string, columns: readonly Column[]): Constraint[] {
  const tokens = [...sql.matchAll(TOKEN)];
  return tokens.flatMap(([word], at) => {
    if (!/^check$/i.test(word)) return [];
    let depth = 0;
    const end = tokens.slice(at + 1).find(([token]) => (depth += Number(token === '(') - Number(token === ')')) === 0);
    const check = sql.slice((tokens[at + 1]?.index ?? 0) + 1, end?.index).trim();
    const words = (check.match(TOKEN) ?? []).map((token) => (token[0] === "'" ? '' : unquoted(token).toLowerCase()));
    const name = /^constraint$/i.test(`${tokens[at - 2]}`) ? unquoted(`${tokens[at - 1]}`) : check;
    return {
      name,
      check,
      columns: columns.map((each) => each.name).filter((each) => words.includes(each.toLowerCase())),
    };
  });
}

function withRowid(virtual: VirtualTable): SqliteTable {
  const { name, module, columns, rowsIn } = virtual;
  // The first column of an R*Tree is its rowid.
  const own = module === 'rtree' && columns[0]?.name !== '_shape' ? columns[0] : undefined;
  const rowid = own ?? { name: 'rowid', type: 'integer' };
  const watched = rowsIn === undefined ? undefined : { name: rowsIn, key: ['rowid'] };
  return { name, virtual, watched, uniqueBy: [], key: [rowid.name], columns: own ? columns : [rowid, ...columns] };
}

const normalForms = new Map<string, string>();

/** An object that is declared again with other spaces, comments or quotes is the same. */
export function readDefinitions(db: Database): Definitions {
  function normalForm({ type, sql }: SchemaObject): string {
    const tokens = (sql.match(TOKEN) ?? []).filter((token) => !/^(--|\/\*)/.test(token));
    const words = tokens.map((token) => (/^["`[]\w+.$/.test(token) ? unquoted(token) : token));
    // The app sees the case of a column's name.
    return words
      .map((word, at) => (type !== 'table' && /^\w/.test(tokens[at] ?? '') ? word.toLowerCase() : word))
      .join(' ');
  }
  return new Map(
    all<SchemaObject>(db, OBJECTS).map((object) => {
      if (!normalForms.has(object.sql)) normalForms.set(object.sql, normalForm(object));
      return [`${object.type} ${object.name}`, normalForms.get(object.sql) ?? ''];
    }),
  );
}
