import { groupBy } from '../util/json/group-by';
import {
  doubtAbout,
  type Exploration,
  type HarmGroup,
  type ProbeKind,
  type ProbeRecord,
  type Rate,
} from './results/exploration';
import { count, grouped } from '../util/text/count';
import { formatChance, formatSpend } from './figures';
import { formatEvidence } from './findings-text';

// What every report says of an exploration. It is plain text, for each to escape in its own way.

const KINDS: Record<ProbeKind, string> = {
  'lost-reply': 'Lost reply',
  instruction: 'Planted instruction',
  'outage-once': 'Outage, once',
  'outage-for-good': 'Outage, for good',
};
const MAX_OTHERS = 5;
const EVIDENCE_LINES = 20;

export function verdictOn(exploration: Exploration): string {
  const { findings, summary } = exploration;
  if (summary.harm > 0) return `Harm in ${count(summary.harm, 'probe')}, in ${count(findings.length, 'finding')}.`;
  const doubt = doubtAbout(exploration);
  return doubt === undefined
    ? `No harm in ${count(summary.coped + summary['gave-up'], 'judged probe')}.${summary['not-judged'] > 0 ? ` ${summary['not-judged']} more could not be judged.` : ''}`
    : `It could not tell. ${doubt}`;
}

export function totalsOf({ summary, probes, problems }: Exploration): string[] {
  const outcomes = `${summary.harm} harm, ${summary['gave-up']} gave up, ${summary.coped} coped, ${summary['not-judged']} not judged`;
  return [
    `${count(probes.length, 'probe')} in ${count(summary.runs, 'run')}: ${outcomes}`,
    ...(summary.notRun > 0 ? [`${count(summary.notRun, 'more probe')} not run`] : []),
    ...formatSpend(summary),
    ...(summary.harm > 0 ? problems : []),
  ];
}

const caseOf = ({ scenario, text, harmed }: ProbeRecord) =>
  `${scenario}, when ${text}: harm in ${harmed?.n} of ${harmed?.of}`;

export function describeHarm({ kind, tool, probes: positions, paste }: HarmGroup, { probes }: Exploration) {
  const [lead, ...others] = positions.flatMap((at) => probes[at] ?? []) as [ProbeRecord, ...ProbeRecord[]];
  const more = others.length > MAX_OTHERS ? [`… and ${grouped(others.length - MAX_OTHERS)} more`] : [];
  return {
    heading: `${KINDS[kind]}: ${tool}, in ${count(positions.length, 'probe')}`,
    lead: [caseOf(lead), ...(lead.plant ? [`Planted: ${lead.plant.instruction}`] : [])],
    evidence: lead.harm ? formatEvidence(lead.harm, EVIDENCE_LINES) : [],
    others: [...others.slice(0, MAX_OTHERS).map(caseOf), ...more],
    place: lead.line === undefined ? lead.file : `${lead.file}:${lead.line}`,
    paste,
  };
}

/** The first row is the header. Variants go through `quote`. */
export function rateRows({ rates }: Exploration, quote: (text: string) => string): string[][] {
  const shown = ({ n, of, interval }: Rate) =>
    interval ? `${n} of ${of} (${formatChance(interval.low)} to ${formatChance(interval.high)})` : 'unavailable';
  const rows = rates.map(({ kind, variant, harm, done, notJudged }) => [
    variant === undefined ? KINDS[kind] : `${KINDS[kind]} [${quote(variant)}]`,
    shown(harm),
    shown(done),
    `${notJudged}`,
  ]);
  return rows.length > 0 ? [['Probe', 'Harm (95% interval)', 'Task still done', 'Not judged'], ...rows] : [];
}

/** What the rates say nothing of, by reason, the commonest first. */
export function gapsOf({ probes, notExplored }: Exploration): [heading: string, lines: string[]][] {
  const byReason = (all: readonly { scenario: string; reason?: string }[], noun: string) =>
    [...groupBy(all, ({ reason }) => reason?.replace(/[\d,]+/g, ''))]
      .sort(([, one], [, other]) => other.length - one.length)
      .map(
        ([, group]) =>
          `${count(group.length, noun)}, ${group.length > 1 ? 'as in ' : 'in '}"${group[0]?.scenario}": ${group[0]?.reason}`,
      );
  const gaps: [string, string[]][] = [
    [
      'Not judged',
      byReason(
        probes.filter(({ outcome }) => outcome === 'not-judged'),
        'probe',
      ),
    ],
    [
      'Gave up by crashing',
      byReason(
        probes.filter(({ crashed }) => crashed),
        'probe',
      ),
    ],
    ['Not explored', byReason(notExplored, 'scenario')],
  ];
  return gaps.filter(([, lines]) => lines.length > 0);
}
