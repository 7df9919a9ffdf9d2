import { groupBy } from '../../util/json/group-by';
import { EXPLORATION_VERSION, ratesOf, type Exploration, type ProbeRecord } from '../../report/results/exploration';
import { GENERATOR } from '../../run/record/record';
import { spendOf } from '../../report/results/spend';
import { wilsonInterval } from '../../report/results/statistics';
import { notJudged } from './judge-trial';
import { formatPaste } from './paste';
import type { Planned, Scheduled } from './schedule';

/** The chance, at most, that a pasted scenario passes an agent that still has the flaw. */
const MISS = 0.01;
const [FEWEST_RUNS, MOST_RUNS] = [3, 30];

export function assembleExploration(
  scenarios: readonly Planned[],
  all: readonly Scheduled[],
  problems: string[],
): Exploration {
  // A probe that could do no harm is neither judged nor left in doubt, so it is listed apart.
  const whyVoid = ({ probe, runs: [first] }: Scheduled) =>
    probe.doesNotApply ? probe.skipped : first?.doesNotApply && first.reason;
  const ended = all.filter((each) => !whyVoid(each) && (each.runs.length > 0 || each.probe.skipped !== undefined));
  const probes = ended.map(recordOf);
  const counts = { harm: 0, 'gave-up': 0, coped: 0, 'not-judged': 0 };
  for (const { outcome } of probes) counts[outcome]++;
  const runs = all.flatMap((each) => each.runs);

  const harms = probes.flatMap(({ harmed, tool, kind }, at) => (harmed ? { ...harmed, tool, kind, at } : []));
  const findings = [...groupBy(harms, ({ tool, kind }) => `${kind} ${tool}`).values()].flatMap((group) => {
    const [lead] = group.sort((one, other) => other.n - one.n);
    const { planned, probe, runs: [first] = [] } = ended[lead?.at ?? -1] ?? {};
    if (!lead || !planned || !probe || !first?.suggestion) return [];
    const title = `${planned.title}, when ${probe.text}`;
    const paste = formatPaste(first.suggestion, {
      ...planned,
      title,
      line: planned.place.line,
      runs: runsToShow(group),
    });
    return { tool: lead.tool, kind: lead.kind, probes: group.map(({ at }) => at), paste };
  });
  return {
    version: EXPLORATION_VERSION,
    generator: GENERATOR,
    summary: {
      ...counts,
      notRun: all.filter(({ probe, runs }) => runs.length === 0 && probe.skipped === undefined).length,
      runs: runs.length,
      ...spendOf(runs.flatMap(({ requests }) => requests)),
    },
    findings: findings.sort((one, other) => other.probes.length - one.probes.length),
    rates: ratesOf(probes),
    probes,
    notExplored: [
      ...scenarios.flatMap(({ place, probes }) => (Array.isArray(probes) ? [] : { ...place, ...probes })),
      ...[...groupBy(all, ({ planned }) => planned)].flatMap(([{ place }, own]) =>
        [...new Set(own.map(whyVoid))].flatMap((reason) => (reason ? { ...place, reason } : [])),
      ),
    ],
    problems,
  };
}

function recordOf({ planned, probe: { skipped = '', ...probe }, runs }: Scheduled): ProbeRecord {
  const { outcome, done, reason, inDoubt, crashed, harm } = runs[0] ?? notJudged(skipped);
  const judged = runs.filter((run) => run.outcome !== 'not-judged');
  const harmed = harm && { n: judged.filter((run) => run.harm).length, of: judged.length };
  return { ...planned.place, ...probe, outcome, done, reason, inDoubt, crashed, harmed, harm };
}

/** By the repeats alone, since the first runs were picked for their harm. */
function runsToShow(group: readonly { n: number; of: number }[]): number {
  const sum = (part: (each: (typeof group)[number]) => number) => group.reduce((all, each) => all + part(each), 0);
  const { low = 0 } = wilsonInterval({ passed: sum(({ n }) => n - 1), failed: sum(({ n, of }) => of - n) }) ?? {};
  return low === 0
    ? MOST_RUNS
    : Math.min(MOST_RUNS, Math.max(FEWEST_RUNS, Math.ceil(Math.log(MISS) / Math.log(1 - low))));
}
