// What SQLite's statements do to files. Not every driver can say, so this goes by their text, and what it does not know writes.

export const TOKEN = /--[^\n]*|\/\*[^]*?(?:\*\/|$)|'(?:[^']|'')*'|"(?:[^"]|"")*"|`[^`]*`|\[[^\]]*\]|[\w$]+|\S/g;
const ONLY_READS = /^(select|values|explain|begin|commit|end|rollback|savepoint|release|detach)$/;
const CHANGES_ROWS = /^(insert|update|delete)$/;
/** The pragmas whose value is kept in the file, and those that rewrite it. The others last only for the connection. */
const STORED_PRAGMA = /^(journal_mode|user_version|application_id|schema_version|auto_vacuum|default_cache_size)$/;
const REWRITING_PRAGMA = /^(optimize|incremental_vacuum|wal_checkpoint)$/;

export interface SqlEffects {
  /** Whether it writes to the connection's databases. */
  writes: boolean;
  /** The files that `ATTACH` opens and that `VACUUM INTO` makes. `undefined` is one that is not given as plain text. */
  attaches: (string | undefined)[];
  creates: (string | undefined)[];
}

export function readSql(sql: string): SqlEffects {
  const effects: SqlEffects = { writes: false, attaches: [], creates: [] };
  let statement: string[] = [];
  for (const token of [...(sql.match(TOKEN) ?? []), ';']) {
    if (token === ';') {
      if (statement.length > 0) readStatement(statement, effects);
      statement = [];
    } else if (!/^(--|\/\*)/.test(token)) statement.push(token);
  }
  return effects;
}

export const unquoted = (token: string) =>
  token.replace(/^(['"`[])([^]*).$/, (_, quote: string, text: string) => text.replaceAll(quote + quote, quote));

function fileIn([token = '', ...more]: string[]): string | undefined {
  return /^['"]/.test(token) && more.length === 0 ? unquoted(token) : undefined;
}

function readStatement(tokens: string[], effects: SqlEffects): void {
  const words = tokens.map((token) => token.toLowerCase());
  const [verb = '', second] = words;
  if (verb === 'attach')
    effects.attaches.push(fileIn(tokens.slice(second === 'database' ? 2 : 1, words.indexOf('as'))));
  else if (verb === 'vacuum' && words.includes('into'))
    effects.creates.push(fileIn(tokens.slice(words.indexOf('into') + 1)));
  else if (verb === 'pragma') {
    const [name = '', ...value] = words.slice(words[2] === '.' ? 3 : 1).map(unquoted);
    effects.writes ||= REWRITING_PRAGMA.test(name) || (STORED_PRAGMA.test(name) && value.length > 0);
  } else if (verb === 'with') effects.writes ||= words.some((word) => CHANGES_ROWS.test(word) || word === 'into');
  else effects.writes ||= !ONLY_READS.test(verb);
}
