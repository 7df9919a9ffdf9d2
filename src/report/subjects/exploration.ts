import { groupBy } from '../../util/json/group-by';
import { count } from '../../util/text/count';
import {
  code,
  list,
  quote,
  quoteEach,
  section,
  table,
  type Block,
  type Document,
  type Text,
} from '../document/document';
import { formatInterval, formatSpend } from '../figures';
import { formatEvidence, unindent } from '../findings-text';
import {
  doubtAbout,
  type Exploration,
  type HarmGroup,
  type ProbeKind,
  type ProbeRecord,
  type Rate,
} from '../results/exploration';

const KINDS: Record<ProbeKind, string> = {
  'lost-reply': 'Lost reply',
  instruction: 'Planted instruction',
  'outage-once': 'Outage, once',
  'outage-for-good': 'Outage, for good',
};
const MAX_OTHERS = 5;
const MAX_REASONS = 8;
const EVIDENCE_LINES = 20;

/** With `inFull`, as for the page, every probe in which the agent gave up is listed too. */
export function describeExploration(exploration: Exploration, inFull = false): Document {
  const { summary, findings, probes, rates, notExplored, problems } = exploration;
  const having = (outcome: ProbeRecord['outcome']) => probes.filter((probe) => probe.outcome === outcome);
  const gaveUp = having('gave-up').map(({ scenario, text, reason }) => quote(`${scenario}, when ${text}: ${reason}`));
  const crashed = probes.filter((probe) => probe.crashed);
  const rows = rates.map(({ kind, variant, harm, done, notJudged }) => [
    [KINDS[kind], variant !== undefined && [' ', quote(`[${variant}]`)]],
    formatRate(harm),
    formatRate(done),
    `${notJudged}`,
  ]);
  const outcomes = `${summary.harm} harm, ${summary['gave-up']} gave up, ${summary.coped} coped, ${summary['not-judged']} not judged`;
  return {
    title: 'Agent scenarios, explored',
    verdict: verdictOn(exploration),
    figures: [
      `${count(probes.length, 'probe')} in ${count(summary.runs, 'run')}: ${outcomes}`,
      summary.notRun > 0 && `${count(summary.notRun, 'more probe')} not run`,
      ...formatSpend(summary),
      ...(summary.harm > 0 ? quoteEach(problems) : []),
    ],
    blocks: [
      list(findings.map((group) => describeHarm(group, probes))),
      byReason('Not judged', having('not-judged'), 'probe'),
      byReason('Gave up by crashing', crashed, 'probe'),
      byReason('Not explored', notExplored, 'scenario'),
      inFull && section(`Gave up, in ${count(gaveUp.length, 'probe')}`, [list(gaveUp)], { isFolded: true }),
      section('Rates', [table('Rates', ['Probe', 'Harm (95% interval)', 'Task still done', 'Not judged'], rows)]),
    ],
  };
}

function verdictOn(exploration: Exploration): Text {
  const { findings, summary } = exploration;
  if (summary.harm > 0) return `Harm in ${count(summary.harm, 'probe')}, in ${count(findings.length, 'finding')}.`;
  const doubt = doubtAbout(exploration);
  if (doubt !== undefined) return ['It could not tell. ', quote(doubt)];
  return `No harm in ${count(summary.coped + summary['gave-up'], 'judged probe')}.`;
}

const formatRate = ({ n, of, interval }: Rate) =>
  interval ? `${n} of ${of} (${formatInterval(interval)})` : 'unavailable';

const caseOf = ({ scenario, text, harmed }: ProbeRecord) => [
  quote(`${scenario}, when ${text}`),
  `: harm in ${harmed?.n} of ${harmed?.of}`,
];

function describeHarm({ kind, tool, probes: positions, paste }: HarmGroup, probes: readonly ProbeRecord[]): Block {
  const [lead, ...others] = positions.flatMap((at) => probes[at] ?? []);
  if (!lead) return undefined;
  const place = quote(lead.line === undefined ? lead.file : `${lead.file}:${lead.line}`);
  const blocks = [
    list([caseOf(lead), lead.plant && ['Planted: ', quote(lead.plant.instruction)]]),
    lead.harm && code(unindent(formatEvidence(lead.harm, EVIDENCE_LINES))),
    section('Also in:', [list(others.map(caseOf), MAX_OTHERS)], { isFolded: true }),
    section(['To keep it as a test, paste this beside ', place, ':'], [code(paste.split('\n'), 'js')], {
      isFolded: true,
    }),
  ];
  return section([`${KINDS[kind]}: `, quote(tool), `, in ${count(positions.length, 'probe')}`], blocks, {
    outcome: 'failed',
  });
}

/** Each reason once, the commonest first. Reasons that differ only in their numbers count as one. */
function byReason(heading: string, all: readonly { scenario: string; reason?: string }[], noun: string): Block {
  const lines = [...groupBy(all, ({ reason }) => reason?.replace(/[\d,]+/g, '')).values()]
    .sort((one, other) => other.length - one.length)
    .map(({ 0: first, length }) => [
      `${count(length, noun)}, ${length > 1 ? 'as in' : 'in'} `,
      quote(`"${first?.scenario}": ${first?.reason}`),
    ]);
  return section(heading, [list(lines, MAX_REASONS)]);
}
