import type { Comparison, ScenarioPair, Shift } from './results/compare';
import type { ScenarioRecord } from '../run/record/record';
import { tally } from '../run/record/verdict';
import { count, grouped } from '../util/text/count';
import { formatChance } from './figures';

/** A comparison in words. They are plain text, for the terminal and Markdown to escape each in its own way. */
interface ComparisonText {
  verdict: string;
  figures: string[];
  lists: { heading: string; items: string[] }[];
}

export function describeComparison(comparison: Comparison): ComparisonText {
  const { compared, pValue, passRate, tokens, durationMs, regressed, newlyFailing, newViolations } = comparison;
  const lists = [
    {
      heading: 'New violations',
      items: newViolations.map(({ scenario, violation }) => `${named(scenario)}: ${violation.message}`),
    },
    {
      heading: 'Causes that grew',
      items: comparison.grownCauses.map(({ text, base, head }) => `${text}: ${base} → ${count(head, 'run')}`),
    },
    { heading: 'Worse beyond noise, each by itself', items: regressed.map(beforeAndAfter) },
    { heading: 'Newly failing', items: newlyFailing.map(beforeAndAfter) },
    { heading: 'Fixed', items: comparison.fixed.map(beforeAndAfter) },
    {
      heading: 'Added',
      items: comparison.added.map((scenario) => `${named(scenario)}: ${scenario.status}, ${passes(scenario)}`),
    },
    { heading: 'Removed', items: comparison.removed.map(named) },
    { heading: 'Not judged in head', items: [...comparison.unjudged.map(named), ...comparison.problems] },
  ];
  const rate = passRate
    ? `${formatChance(passRate.base)} → ${formatChance(passRate.head)}, p ${pValue < 0.001 ? '< 0.001' : `= ${pValue.toFixed(3)}`}`
    : 'unavailable';
  return {
    verdict: verdictOf(comparison),
    figures: [
      `Pass rate over ${count(compared, 'scenario')} in common: ${rate}`,
      `Tokens for a run: ${shift(tokens)}`,
      `Time for a run: ${shift(durationMs, ' ms')}`,
    ],
    lists: lists.filter(({ items }) => items.length > 0),
  };
}

function verdictOf({ verdict, compared, suiteIsWorse, regressed, newViolations, newlyFailing }: Comparison): string {
  if (verdict === 'inconclusive') {
    return `Inconclusive: ${compared === 0 ? 'no scenario has judged runs on both sides' : 'part of head could not be judged'}.`;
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

const beforeAndAfter = ({ base, head }: ScenarioPair) => `${named(head)}: ${passes(base)} → ${passes(head)}`;

function shift(change: Shift | undefined, unit = ''): string {
  if (!change) return 'unavailable';
  const percent = Math.round((change.head / change.base - 1) * 100);
  const [base, head] = [change.base, change.head].map((value) => `${grouped(Math.round(value))}${unit}`);
  return `${base} → ${head}${Number.isFinite(percent) ? ` (${percent > 0 ? '+' : ''}${percent}%)` : ''}`;
}
