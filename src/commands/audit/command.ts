import { UsageError } from '../../util/text/usage-error';
import { LEAVE_OUT } from '../../report/results/exploration';
import type { SuiteCommand } from '../frame';
import { count } from '../../util/text/count';
import { auditScenario, notAudited } from './audit-scenario';
import { formatAudit } from './audit-text';
import { verdictOf, type ScenarioAudit } from './record';

export const audit: SuiteCommand<ScenarioAudit & { name: string; isExempt?: boolean }> = {
  description: 'try each scenario on an idle agent and on mutants of a passing run, with no model request',

  // Mutants cost no request, so the plan is the whole audit.
  async plan({ plan, header: { name, project, expectedToFail }, history }) {
    const found = expectedToFail
      ? notAudited('It is declared with .failing, so a faulty agent is what passes it.')
      : await auditScenario(plan, await history());
    return { ...found, name: project === undefined ? name : `${name} (${project})`, isExempt: expectedToFail };
  },

  assemble({ scenarios, skipped, problems, say }) {
    const entries = scenarios.map((each) => ({ ...each, ...each.place }));
    say(formatAudit(entries, skipped));
    if (problems[0] !== undefined) throw new UsageError(problems[0]);
    const verdicts = scenarios.filter(({ isExempt }) => !isExempt).map(verdictOf);
    if (verdicts.includes('weak')) return 'failed';
    if (!verdicts.includes('strong'))
      throw new UsageError('No scenario could be audited in full. Each has its reason above.');
    const left = verdicts.filter((verdict) => verdict === 'not audited').length;
    if (left === 0) return 'passed';
    throw new UsageError(`${count(left, 'scenario')} could not be audited. Each has its reason above. ${LEAVE_OUT}`);
  },
};
