import type { QueryResult } from 'pg';
import { ask, FIXED_SETTINGS, jsonOfRow, literal, type PostgresTable, type Queryable } from './catalog';

export const LOG = 'agent_scenarios.log';
export const LOG_COLUMNS = 'source, count, text, json';
/** While this setting is on, nothing is logged. */
export const RESTORING = 'agent_scenarios.restoring';

/** Differs after any change to what the app's schema holds. Objects from 16384 on are the user's. */
export const SCHEMA_DIGEST = `
  with own as (select oid, relname, relnamespace from pg_catalog.pg_class where oid >= 16384 and relpersistence <> 't' and relkind not in ('t', 'i'))
  select md5(string_agg(part, ',' order by part)) from (
    select own::text from own
    union all select (attrelid, attname, atttypid, atttypmod, attnotnull, atthasdef)::text from pg_catalog.pg_attribute where attrelid in (select oid from own)
    union all select indexrelid::text from pg_catalog.pg_index where indrelid in (select oid from own)
    union all select oid::text from pg_catalog.pg_constraint where conrelid in (select oid from own)
    union all select (oid, tgenabled)::text from pg_catalog.pg_trigger where tgrelid in (select oid from own)
  ) parts(part)`;

const KEEPS_SCHEMA =
  /^(SELECT|INSERT|UPDATE|DELETE|MERGE|TRUNCATE|BEGIN|START|COMMIT|ROLLBACK|SAVEPOINT|RELEASE|SET|SHOW)$/;

/** The digest costs as much as several queries, so it is taken only after a statement like this. */
export function mayChangeSchema(text: string, results: QueryResult | QueryResult[]): boolean {
  // CREATE TABLE AS and SELECT INTO answer as a SELECT does.
  return [results]
    .flat()
    .some(({ command }) => (command === 'SELECT' ? /\b(create|into)\b/i.test(text) : !KEEPS_SCHEMA.test(command)));
}

/** Has triggers log every row that comes or goes. The log is a table, so that a rollback takes its entries back. */
export async function installLog(client: Queryable, tables: readonly PostgresTable[]): Promise<void> {
  const statements = [
    'create schema agent_scenarios',
    `create table ${LOG} (id bigint generated always as identity, source int, count int, text text, json text)`,
    // The app may take another role.
    'grant usage on schema agent_scenarios to public',
    `grant select, delete on ${LOG} to public`,
    ...tables.flatMap(triggersFor),
  ];
  await ask(client, statements.join(';'));
}

function triggersFor(table: PostgresTable, index: number): string[] {
  const { sqlName } = table;
  const log = (count: number, row: string) =>
    `insert into ${LOG} (${LOG_COLUMNS}) select ${index}, ${count}, (${row}.*)::text, ${jsonOfRow(table, row)}`;
  const body = `#variable_conflict use_variable
    begin
      if tg_op = 'TRUNCATE' then ${log(-1, 'truncated')} from only ${sqlName} truncated; end if;
      if tg_op in ('UPDATE', 'DELETE') then ${log(-1, 'old')}; end if;
      if tg_op in ('UPDATE', 'INSERT') then ${log(1, 'new')}; end if;
      return null;
    end`;
  const run = `when (current_setting('${RESTORING}', true) is distinct from 'on') execute function agent_scenarios.log_${index}()`;
  return [
    `create function agent_scenarios.log_${index}() returns trigger language plpgsql security definer
       ${FIXED_SETTINGS.map((setting) => `set ${setting}`).join(' ')} as ${literal(body)}`,
    `create trigger agent_scenarios_rows after insert or update or delete on ${sqlName} for each row ${run}`,
    `create trigger agent_scenarios_truncate before truncate on ${sqlName} for each statement ${run}`,
    `alter table only ${sqlName} enable always trigger agent_scenarios_rows, enable always trigger agent_scenarios_truncate`,
  ];
}
