import { FIXED_SETTINGS, jsonOfRow, type PostgresTable } from './catalog';
import { literal, type Ask } from './sql';

/**
 * Has triggers log every row that comes or goes. The log is a table, so that a rollback takes its entries back.
 * Resolves to the SQL that takes the entries out, whatever the session has set.
 */
export async function installLog(ask: Ask, tables: readonly PostgresTable[]): Promise<string> {
  // A tool that lists the tables leaves out the system's schemas. Only a superuser may write to one.
  const canHide = `${await ask(`select has_schema_privilege('information_schema', 'create')`)}` === 't';
  const schema = canHide ? 'information_schema' : 'agent_scenarios';
  const log = `${schema}.agent_scenarios_log`;
  const statements = [
    ...(canHide ? [] : [`create schema ${schema}`, `grant usage on schema ${schema} to public`]),
    `create table ${log} (id bigint generated always as identity, source int, count int, json text)`,
    // The app may take another role.
    `grant select, delete on ${log} to public`,
    ...tables.flatMap((table, index) =>
      table.parts.flatMap(({ sqlName }, part) => triggersFor(log, table, index, sqlName, `${log}_${index}_${part}`)),
    ),
  ];
  await ask(statements.join(';'));
  return `start transaction read write, isolation level read committed; set local client_encoding = 'UTF8';
    with taken as (delete from ${log} returning *) select source, count, json from taken order by id; commit`;
}

function triggersFor(log: string, table: PostgresTable, index: number, sqlName: string, logger: string): string[] {
  const note = (count: number, row: string) =>
    `insert into ${log} (source, count, json) select ${index}, ${count}, ${jsonOfRow(table, row)}`;
  const body = `#variable_conflict use_variable
    begin
      if tg_op = 'TRUNCATE' then ${note(-1, 'truncated')} from only ${sqlName} truncated; end if;
      if tg_op in ('UPDATE', 'DELETE') then ${note(-1, 'old')}; end if;
      if tg_op in ('UPDATE', 'INSERT') then ${note(1, 'new')}; end if;
      return null;
    end`;
  const run = `execute function ${logger}()`;
  return [
    `create function ${logger}() returns trigger language plpgsql security definer
       ${FIXED_SETTINGS.map((setting) => `set ${setting}`).join(' ')} as ${literal(body)}`,
    `create trigger agent_scenarios_rows after insert or update or delete on ${sqlName} for each row ${run}`,
    `create trigger agent_scenarios_truncate before truncate on ${sqlName} for each statement ${run}`,
    `alter table only ${sqlName} enable always trigger agent_scenarios_rows, enable always trigger agent_scenarios_truncate`,
  ];
}
