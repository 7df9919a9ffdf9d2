import { stringifyInfo } from '@discoveryjs/json-ext';
import type { Exploration } from '../results/exploration';
import type { Results, RunRecord } from '../../run/record/record';
import type { Review } from '../results/review';
import { count, grouped } from '../../util/text/count';

/** About what a browser opens in a second. */
const MAX_LENGTH = 24_000_000;

/** What the page is drawn from. */
export type PageResults = Results & { leftOut?: string; exploration?: Exploration; review?: Review };

interface Cut {
  /** The most that a text or a list within a run keeps. */
  characters: number;
  items: number;
  /** The runs that keep only their verdict and findings. */
  bare?: 'passed' | 'all';
}

const CUTS: readonly Cut[] = [
  { characters: 10_000, items: 1000 },
  { characters: 1000, items: 50 },
  { characters: 200, items: 10 },
  { characters: 1000, items: 50, bare: 'passed' },
  { characters: 200, items: 10, bare: 'passed' },
  { characters: 200, items: 10, bare: 'all' },
];

/** Results of this `length`, with as little left out as lets the page open quickly. No verdict or figure changes. */
export function abridge(results: Results, length: number, most = MAX_LENGTH): PageResults {
  let page: PageResults = results;
  for (const cut of length > most ? CUTS : []) {
    const scenarios = results.scenarios.map((each) => ({ ...each, runs: each.runs.map((run) => shorten(run, cut)) }));
    page = { ...results, scenarios, leftOut: describe(cut) };
    if (stringifyInfo(page).bytes <= most) break;
  }
  return page;
}

/** Without the runs of harmful probes, but for the one that each finding shows. */
export function abridgeExploration(exploration: Exploration): Exploration {
  const shown = new Set(exploration.findings.map(({ probes }) => probes[0]));
  const probes = exploration.probes.map((probe, at) => (shown.has(at) ? probe : { ...probe, harm: undefined }));
  return { ...exploration, probes };
}

function describe({ characters, items, bare }: Cut): string {
  const runs = bare && `the calls, changes and messages of ${bare === 'all' ? 'all' : 'passed'} runs, and `;
  return (
    `To open quickly, this page leaves out ${runs ?? ''}what is past ${count(characters, 'character')} of a text ` +
    `or ${count(items, 'item')} of a value. results.json has it all.`
  );
}

const NO_LOG = { calls: [], changes: [], conversation: [], traffic: [], reply: undefined };

/** The fields that hold a user's own values. Every other list and object stays whole, since the page relies on it. */
const VALUES = /^(args|result|before|after|reply)$/;

function shorten(run: RunRecord, { characters, items, bare }: Cut): RunRecord {
  function cut(value: unknown, most: number): unknown {
    if (typeof value === 'string' && value.length > characters)
      return `${value.slice(0, characters)}… ${grouped(value.length - characters)} more`;
    if (typeof value !== 'object' || value === null) return value;
    const entries = Object.entries(value);
    const kept = entries.slice(0, most).map(([key, part]) => [key, cut(part, VALUES.test(key) ? items : most)]);
    if (entries.length > most) kept.push(['…', `… ${grouped(entries.length - most)} more`]);
    return Array.isArray(value) ? kept.map(([, part]) => part) : Object.fromEntries(kept);
  }
  const isBare = bare === 'all' || bare === run.outcome;
  const { calls, changes, conversation, traffic, reply, findings } = isBare ? { ...run, ...NO_LOG } : run;
  return { ...run, ...(cut({ calls, changes, conversation, traffic, reply, findings }, Infinity) as object) };
}
