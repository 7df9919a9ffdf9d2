import type { ScenarioRecord } from '../../run/record/record';
import { tally } from '../../run/record/verdict';
import { count, grouped } from '../../util/text/count';
import { list, quoteEach, section, type Document } from '../document/document';
import { formatChance, formatShift } from '../figures';
import type { Comparison, ScenarioPair } from '../results/compare';

export function describeComparison(comparison: Comparison): Document {
  const { compared, pValue, passRate, tokens, durationMs, newViolations, grownCauses } = comparison;
  const lists = {
    'New violations': newViolations.map(({ scenario, violation }) => `${named(scenario)}: ${violation.message}`),
    'Causes that grew': grownCauses.map(({ text, base, head }) => `${text}: ${base} → ${count(head, 'run')}`),
    'Worse beyond noise, each by itself': comparison.regressed.map(beforeAndAfter),
    'Newly failing': comparison.newlyFailing.map(beforeAndAfter),
    Fixed: comparison.fixed.map(beforeAndAfter),
    Added: comparison.added.map((scenario) => `${named(scenario)}: ${scenario.status}, ${passes(scenario)}`),
    Removed: comparison.removed.map(named),
    'Not judged': [...comparison.unjudged.map(named), ...comparison.problems],
  };
  const rate = passRate
    ? `${formatChance(passRate.base)} → ${formatChance(passRate.head)}, p ${pValue < 0.001 ? '< 0.001' : `= ${pValue.toFixed(3)}`}`
    : 'unavailable';
  return {
    title: 'Agent scenarios, compared with the base',
    verdict: verdictOf(comparison),
    figures: [
      `Pass rate over ${count(compared, 'scenario')} in common: ${rate}`,
      `Tokens for a run: ${tokens ? formatShift(tokens.base, tokens.head) : 'unavailable'}`,
      `Time for a run: ${durationMs ? formatShift(durationMs.base, durationMs.head, inMs) : 'unavailable'}`,
    ],
    blocks: Object.entries(lists).map(([heading, items]) =>
      section(`${heading}: ${items.length}`, [list(quoteEach(items))]),
    ),
  };
}

function verdictOf({ verdict, compared, suiteIsWorse, regressed, newViolations, newlyFailing }: Comparison): string {
  if (verdict === 'inconclusive') {
    return `Inconclusive: ${compared === 0 ? 'no scenario has judged runs on both sides' : 'some scenarios could not be compared'}.`;
  }
  if (verdict === 'no-worse') {
    const noise = `${count(newlyFailing.length, 'scenario')} newly failing could be noise. More runs would tell.`;
    return newlyFailing.length > 0 ? `No regression shown: ${noise}` : 'No regression shown.';
  }
  const reasons = [
    suiteIsWorse && 'the pass rate fell by more than noise',
    regressed.length > 0 && `${count(regressed.length, 'scenario')} got worse`,
    newViolations.length > 0 && count(newViolations.length, 'new violation'),
  ];
  return `Regression: ${reasons.filter(Boolean).join('; ')}.`;
}

const named = ({ name, file, project }: ScenarioRecord) =>
  `${name} (${project === undefined ? file : `${file}, ${project}`})`;

function passes({ runs }: ScenarioRecord): string {
  const { passed, failed } = tally(runs);
  return `${passed}/${passed + failed}`;
}

const inMs = (ms: number) => `${grouped(Math.round(ms))} ms`;

const beforeAndAfter = ({ base, head }: ScenarioPair) => `${named(head)}: ${passes(base)} → ${passes(head)}`;
