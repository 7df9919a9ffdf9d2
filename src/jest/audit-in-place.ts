import { join, relative, sep } from 'node:path';
import { auditScenario, notAudited } from '../audit/audit-scenario';
import { appendEntry, type AuditOrder } from '../audit/entry-files';
import { historyOf } from '../audit/history';
import type { ScenarioHeader } from '../results/record';
import type { Plan } from '../runner/plan';
import { DEFAULT_OUTPUT, readSettings } from '../runner/settings';
import { Secrets } from '../text/secrets';

/** What a scenario's test does under `agent-scenarios audit`. The command gives the verdict. */
export async function auditInPlace(
  plan: Plan,
  header: ScenarioHeader,
  order: AuditOrder,
  rootDir: string,
): Promise<void> {
  if (!new RegExp(order.namePattern ?? '', 'i').test(header.name)) return;
  const output = readSettings(rootDir).output ?? join(rootDir, DEFAULT_OUTPUT);
  const audit = header.expectedToFail
    ? notAudited('It is declared with .failing, so a faulty agent is what passes it.')
    : await auditScenario(plan, historyOf(output, relative(rootDir, header.file).replaceAll(sep, '/'), header));
  const name = header.project === undefined ? header.name : `${header.name} (${header.project})`;
  const entry = { name, file: relative(process.cwd(), header.file), line: header.line, ...audit };
  appendEntry(order.folder, new Secrets().redactData(entry));
}
