import { FIXED_SETTINGS, jsonOfRow, type Part, type PostgresTable } from './catalog';
import { literal, LOG_NAME, type Ask } from './sql';

/**
 * Has triggers log every row that comes or goes. The log is a table, so that a rollback takes its entries back.
 * Resolves to the SQL that takes the entries out, whatever the session has set.
 */
export async function installLog(ask: Ask, tables: readonly PostgresTable[]): Promise<string> {
  // Listings leave out the system's schemas and internal triggers. Only a superuser may make those.
  const canHide = `${await ask('show is_superuser')}` === 'on';
  const schema = canHide ? 'information_schema' : LOG_NAME;
  const log = `${schema}.${LOG_NAME}`;
  const statements = [
    ...(canHide ? [] : [`create schema ${schema}`, `grant usage on schema ${schema} to public`]),
    // A sequence would put the entries in order too, but lastval() would then give its number to the app.
    `create table ${log} (place pg_lsn default pg_current_wal_insert_lsn(), source int, count int, json text)`,
    // The app may take another role.
    `grant select, delete on ${log} to public`,
    ...tables.flatMap((table, index) =>
      table.parts.flatMap((part, at) => triggersFor(log, table, index, part, `${log}_${index}_${at}`)),
    ),
    ...(canHide ? guardTriggers(log) : []),
  ];
  await ask(statements.join(';'));
  return `start transaction read write, isolation level read committed; set local client_encoding = 'UTF8';
    with taken as (delete from ${log} returning *) select source, count, json from taken order by place; commit`;
}

/** Hides the triggers, and turns them on again after DISABLE TRIGGER ALL. */
function guardTriggers(log: string): string[] {
  const body = `declare statement text; begin
    for statement in select format('alter table only %s enable always trigger %I', tgrelid::regclass, tgname)
      from pg_catalog.pg_trigger where tgname ~ '^${LOG_NAME}' and tgenabled <> 'A'
    loop execute statement; end loop; end`;
  return [
    `update pg_trigger set tgisinternal = true where tgname ~ '^${LOG_NAME}'`,
    `create function ${log}_guard() returns event_trigger language plpgsql security definer as ${literal(body)}`,
    `create event trigger ${LOG_NAME} on ddl_command_end when tag in ('ALTER TABLE') execute function ${log}_guard()`,
    `alter event trigger ${LOG_NAME} enable always`,
  ];
}

function triggersFor(log: string, table: PostgresTable, index: number, part: Part, logger: string): string[] {
  const { sqlName, virtual } = part;
  // A trigger's rows have null for a virtual column, so its value is computed here.
  const note = (count: number, rows: string) =>
    `insert into ${log} (source, count, json) select ${index}, ${count}, ${jsonOfRow(table, virtual)} from ${rows} r`;
  const body = `#variable_conflict use_column
    begin
      if tg_op = 'TRUNCATE' then ${note(-1, `only ${sqlName}`)}; end if;
      if tg_op in ('UPDATE', 'DELETE') then ${note(-1, '(select old.*, tg_relid as tableoid)')}; end if;
      if tg_op in ('UPDATE', 'INSERT') then ${note(1, '(select new.*, tg_relid as tableoid)')}; end if;
      return null;
    end`;
  const [rows, truncate, run] = [`${LOG_NAME}_rows`, `${LOG_NAME}_truncate`, `execute function ${logger}()`];
  return [
    `create function ${logger}() returns trigger language plpgsql security definer set search_path from current
       ${FIXED_SETTINGS.map((setting) => `set ${setting}`).join(' ')} as ${literal(body)}`,
    `create trigger ${rows} after insert or update or delete on ${sqlName} for each row ${run}`,
    `create trigger ${truncate} before truncate on ${sqlName} for each statement ${run}`,
    `alter table only ${sqlName} enable always trigger ${rows}, enable always trigger ${truncate}`,
  ];
}
