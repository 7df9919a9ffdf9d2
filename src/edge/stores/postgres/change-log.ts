import { FIXED_SETTINGS, jsonOfRow, type Part, type PostgresTable } from './catalog';
import { literal, LOG_NAME, type Ask } from './sql';

const SETTINGS = `language plpgsql security definer set search_path from current
  ${FIXED_SETTINGS.map((setting) => `set ${setting}`).join(' ')}`;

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
      table.parts.flatMap((part, at) => [
        loggerFor(log, table, index, at),
        ...triggersFor(part, loggerOf(log, index, at)),
      ]),
    ),
    ...(canHide ? guardTriggers(log, tables) : []),
  ];
  await ask(statements.join(';'));
  return `start transaction read write, isolation level read committed; set local client_encoding = 'UTF8';
    with taken as (delete from ${log} returning *) select source, count, json from taken order by place; commit`;
}

/** Hides the triggers, turns them on again after DISABLE TRIGGER ALL, and gives them to a table that takes another's place. */
function guardTriggers(log: string, tables: readonly PostgresTable[]): string[] {
  const hide = `update pg_trigger set tgisinternal = true where tgname ~ '^${LOG_NAME}' and not tgisinternal`;
  // A table that lacks a column cannot be logged yet. If it stays so, the witness names the column.
  const renewals = tables.flatMap((table, index) =>
    table.parts
      .filter(({ sqlName }) => sqlName === table.sqlName)
      .map(
        (part) => `if to_regclass(${literal(part.sqlName)}) is not null and not exists (
          select from pg_trigger where tgrelid = to_regclass(${literal(part.sqlName)}) and tgname ~ '^${LOG_NAME}') then begin
          insert into ${log} (source, count) values (${index}, 0);
          insert into ${log} (source, count, json) select ${index}, 1, ${jsonOfRow(table)} from only ${part.sqlName} r;
          ${triggersFor(part, loggerOf(log, index, 0)).join(';')}; ${hide};
        exception when others then null; end; end if;`,
      ),
  );
  const body = `#variable_conflict use_column
    declare statement text; begin
    ${renewals.join('')}
    for statement in select format('alter table only %s enable always trigger %I', tgrelid::regclass, tgname)
      from pg_catalog.pg_trigger where tgname ~ '^${LOG_NAME}' and tgenabled <> 'A'
    loop execute statement; end loop; end`;
  return [
    hide,
    `create function ${log}_guard() returns event_trigger ${SETTINGS} as ${literal(body)}`,
    `create event trigger ${LOG_NAME} on ddl_command_end
       when tag in ('ALTER TABLE', 'CREATE TABLE', 'CREATE TABLE AS', 'SELECT INTO') execute function ${log}_guard()`,
    `alter event trigger ${LOG_NAME} enable always`,
  ];
}

const loggerOf = (log: string, index: number, at: number) => `${log}_${index}_${at}`;

/** The function that logs the rows of a table's part number `at`. */
function loggerFor(log: string, table: PostgresTable, index: number, at: number): string {
  const { sqlName, virtual } = table.parts[at] as Part;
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
  return `create function ${loggerOf(log, index, at)}() returns trigger ${SETTINGS} as ${literal(body)}`;
}

function triggersFor({ sqlName }: Part, logger: string): string[] {
  const [rows, truncate, run] = [`${LOG_NAME}_rows`, `${LOG_NAME}_truncate`, `execute function ${logger}()`];
  return [
    `create trigger ${rows} after insert or update or delete on ${sqlName} for each row ${run}`,
    `create trigger ${truncate} before truncate on ${sqlName} for each statement ${run}`,
    `alter table only ${sqlName} enable always trigger ${rows}, enable always trigger ${truncate}`,
  ];
}
