import { groupBy } from '../../util/json/group-by';
import { count, grouped } from '../../util/text/count';
import { code, list, quote, section, strong, type Block, type Document, type Side } from '../document/document';
import { formatCost, formatSpend } from '../figures';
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

const rate = ({ passed, runs }: Rate) => `${grouped(passed)} of ${grouped(runs)}`;
const broke = ({ passed, runs }: Rate) => rate({ passed: runs - passed, runs });

const titleOf = ({ scenario, file, line }: ReviewedScenario) => quote(`${scenario} (${file}${line ? `:${line}` : ''})`);

/** The gravest findings come first. With `inFull`, as for the page, each scenario has its old run beside its new one. */
export function describeReview(review: Review, inFull = false): Document {
  const edits = groupStale(review.scenarios, ({ stale }) => stale).map((group) =>
    section([staleHeading(group), ', as in ', quote(group.scenarios[0].scenario)], [code(group.lines, 'diff')]),
  );
  const findings = VERDICTS.filter((verdict) => verdict !== 'same').map((verdict) => {
    const groups = groupBy(
      review.scenarios.filter((each) => each.verdict === verdict),
      likenessOf,
    );
    return list(
      [...groups.values()].map((alike) => describeAlike(alike, inFull)),
      MAX_GROUPS,
    );
  });
  return {
    title: 'Agent scenarios, reviewed',
    verdict: verdictOn(review),
    figures: [
      ...totalsOf(review),
      ...review.problems.map((problem) => [strong('Problem', 'errored'), ': ', quote(problem, 1000)]),
    ],
    blocks: [...findings, section('What differs (- recorded, + now)', [list(edits, MAX_GROUPS)])],
  };
}

function verdictOn({ verdict, scenarios, summary }: Review): string {
  const amount = (...verdicts: Verdict[]) => scenarios.filter((each) => verdicts.includes(each.verdict)).length;
  const stale = count(scenarios.length, 'stale scenario');
  if (verdict === 'worse') return `The agent got worse in ${grouped(amount('violation', 'worse'))} of ${stale}.`;
  if (verdict === 'undecided') return 'It could not tell whether the agent got worse.';
  const unseen =
    summary.unrecorded > 0 ? ` It left out ${count(summary.unrecorded, 'scenario')} with no recording.` : '';
  if (scenarios.length > 0) return `It saw nothing get worse in ${stale}.${unseen}`;
  return `No recording is stale, in ${count(summary.fresh, 'scenario')}.${unseen}`;
}

function totalsOf({ scenarios, summary: { fresh, unrecorded, runs, spent } }: Review): string[] {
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
  const { verdict } = first;
  const outcome =
    verdict === 'undecided' ? 'errored' : verdict === 'violation' || verdict === 'worse' ? 'failed' : 'passed';
  const details = (scenario: ReviewedScenario): Block[] => {
    const { before, after } = scenario;
    const side = (label: string, run: ShownRun): Side => [`${label}: ${run.outcome}`, run.conduct.join('\n')];
    return [
      list([...fit(whatOf(scenario), inFull ? Infinity : MAX_NAMED).map((line) => quote(line)), ratesOf(scenario)]),
      describeCulprit(scenario),
      (inFull || verdict === 'changed') &&
        before &&
        after && { kind: 'beside', before: side('Recorded', before), after: side('Now', after) },
      (inFull || outcome !== 'passed') && code(unindent(after?.evidence ?? [])),
    ];
  };
  const also = others.map((other) =>
    inFull ? section(titleOf(other), details(other), { isFolded: true }) : titleOf(other),
  );
  return section(
    [`${HEADINGS[verdict]}: `, titleOf(first)],
    [
      ...details(first),
      section(`And ${count(others.length, 'scenario')} like it:`, [list(also, MAX_NAMED)], { isFolded: true }),
    ],
    { outcome },
  );
}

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
