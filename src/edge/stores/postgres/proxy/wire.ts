// PostgreSQL's wire protocol, version 3, as far as a proxy must read it.

/** A whole message: one letter, its length, and its body. */
export type Message = Buffer;

/** The rows of one statement, as text. */
export type Rows = (string | null)[][];

/** The fields of an ErrorResponse that are acted on. */
export interface SqlError {
  message: string;
  code?: string;
  detail?: string;
  position?: string;
  /** The server's function that raised it. Unlike the message, it is the same in every language. */
  routine?: string;
}

const HEAD = 5;

export const typeOf = (message: Message) => String.fromCharCode(message[0] ?? 0);

/** The texts with which a message's body starts, after `skipped` bytes. */
export function textsOf(message: Message, count: number, skipped = 0): string[] {
  let from = HEAD + skipped;
  return Array.from({ length: count }, () => {
    const to = message.indexOf(0, from);
    return message.toString('utf8', from, (from = to + 1) - 1);
  });
}

export const textOf = (message: Message, skipped = 0) => textsOf(message, 1, skipped)[0] as string;

/** The SQL of a Query or a Parse. */
export const sqlOf = (message: Message) =>
  typeOf(message) === 'Q' ? textOf(message) : typeOf(message) === 'P' ? textsOf(message, 2)[1] : undefined;

/** The letter in a ReadyForQuery (I, T or E), or in a Describe or a Close (S or P). */
export const letterOf = (message: Message) => String.fromCharCode(message[HEAD] ?? 0);

/** A Query, a Sync or a FunctionCall: each is answered with a ReadyForQuery. */
export const endsBatch = (message: Message) => 'QSF'.includes(typeOf(message));

/** The tag of a command that removes all of a session's prepared statements. */
export const dropsStatements = (message: Message) =>
  typeOf(message) === 'C' && /^(DISCARD|DEALLOCATE) ALL$/.test(textOf(message));

/** Numbers go as four bytes, and texts with a NUL after them. */
export function messageOf(type: string, ...parts: (string | number | Buffer)[]): Message {
  const body = parts.map((part) => {
    if (typeof part !== 'number') return typeof part === 'string' ? Buffer.from(`${part}\0`) : part;
    const bytes = Buffer.alloc(4);
    bytes.writeInt32BE(part);
    return bytes;
  });
  const message = Buffer.concat([Buffer.from(type.padEnd(HEAD)), ...body]);
  message.writeInt32BE(message.length - 1, 1);
  return message;
}

export const SYNC = messageOf('S');
export const READY = messageOf('Z', Buffer.from('I'));

export const errorMessage = (severity: 'ERROR' | 'FATAL', code: string, text: string) =>
  messageOf('E', `S${severity}`, `V${severity}`, `C${code}`, `M${text}`, '');

export function errorOf(message: Message): SqlError {
  const fields = message.toString('utf8', HEAD).split('\0');
  const field = (letter: string) => fields.find((each) => each.startsWith(letter))?.slice(1);
  return { message: field('M') ?? '', code: field('C'), detail: field('D'), position: field('P'), routine: field('R') };
}

/** A Query, with the rows that its COPY is to read. */
export const queryOf = (sql: string, copied?: string): Message[] =>
  copied === undefined
    ? [messageOf('Q', sql)]
    : [messageOf('Q', sql), messageOf('d', Buffer.from(copied)), messageOf('c')];

/** The rows of each statement in an answer. Throws its error, if it has one. */
export function rowsOf(answer: readonly Message[]): Rows[] {
  const results: Rows[] = [];
  const rows: Rows = [];
  for (const message of answer) {
    const type = typeOf(message);
    if (type === 'E') throw Object.assign(new Error(), errorOf(message));
    if (type === 'D') rows.push(cellsOf(message));
    if (type === 'C') results.push(rows.splice(0));
  }
  return results;
}

export function cellsOf(row: Message): Rows[number] {
  let at = HEAD + 2;
  return Array.from({ length: row.readInt16BE(HEAD) }, () => {
    const length = row.readInt32BE(at);
    at += 4;
    return length < 0 ? null : row.toString('utf8', at, (at += length));
  });
}

/** Cuts a stream into messages. */
export class MessageReader {
  private chunks: Buffer[] = [];
  private size = 0;
  private needed = HEAD;

  push(chunk: Buffer): Message[] {
    this.chunks.push(chunk);
    if ((this.size += chunk.length) < this.needed) return [];
    let rest = Buffer.concat(this.chunks);
    const messages: Message[] = [];
    while ((this.needed = rest.length < HEAD ? HEAD : Math.max(HEAD, rest.readInt32BE(1) + 1)) <= rest.length) {
      messages.push(rest.subarray(0, this.needed));
      rest = rest.subarray(this.needed);
    }
    [this.chunks, this.size] = [[rest], rest.length];
    return messages;
  }
}

/** The SQL that a message has, or binds values to. `statements` has the Parse of each prepared statement. */
export function sqlRunBy(statements: ReadonlyMap<string, Message>, message: Message): string {
  const statement = typeOf(message) === 'B' ? statements.get(textsOf(message, 2)[1] as string) : message;
  return (statement && sqlOf(statement)) ?? '';
}
