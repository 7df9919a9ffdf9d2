import { relative } from 'node:path';
import { auditScenario } from '../audit/audit-scenario';
import { appendEntry } from '../audit/entry-files';
import { historyOf } from '../audit/history';
import type { ScenarioHeader } from '../results/record';
import type { Plan } from '../runner/plan';
import { Secrets } from '../text/secrets';

/** What a scenario's test does under `agent-scenarios audit`. The command gives the verdict. */
export async function auditInPlace(
  plan: Plan,
  header: ScenarioHeader,
  folders: { audit: string; results: string },
): Promise<void> {
  const audit = await auditScenario(plan, historyOf(folders.results, header));
  const name = header.project === undefined ? header.name : `${header.name} (${header.project})`;
  const entry = { name, file: relative(process.cwd(), header.file), line: header.line, ...audit };
  appendEntry(folders.audit, new Secrets().redactData(entry));
}
