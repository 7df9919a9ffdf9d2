import { messageOf } from '../../../util/text/message-of';
import { placeIn, splitStatements, type Script, type Statement } from '../scripts/split-statements';
import { quoted } from '../tables';
import type { SqlError } from './proxy/wire';
import { literal, type Ask } from './sql';

const NAME = String.raw`(?:"(?:[^"]|"")+"|[\w$]+)`;
/** What a dump says of the place that it came from. The store's own role owns everything, in the store's own database. */
const OF_SOURCE = new RegExp(
  String.raw`^(\\(restrict|unrestrict|c|connect|encoding|echo|set\s+ON_ERROR_STOP)\b|(create|drop|comment\s+on)\s+database\s|set\s+transaction_timeout\s|alter\s[^;]*[^,\s]\s+owner\s+to\s+${NAME}\s*$)`,
  'i',
);
const ALTER_DATABASE = new RegExp(String.raw`^alter\s+database\s+${NAME}`, 'i');
const CONTROLS_TRANSACTION = /^(begin|start|commit|end|rollback|abort)\b/i;
const GRANTS = /^(grant|revoke|alter\s+default\s+privileges)\s/i;

const FOR_PSQL = 'A line that starts with a backslash is for psql. Remove it.';

const withDetail = (error: unknown, detail: string) => Object.assign(error as Error, { detail });

export interface ScriptRunner {
  ask: Ask;
  isStoreRole(name: string): Promise<boolean>;
}

/** `leavesOut` says which statements of a file are not for this database. The SQL in `setup` is run as it stands. */
export async function runScript(runner: ScriptRunner, script: Script, leavesOut?: RegExp[]): Promise<void> {
  const statements = splitStatements(script.text, 'postgres')
    .filter(({ text }) => !leavesOut || ![OF_SOURCE, ...leavesOut].some((pattern) => pattern.test(text)))
    .map(onOwnDatabase);
  // Migration tools run a file as one transaction, and psql runs each statement by itself. What fails in the first way
  // has left nothing, and in the second either works or shows its line.
  if (!statements.some(standsAlone)) {
    const whole = statements.map(({ text }) => text).join('\n;');
    if (await runner.ask(whole).catch(() => false)) return;
  }
  for (const statement of statements) {
    try {
      if (statement.isCommand) throw withDetail(new Error('This is no SQL'), FOR_PSQL);
      await runStatement(runner, statement, leavesOut !== undefined);
    } catch (error) {
      const { position = 1, detail = '' } = error as SqlError;
      const offset = [...statement.text.slice(0, 2 * Number(position))].slice(0, Number(position) - 1).join('').length;
      throw new Error(`${messageOf(error)}${placeIn(script, statement.at + offset)}. ${detail}`.trim(), {
        cause: error,
      });
    }
  }
}

const standsAlone = ({ text, copied, isCommand }: Statement) =>
  isCommand || copied !== undefined || CONTROLS_TRANSACTION.test(text);

/** By its name, the statement would alter a database of the developer's. */
function onOwnDatabase(statement: Statement): Statement {
  if (!ALTER_DATABASE.test(statement.text)) return statement;
  const rest = literal(statement.text.replace(ALTER_DATABASE, ''));
  return {
    ...statement,
    text: `do ${literal(`begin execute format('alter database %I', current_database()) || ${rest}; end`)}`,
  };
}

async function runStatement(runner: ScriptRunner, statement: Statement, isOfFile: boolean): Promise<void> {
  const { text, copied } = statement;
  try {
    await runner.ask(text, copied);
  } catch (error) {
    const { routine, code, message } = error as SqlError;
    const [, role] = /"(.*)"/.exec(message) ?? [];
    if (role === undefined) throw error;
    if (routine === 'CreateRole' && code === '42710') {
      if (await runner.isStoreRole(role)) return;
      throw withDetail(error, 'A role belongs to the whole server. Drop it there, or do not create it.');
    }
    if (routine !== 'get_role_oid' || !isOfFile) throw error;
    // A dump names roles, and does not make them. Where they cannot be made, nobody can use what they are granted.
    if (await runner.ask(`create role ${quoted(role)}`).catch(() => false))
      return runStatement(runner, statement, isOfFile);
    if (!GRANTS.test(text))
      throw withDetail(error, 'Create it before this line, or give the role in "url" CREATEROLE.');
  }
}
