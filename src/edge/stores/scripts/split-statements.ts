import { print } from '../../../util/json/print';

/** SQL, and what to call it in an error. */
export interface Script {
  name: string;
  text: string;
}

export interface Statement {
  /** From its first word to its end, with no semicolon. */
  text: string;
  /** Where that is in the script. */
  at: number;
  /** The rows that follow a COPY FROM stdin. */
  copied?: string;
  /** The text is a line for psql or sqlite3, and no SQL. */
  isCommand?: boolean;
}

/** The start of each token that matters: comments, quotes, brackets, commands, and the words that open and close a body. */
const TOKENS = {
  postgres: /--|\/\*|(?<![\w$])(?:[eE]'|\$(?:[a-zA-Z_\u0080-\uffff][\w\u0080-\uffff]*)?\$)|['"();\\]|[\w$]+|\S/g,
  sqlite: /--|\/\*|['"`[();]|[\w$]+|\S/g,
};

/** A statement whose body holds semicolons, between BEGIN and END. */
const HAS_BODY = {
  postgres: /^create (or replace )?(function|procedure) /,
  sqlite: /^create (temp |temporary )?trigger /,
};

export type Dialect = keyof typeof TOKENS;

/** Cuts a script where psql or sqlite3 would. */
export function splitStatements(sql: string, dialect: Dialect): Statement[] {
  const statements: Statement[] = [];
  const tokens = new RegExp(TOKENS[dialect]);
  let [at, depth, words] = [-1, 0, ''];
  /** Moves past the next match, or to the end. */
  function skip(pattern: RegExp): RegExpExecArray | null {
    pattern.lastIndex = tokens.lastIndex;
    const found = pattern.exec(sql);
    tokens.lastIndex = found ? pattern.lastIndex : sql.length;
    return found;
  }
  function end(to: number): void {
    const statement: Statement = { text: sql.slice(at, to), at };
    if (at >= 0) statements.push(statement);
    if (dialect === 'postgres' && words.startsWith('copy ') && /\bfrom\s+stdin\b/i.test(statement.text)) {
      skip(/\r\n?|\n/g);
      const from = tokens.lastIndex;
      statement.copied = sql.slice(from, skip(/(?<=[\r\n])\\\.(?![^\r\n])/g)?.index);
    }
    [at, depth, words] = [-1, 0, ''];
  }

  for (let match; (match = tokens.exec(sql));) {
    const { 0: token, index } = match;
    if (token === '--') skip(/[\r\n]/g);
    else if (token === '/*') {
      const marks = dialect === 'postgres' ? /\/\*|\*\//g : /\*\//g;
      for (let open = 1; open > 0;) open += skip(marks)?.[0] === '/*' ? 1 : -1;
    } else if (at < 0 && token === (dialect === 'postgres' ? '\\' : '.'))
      statements.push({ text: sql.slice(index, skip(/[\r\n]/g)?.index), at: index, isCommand: true });
    else if (token === ';' && depth <= 0) end(index);
    else {
      if (at < 0) at = index;
      const word = token.toLowerCase();
      if (words.length < 40) words += `${word} `;
      if (word === "e'") while (skip(/\\[^]|''?/g)?.[0].length === 2);
      else if (/^(['"`]|\$.*\$)$/.test(token) && (dialect === 'postgres' || token.length === 1))
        skip(new RegExp(token.replaceAll('$', '\\$'), 'g'));
      else if (token === '[' && dialect === 'sqlite') skip(/]/g);
      else if (token === '(' || token === ')') depth += token === '(' ? 1 : -1;
      else if (HAS_BODY[dialect].test(words) && sql[index - 1] !== '.')
        depth += word === 'begin' || word === 'case' ? 1 : word === 'end' ? -1 : 0;
    }
  }
  end(sql.length);
  return statements;
}

/** As in `, in line 2 of "setup": "create tabel"`. */
export function placeIn({ name, text }: Script, at: number): string {
  const before = text.slice(0, at).split(/\r\n?|\n/);
  const line = `${before.at(-1)}${/.*/.exec(text.slice(at, at + 200))?.[0]}`;
  return `, in line ${before.length} of ${name}: ${print(line.trim())}`;
}
