import { literal } from '../../sql';
import type { Client, Settings } from '../host';
import { dropsStatements, letterOf, messageOf, sqlRunBy, textOf, textsOf, typeOf, type Message } from '../wire';
import type { Backend } from './backend';

/** The parts of a schema that may name a setting of the app's own. */
export const NAMING_SETTINGS = `select prosrc from pg_catalog.pg_proc where oid >= 16384
  union all select concat(pg_get_expr(polqual, polrelid), pg_get_expr(polwithcheck, polrelid)) from pg_catalog.pg_policy`;

/** PostgreSQL lists no setting such as `app.user`, so it is asked for each name that may be one. */
// eslint-disable-next-line no-control-regex -- in a Bind, a value follows its length
const CUSTOM_NAME = /(?<=['\x00-\x1f"]|\b(?:set|local|session|show)\s+)[a-z_]\w*(?:\.\w+)+(?=['\0"\s=;]|$)/gi;

/** What a session has that cannot be taken away and given back, by the word with which SQL would reach it. */
const POSSESSIONS = `select relname::text, 'temporary table' from pg_catalog.pg_class where relnamespace = pg_catalog.pg_my_temp_schema()
  union all select name, 'prepared statement' from pg_catalog.pg_prepared_statements where from_sql
  union all select name, 'cursor' from pg_catalog.pg_cursors where is_holdable
  union all select 'advisory', 'lock' from pg_catalog.pg_locks where locktype = 'advisory'`;

const DRAWS = /\b(insert|nextval)\b/i;

const RESET = 'reset session authorization; reset role; reset all';

/** What one connection would have in a session of its own. */
export interface SessionState {
  client: Client;
  settings: Settings;
  /** The Parse of each of its prepared statements. */
  statements: Map<string, Message>;
  isClosed: boolean;
}

/** PGlite has one session. This gives it the settings and the statements of whichever connection is to use it next. */
export class SessionStates {
  private current: SessionState | undefined;
  private wasReset = false;
  private lastToDraw: SessionState | undefined;
  private readonly customNames = new Set<string>();
  private readonly prepared = new Map<string, Message>();
  private owners = new Map<string, { kind: string; owner: SessionState }>();

  constructor(schemaTexts: Iterable<string>) {
    for (const text of schemaTexts) this.noteNames(text);
  }

  /** For a fork of the backend, in which the connection that has the session does not go on. */
  fork(): SessionStates {
    const copy = new SessionStates([]);
    for (const name of this.customNames) copy.customNames.add(name);
    for (const [name] of this.prepared) copy.prepared.set(name, Buffer.alloc(0));
    copy.current = this.current && { ...this.current, isClosed: true };
    return copy;
  }

  /** Between transactions. */
  switchTo(backend: Backend, next: SessionState): void {
    const last = this.current;
    if (last === next) return;
    if (last && !last.isClosed) {
      const [settings, possessions] = this.read(backend);
      last.settings = settings;
      this.owners = new Map(possessions.map(([word, kind]) => [word, this.owners.get(word) ?? { kind, owner: last }]));
    }
    this.current = next;
    // A new copy needs a seed, or else random() would give each run the same numbers.
    backend.ask(last ? RESET : `select pg_catalog.setseed(${Math.random()})`);
    const areOwnersGone = [...this.owners.values()].every(({ owner }) => owner.isClosed);
    if (last && areOwnersGone && (last.isClosed || this.owners.size > 0)) {
      backend.ask('close all; deallocate all; select pg_catalog.pg_advisory_unlock_all(); discard temp');
      this.owners.clear();
      this.prepared.clear();
    }
    for (const [name] of next.settings) if (name.includes('.')) this.customNames.add(name);
    if (next.settings.length > 0) backend.ask(`select ${next.settings.map(setting).join()}`);
  }

  /** The session's settings, with its role last, and its possessions. */
  read(backend: Backend): [Settings, Settings] {
    const names = [...this.customNames, 'session_authorization', 'role'].map(literal).join();
    return backend.ask(`
      select name, setting from pg_catalog.pg_settings where source = 'session' and name !~ '^transaction_(isol|read|defer)'
      union all select * from (select name, pg_catalog.current_setting(name, true) setting from unnest(array[${names}]) name) named
        where setting not in ('', 'none') and (name, setting) <> ('session_authorization', 'postgres');
      ${POSSESSIONS}`) as unknown as [Settings, Settings];
  }

  /** What of another connection's this message names, and so might find, where on a server it would not. */
  foreignIn(state: SessionState, message: Message): string | undefined {
    const sql = sqlRunBy(state.statements, message);
    if (this.lastToDraw && this.lastToDraw !== state && /\b(lastval|currval)\s*\(/i.test(sql) && !DRAWS.test(sql))
      return 'inserted since, so lastval() and currval() may give its value';
    if (this.owners.size === 0) return undefined;
    const words = sql.toLowerCase().match(/[\w$]+/g) ?? [];
    for (const [name, { kind, owner }] of this.owners) {
      const isNamed = (word: string) => (kind === 'lock' ? word.includes(name) : word === name.toLowerCase());
      if (owner !== state && words.some(isNamed)) return kind === 'lock' ? 'an advisory lock' : `the ${kind} ${name}`;
    }
    return undefined;
  }

  /** What must go before a message, so that the statement which it names is this connection's. */
  prelude(state: SessionState, message: Message): Message[] {
    const type = typeOf(message);
    if ('QPB'.includes(type)) this.noteNames(message.toString('latin1', 5));
    const name = statementIn(message);
    if (name === undefined) return [];
    const [own, held] = [state.statements.get(name), this.prepared.get(name)];
    // A Parse replaces the unnamed statement by itself.
    if (own === held || (type === 'P' && name === '')) return [];
    const isNeeded = own !== undefined && type !== 'C';
    if (isNeeded) this.prepared.set(name, own);
    else this.prepared.delete(name);
    return [messageOf('C', `S${name}`), ...(isNeeded ? [own] : [])];
  }

  /** Notes what a message has done to the session. */
  note(backend: Backend, state: SessionState, message: Message, answer: readonly Message[]): void {
    const name = statementIn(message);
    if (DRAWS.test(sqlRunBy(state.statements, message))) this.lastToDraw = state;
    for (const each of answer) {
      const type = typeOf(each);
      if (name !== undefined && type === '1')
        [state.statements, this.prepared].forEach((map) => map.set(name, message));
      if (name !== undefined && type === '3') [state.statements, this.prepared].forEach((map) => map.delete(name));
      // A Query of ours may follow, which takes the unnamed statement away.
      if (type === 'Z') this.prepared.delete('');
      const tag = type === 'C' ? textOf(each) : '';
      if (dropsStatements(each)) [state.statements, this.prepared].forEach((map) => map.clear());
      if (tag === 'RESET' || tag === 'DISCARD ALL') this.wasReset = true;
    }
    // On a server, RESET goes back to what the connection began with.
    if (this.wasReset && answer.some((each) => typeOf(each) === 'Z' && letterOf(each) === 'I')) {
      this.wasReset = false;
      const now = new Set(this.read(backend)[0].map(([each]) => each.toLowerCase()));
      const lost = state.client.settings.filter(([each]) => !now.has(each.toLowerCase()));
      if (lost.length > 0) backend.ask(`select ${lost.map(setting).join()}`);
    }
  }

  private noteNames(text: string): void {
    for (const [name] of text.matchAll(CUSTOM_NAME)) this.customNames.add(name.toLowerCase());
  }
}

const setting = ([name, value]: Settings[number]) =>
  `pg_catalog.set_config(${literal(name)}, ${literal(value)}, false)`;

/** The prepared statement that a message makes, uses or closes. */
function statementIn(message: Message): string | undefined {
  const type = typeOf(message);
  if (type === 'P') return textOf(message);
  if (type === 'B') return textsOf(message, 2)[1];
  return 'DC'.includes(type) && letterOf(message) === 'S' ? textOf(message, 1) : undefined;
}
