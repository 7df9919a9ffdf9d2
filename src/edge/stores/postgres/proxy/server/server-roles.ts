import { quoted } from '../../../tables';
import { literal } from '../../sql';
import type { OwnSession } from '../host';

const MARK = literal('Made by agent-scenarios, which will drop it.');
const MARKED = `select rolname from pg_roles where shobj_description(oid, 'pg_authid') = ${MARK}`;
const OTHER_STORE = `select from pg_stat_activity where application_name ~ '^agent_scenarios_[0-9a-f]{24}$' and pid <> pg_backend_pid()`;

/** A role belongs to the whole server, so all stores share those that a setup makes, and the last store drops them. */
export class ServerRoles {
  constructor(private readonly admin: OwnSession) {}

  /** A role is a setup's if it appeared meanwhile, and that setup's SQL named it. Someone else may be using the server. */
  async watch(): Promise<{ hear(sql: string): void; end(): Promise<void> }> {
    const all = () => this.names('select rolname from pg_roles');
    const before = new Set(await all());
    const sent: string[] = [];
    return {
      hear: (sql) => sent.push(sql.toLowerCase()),
      end: async () => {
        for (const name of await all()) {
          if (before.has(name) || !sent.some((sql) => sql.includes(name.toLowerCase()))) continue;
          // Another store that shares it may be marking it too.
          await this.admin.ask(`comment on role ${quoted(name)} is ${MARK}`).catch(() => {});
        }
        sent.length = 0;
      },
    };
  }

  /** Another store that is in its setup has not marked its roles yet. */
  async isOurs(name: string): Promise<boolean> {
    return (await this.names(`select 1 where ${literal(name)} in (${MARKED}) or exists (${OTHER_STORE})`)).length > 0;
  }

  async dropUnused(): Promise<void> {
    // A role that is another user's, or that a database still needs, keeps its mark for a later try.
    for (const name of await this.names(`${MARKED} and not exists (${OTHER_STORE})`))
      await this.admin.ask(`drop role if exists ${quoted(name)}`).catch(() => {});
  }

  private async names(sql: string): Promise<string[]> {
    return (await this.admin.ask(sql)).flat(2) as string[];
  }
}
