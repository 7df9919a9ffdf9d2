/** Gives the rows of each statement in `sql`, as text. `copied` is what a COPY in it reads. */
export type Ask = (sql: string, copied?: string) => Promise<string[][][]>;

export const literal = (text: string) => `E'${text.replace(/['\\]/g, '$&$&')}'`;

/** The name of everything that belongs to the change log starts with this. */
export const LOG_NAME = 'agent_scenarios_log';

export const NEEDS_SERVER = 'Give postgresStore() the "url" of a server.';
