import { relative } from 'node:path';
import { auditScenario, notAudited } from '../../commands/audit/audit-scenario';
import type { AuditEntry } from '../../commands/audit/record';
import type { ScenarioHeader } from '../../run/record/record';
import type { Plan } from '../../run/plan';
import { lastResultsOf } from './last-results';

/** What a scenario's test does under `agent-scenarios audit`. The command gives the verdict. */
export async function auditInPlace(plan: Plan, header: ScenarioHeader, rootDir: string): Promise<AuditEntry> {
  const audit = header.expectedToFail
    ? notAudited('It is declared with .failing, so a faulty agent is what passes it.')
    : await auditScenario(plan, (await lastResultsOf(header, rootDir)).history);
  const name = header.project === undefined ? header.name : `${header.name} (${header.project})`;
  return { name, file: relative(process.cwd(), header.file), line: header.line, ...audit };
}
