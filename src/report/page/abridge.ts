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

function shorten(run: RunRecord, { characters, items, bare }: Cut): RunRecord {
  function cut<T>(value: T, most = items): T {
    if (typeof value === 'string')
      return value.length > characters
        ? (`${value.slice(0, characters)}… ${grouped(value.length - characters)} more` as T)
        : value;
    if (typeof value !== 'object' || value === null) return value;
    const entries = Object.entries(value).map((entry: [string, unknown]) => entry);
    const kept = entries.slice(0, most).map(([key, part]) => [key, cut(part, most)] as const);
    const rest = entries.length > most ? [['…', `… ${grouped(entries.length - most)} more`] as const] : [];
    return (
      Array.isArray(value) ? [...kept, ...rest].map(([, part]) => part) : Object.fromEntries([...kept, ...rest])
    ) as T;
  }
  // The lists and fields that the page relies on stay whole. Only the values in them are the user's.
  const texts = <T>(value: T) => cut(value, Infinity);
  const values = <T extends object>(holder: T) =>
    Object.fromEntries(
      Object.entries(holder).map(([key, part]) => [
        key,
        /^(args|result|before|after)$/.test(key) ? cut(part) : texts(part),
      ]),
    ) as T;

  const findings = texts(run.findings);
  if (bare === 'all' || bare === run.outcome)
    return { ...run, findings, calls: [], changes: [], conversation: [], traffic: [], reply: undefined };
  return {
    ...run,
    findings,
    calls: run.calls.map((call) => ({ ...values({ ...call, changes: [] }), changes: call.changes.map(values) })),
    changes: run.changes.map(values),
    conversation: texts(run.conversation),
    traffic: texts(run.traffic),
    reply: cut(run.reply),
  };
}
