/** Gives the rows of each statement in `sql`, as text. `copied` is what a COPY in it reads. */
export type Ask = (sql: string, copied?: string) => Promise<string[][][]>;

export const literal = (text: string) => `E'${text.replace(/['\\]/g, '$&$&')}'`;

export const NEEDS_SERVER = 'Give postgresStore() the "url" of a server.';
