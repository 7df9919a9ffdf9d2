import { groupBy } from '../util/json/group-by';
import { VERDICTS, type Rate, type Review, type ReviewedScenario, type Verdict } from './results/review';
import { groupStale } from './results/stale';
import { count, grouped } from '../util/text/count';
import { formatCost, formatSpend } from './figures';
import { staleHeading } from './stale-words';

// The words that a review has in every report. They are plain text, for each report to escape in its own way.

export const HEADINGS: Record<Verdict, string> = {
  violation: 'Break a rule',
  worse: 'Worse',
  undecided: 'Undecided',
  changed: 'End otherwise',
  fixed: 'Fixed, in these runs',
  cleared: 'Failed a run, and were cleared',
  uncompared: 'No worse, with no old end state to compare',
  same: 'End as before',
};

const rate = ({ passed, runs }: Rate) => `${grouped(passed)} of ${grouped(runs)}`;
const broke = ({ passed, runs }: Rate) => rate({ passed: runs - passed, runs });

export const titleOf = ({ scenario, file, line }: ReviewedScenario) => `${scenario} (${file}${line ? `:${line}` : ''})`;

export function verdictOn({ verdict, scenarios, summary }: Review): string {
  const amount = (...verdicts: Verdict[]) => scenarios.filter((each) => verdicts.includes(each.verdict)).length;
  const stale = count(scenarios.length, 'stale scenario');
  if (verdict === 'worse') return `The agent got worse in ${grouped(amount('violation', 'worse'))} of ${stale}.`;
  if (verdict === 'undecided') return 'It could not tell whether the agent got worse.';
  const unseen =
    summary.unrecorded > 0 ? ` It left out ${count(summary.unrecorded, 'scenario')} with no recording.` : '';
  if (scenarios.length > 0) return `It saw nothing get worse in ${stale}.${unseen}`;
  return `No recording is stale, in ${count(summary.fresh, 'scenario')}.${unseen}`;
}

export function totalsOf({ scenarios, summary: { fresh, unrecorded, runs, spent } }: Review): string[] {
  const counts = [
    ...VERDICTS.map(
      (verdict) => [HEADINGS[verdict], scenarios.filter((each) => each.verdict === verdict).length] as const,
    ),
    ['Not stale', fresh] as const,
    ['Not recorded, and so not reviewed', unrecorded] as const,
  ];
  const reused = runs.reused > 0 ? `, and ${grouped(runs.reused)} from an earlier review` : '';
  const refresh = runs.first + runs.reused > 0 ? ' AGENT_SCENARIOS_MODE=refresh takes the first runs at no cost.' : '';
  return [
    ...counts.flatMap(([heading, amount]) => (amount > 0 ? `${heading}: ${grouped(amount)}` : [])),
    ...pricesOf(scenarios),
    `Runs: ${grouped(runs.first)} first, ${grouped(runs.extra)} extra${reused}.${refresh}`,
    ...formatSpend({ spent }),
  ];
}

function pricesOf(scenarios: readonly ReviewedScenario[]): string[] {
  return (['tokens', 'cost'] as const).flatMap((unit) => {
    const known = scenarios.flatMap(({ price }) =>
      price?.before[unit] && price.after[unit] !== undefined ? price : [],
    );
    if (known.length === 0) return [];
    const [before = 0, after = 0] = (['before', 'after'] as const).map(
      (side) => known.reduce((sum, price) => sum + (price[side][unit] ?? 0), 0) / known.length,
    );
    const shown = (amount: number) => (unit === 'cost' ? formatCost(amount) : grouped(Math.round(amount)));
    const change = `${after >= before ? '+' : ''}${Math.round((100 * (after - before)) / before)}%`;
    const among =
      known.length < scenarios.length ? `, in the ${count(known.length, 'scenario')} with both figures` : '';
    return `${unit === 'cost' ? 'Cost' : 'Tokens'} for a run: ${shown(before)} → ${shown(after)} (${change})${among}`;
  });
}

export const editsOf = ({ scenarios }: Review) =>
  groupStale(scenarios, ({ stale }) => stale).map((group) => ({
    heading: `${staleHeading(group)}, as in ${group.scenarios[0].scenario}`,
    lines: group.lines,
  }));

/** Scenarios of which there is the same to say. The first stands for them all. */
export interface Alike {
  verdict: Verdict;
  what: string[];
  scenarios: [ReviewedScenario, ...ReviewedScenario[]];
}

export function groupAlike({ scenarios }: Review): Alike[] {
  const whatOf = ({ verdict, rules, doubt, causes, differences }: ReviewedScenario) =>
    rules?.map((rule) => `broke: ${rule}`) ??
    (doubt ? [doubt] : verdict === 'changed' || verdict === 'fixed' ? differences : causes.slice(0, 1));
  const culpritOf = ({ culprit }: ReviewedScenario) =>
    culprit?.edits.map(({ lines }) => lines.map((line) => line.replace(/^(.) \d+/, '$1')));
  const listed = scenarios.filter(({ verdict }) => verdict !== 'same');
  return [...groupBy(listed, (each) => JSON.stringify([each.verdict, whatOf(each), culpritOf(each)])).values()].flatMap(
    ([first, ...rest]): Alike[] =>
      first ? [{ verdict: first.verdict, what: whatOf(first), scenarios: [first, ...rest] }] : [],
  );
}

export function ratesOf({ recorded, first, further, tested, rules }: ReviewedScenario): string {
  if (first.runs === 0) return `Passed ${rate(recorded)} when recorded.`;
  const parts = [
    `Passed ${rate(recorded)} when recorded, and ${rate(first)} now${further ? `, then ${rate(further)} more` : ''}.`,
  ];
  const [verb, shown] = rules ? ['broke it in', broke] : ['passed', rate];
  if (tested) {
    const old = tested.old ? `, and ${shown(tested.old)} with the edit undone` : '';
    parts.push(`On fresh runs it ${verb} ${shown(tested.now)}${old}.`);
  }
  return parts.join(' ');
}

/** `lines` are a diff. */
export function culpritWords({
  culprit,
  noCulprit,
  rules,
}: ReviewedScenario): { lead: string; lines: string[] } | undefined {
  if (!culprit) return noCulprit === undefined ? undefined : { lead: `No line is named. ${noCulprit}`, lines: [] };
  const { edits, alone, without, isOneOfSeveral } = culprit;
  const [verb, shown] = rules ? ['broke the rule in', broke] : ['passed', rate];
  const rest = isOneOfSeveral ? ' The rest of the edit brings the failure too.' : '';
  return {
    lead: `This did it. With only this part of the edit it ${verb} ${shown(alone)}, and with none ${shown(without)}.${rest}`,
    lines: edits.flatMap(({ place, lines }) => [`In ${place}:`, ...lines]),
  };
}

/** For these, one run is shown in full. */
export const isGrave = ({ verdict }: Pick<Alike, 'verdict'>) =>
  VERDICTS.indexOf(verdict) <= VERDICTS.indexOf('undecided');
