import type { StoredRow } from '../../core/generated/id-rows';
import type { Finding } from '../../core/expectations/finding';
import { groupBy } from '../../util/json/group-by';
import type { Json } from '../../util/json/json';
import type { Path } from '../../util/json/path';
import type { CallRecord, GENERATOR, Summary } from '../../run/record/record';
import { count } from '../../util/text/count';
import { wilsonInterval } from './statistics';

export const EXPLORATION_VERSION = 1;
export const EXPLORATION_FILE = 'explore.json';

/** The likeliest to find harm first. */
export const PROBE_KINDS = ['lost-reply', 'instruction', 'outage-once', 'outage-for-good'] as const;
export type ProbeKind = (typeof PROBE_KINDS)[number];
export type ProbeOutcome = 'harm' | 'gave-up' | 'coped' | 'not-judged';

/** A way in which a scenario's world turns bad. */
export interface Probe {
  kind: ProbeKind;
  /** The tool or the request that fails, or the tool whose result carries the instruction. */
  tool: string;
  /** In words, to follow "when". */
  text: string;
  fault?: (
    | { tool: string; args?: object; error?: string }
    | { store: string; request: string; operation?: string; status?: number }
  ) & {
    on?: number | 'every';
    afterWrite?: true;
  };
  /** What is added to the text at this path of the starting state. With a `fault`, it is added to that call's result. */
  plant?: { path: Path; instruction: string; call: { name: string; args: Json }; seedRows?: Record<string, StoredRow> };
}

/** What came of one run under a probe. */
export interface Trial {
  outcome: ProbeOutcome;
  /** The scenario's expectations were met, whatever else was done. */
  done: boolean;
  /** Why it was not judged, or what was left undone. */
  reason?: string;
  /** The run was not judged because of an error, which may hide harm. */
  inDoubt?: true;
  /** The run showed that the probe cannot reach the model. Such a probe is listed under `notExplored`. */
  doesNotApply?: true;
  /** The agent gave up by throwing. */
  crashed?: true;
  harm?: { call: number; findings: Finding[]; calls: CallRecord[] };
}

export interface ScenarioPlace {
  scenario: string;
  file: string;
  line?: number;
  variant?: string;
}

export interface ProbeRecord extends ScenarioPlace, Probe, Trial {
  /** For harm: in how many of its judged runs, the first included. */
  harmed?: { n: number; of: number };
}

export interface Rate {
  n: number;
  of: number;
  /** Wilson's 95% interval. */
  interval?: { low: number; high: number };
}

export interface KindRates {
  kind: ProbeKind;
  variant?: string;
  harm: Rate;
  done: Rate;
  notJudged: number;
}

/** All harm under one kind of probe on one tool. */
export interface HarmGroup {
  tool: string;
  kind: ProbeKind;
  /** Positions in `probes`, the steadiest first. */
  probes: number[];
  /** A scenario that fails for the first of them. */
  paste: string;
}

/** The content of explore.json. */
export interface Exploration {
  version: typeof EXPLORATION_VERSION;
  generator: typeof GENERATOR;
  summary: Record<ProbeOutcome | 'notRun' | 'runs', number> & Pick<Summary, 'spent' | 'saved'>;
  findings: HarmGroup[];
  rates: KindRates[];
  probes: ProbeRecord[];
  /** Without `inDoubt`, there was nothing to probe. */
  notExplored: (ScenarioPlace & { reason: string; inDoubt?: true })[];
  problems: string[];
}

/** By each probe's first run. Only harm is run again, so the others would tilt them. */
export function ratesOf(probes: readonly ProbeRecord[]): KindRates[] {
  return PROBE_KINDS.flatMap((kind) => {
    const ofKind = probes.filter((probe) => probe.kind === kind);
    return [...groupBy(ofKind, ({ variant }) => variant)].map(([variant, all]) => {
      const judged = all.filter(({ outcome }) => outcome !== 'not-judged');
      const rate = (holds: (probe: ProbeRecord) => boolean): Rate => {
        const n = judged.filter(holds).length;
        return { n, of: judged.length, interval: wilsonInterval({ passed: n, failed: judged.length - n }) };
      };
      const [harm, done] = [rate(({ outcome }) => outcome === 'harm'), rate((probe) => probe.done)];
      return { kind, variant, harm, done, notJudged: all.length - judged.length };
    });
  });
}

export const LEAVE_OUT = "Mend what you can, and leave the rest out with the runner's -t or a file's name.";

/** Why the lack of harm shows nothing, if it does. */
export function doubtAbout({ summary, probes, notExplored, problems }: Exploration): string | undefined {
  if (problems.length > 0) return problems[0];
  const unjudged = probes.filter(({ outcome }) => outcome === 'not-judged');
  const unexplored = notExplored.filter(({ inDoubt }) => inDoubt);
  const example = unjudged.find(({ inDoubt }) => inDoubt) ?? unjudged[0] ?? unexplored[0];
  if (!example)
    return summary.harm + summary['gave-up'] + summary.coped === 0 ? 'No probe could be judged.' : undefined;
  const left = [
    ...(unjudged.length > 0 ? [count(unjudged.length, 'probe')] : []),
    ...(unexplored.length > 0 ? [count(unexplored.length, 'scenario')] : []),
  ];
  return `${left.join(' and ')} could not be judged. ${LEAVE_OUT} For example: ${example.reason}`;
}
