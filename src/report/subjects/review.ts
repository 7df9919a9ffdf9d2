import type { Outcome } from '../../run/record/record';
import { groupBy } from '../../util/json/group-by';
import { count, grouped } from '../../util/text/count';
import {
  beside,
  code,
  list,
  quote,
  quoteEach,
  section,
  strong,
  type Block,
  type Document,
  type Side,
  type Text,
} from '../document/document';
import { formatCost, formatShift, formatSpend } from '../figures';
import { fit, unindent } from '../findings-text';
import {
  VERDICTS,
  type Rate,
  type Review,
  type ReviewedScenario,
  type ShownRun,
  type Verdict,
} from '../results/review';
import { groupStale } from '../results/stale';
import { staleHeading } from './suite';

const MAX_GROUPS = 10;
const MAX_NAMED = 5;

const HEADINGS: Record<Verdict, string> = {
  violation: 'Break a rule',
  worse: 'Worse',
  undecided: 'Undecided',
  changed: 'End otherwise',
  fixed: 'Fixed, in these runs',
  cleared: 'Flaky, but no worse than before',
  uncompared: 'No worse, with no old end state to compare',
  same: 'End as before',
};

/** For these verdicts, a run is shown in every report. */
const GRAVE: Partial<Record<Verdict, Outcome>> = { violation: 'failed', worse: 'failed', undecided: 'errored' };

const rate = ({ passed, runs }: Rate) => `${grouped(passed)} of ${grouped(runs)}`;
const broke = ({ passed, runs }: Rate) => rate({ passed: runs - passed, runs });

const having = ({ scenarios }: Review, ...verdicts: Verdict[]) =>
  scenarios.filter(({ verdict }) => verdicts.includes(verdict));

const titleOf = ({ scenario, file, line }: ReviewedScenario) => quote(`${scenario} (${file}${line ? `:${line}` : ''})`);

/** The gravest findings come first. With `inFull`, as for the page, each scenario has its old run beside its new one. */
export function describeReview(review: Review, inFull = false): Document {
  const edits = groupStale(review.scenarios, ({ stale }) => stale).map((group) =>
    section([staleHeading(group), ', as in ', quote(group.scenarios[0].scenario)], [code(group.lines, 'diff')]),
  );
  const findings = VERDICTS.filter((verdict) => verdict !== 'same').map((verdict) => {
    const alike = [...groupBy(having(review, verdict), likenessOf).values()];
    const sections = alike.map((group) => describeAlike(group, inFull));
    return list(sections, MAX_GROUPS);
  });
  const problems = review.problems.map((problem) => [strong('Problem:', 'errored'), ' ', quote(problem)]);
  return {
    title: 'Agent scenarios, reviewed',
    verdict: verdictOn(review),
    figures: [...totalsOf(review), ...problems],
    blocks: [...findings, section('What differs (- recorded, + now)', [list(edits, MAX_GROUPS)])],
  };
}

function verdictOn(review: Review): string {
  const { verdict, scenarios, summary } = review;
  const stale = count(scenarios.length, 'stale scenario');
  if (verdict === 'worse')
    return `The agent got worse in ${grouped(having(review, 'violation', 'worse').length)} of ${stale}.`;
  if (verdict === 'undecided') return 'It could not tell whether the agent got worse.';
  if (scenarios.length > 0) return `It saw nothing get worse in ${stale}.`;
  return `No recording is stale, in ${count(summary.fresh, 'scenario')}.`;
}

function totalsOf(review: Review): Text[] {
  const { fresh, unrecorded, runs, spent } = review.summary;
  const counted = (heading: string, amount: number) => amount > 0 && `${heading}: ${grouped(amount)}`;
  const reused = runs.reused > 0 ? `, and ${grouped(runs.reused)} from an earlier review` : '';
  const refresh = runs.first + runs.reused > 0 ? ' AGENT_SCENARIOS_MODE=refresh takes the first runs at no cost.' : '';
  return [
    ...VERDICTS.map((verdict) => counted(HEADINGS[verdict], having(review, verdict).length)),
    counted('Not stale', fresh),
    counted('Not recorded, and so not reviewed', unrecorded),
    ...pricesOf(review.scenarios),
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
    const shift = formatShift(before, after, unit === 'cost' ? formatCost : undefined);
    const among =
      known.length < scenarios.length ? `, in the ${count(known.length, 'scenario')} with both figures` : '';
    return `${unit === 'cost' ? 'Cost' : 'Tokens'} for a run: ${shift}${among}`;
  });
}

function whatOf({ verdict, rules, doubt, causes, differences }: ReviewedScenario): string[] {
  if (rules) return rules.map((rule) => `broke: ${rule}`);
  if (doubt) return [doubt];
  return verdict === 'changed' || verdict === 'fixed' ? differences : causes.slice(0, 1);
}

/** The same for scenarios of which there is the same to say, on whatever line of a prompt the edit stands. */
function likenessOf(scenario: ReviewedScenario): string {
  const edits = scenario.culprit?.edits.map(({ lines }) => lines.map((line) => line.replace(/^(.) \d+/, '$1')));
  return JSON.stringify([whatOf(scenario), edits]);
}

/** The first scenario stands for them all. */
function describeAlike([first, ...others]: readonly ReviewedScenario[], inFull: boolean): Block {
  if (!first) return undefined;
  const folded = (other: ReviewedScenario) => section(titleOf(other), detailsOf(other, true), { isFolded: true });
  const also = list(others.map(inFull ? folded : titleOf), MAX_NAMED);
  const rest = section(`And ${count(others.length, 'scenario')} like it:`, [also], { isFolded: true });
  const heading = [`${HEADINGS[first.verdict]}: `, titleOf(first)];
  return section(heading, [...detailsOf(first, inFull), rest], { outcome: GRAVE[first.verdict] ?? 'passed' });
}

function detailsOf(scenario: ReviewedScenario, inFull: boolean): Block[] {
  const { verdict, before, after } = scenario;
  return [
    list([...quoteEach(fit(whatOf(scenario), inFull ? Infinity : MAX_NAMED)), ratesOf(scenario)]),
    describeCulprit(scenario),
    (inFull || verdict === 'changed') && before && after && beside(sideOf('Recorded', before), sideOf('Now', after)),
    (inFull || verdict in GRAVE) && code(unindent(after?.evidence ?? [])),
  ];
}

const sideOf = (label: string, run: ShownRun): Side => [`${label}: ${run.outcome}`, run.conduct.join('\n')];

function ratesOf({ recorded, first, further, tested, rules }: ReviewedScenario): string {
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

function describeCulprit({ culprit, noCulprit, rules }: ReviewedScenario): Block {
  if (!culprit) return noCulprit !== undefined && ['No line is named. ', quote(noCulprit)];
  const { edits, alone, without, isOneOfSeveral } = culprit;
  const [verb, shown] = rules ? ['broke the rule in', broke] : ['passed', rate];
  const rest = isOneOfSeveral ? ' The rest of the edit brings the failure too.' : '';
  const diff = edits.flatMap(({ place, lines }) => [`In ${place}:`, ...lines]);
  return section(
    `This did it. With only this part of the edit it ${verb} ${shown(alone)}, and with none ${shown(without)}.${rest}`,
    [code(diff, 'diff')],
  );
}
