import type { Settings } from '../../run/settings';
import { groupBy } from '../../util/json/group-by';
import { count } from '../../util/text/count';
import { messageOf } from '../../util/text/message-of';
import { oneLine } from '../../util/text/one-line';
import { UsageError } from '../../util/text/usage-error';
import { describeLimit, worstOf, type Located, type SuiteCommand } from '../frame';
import { withKnown, type KnownCalls } from '../history';
import { packageOfExpect, TestSource } from '../test-source';
import { describeDrafted, UNFINISHED, unpackCode, verdictOn, type Drafted } from './outcome';
import { proveDraft } from './prove-draft';
import { suggestIgnore } from './suggest-ignore';

interface Planned {
  title: string;
  world: string | undefined;
  /** The package to import `expect` from, where that is no global. */
  expectFrom: string | undefined;
  /** None for a scenario that is no draft. */
  runs: number;
}

interface Job {
  mode: Settings['mode'];
  known?: KnownCalls[];
}

type Entry = Planned & Located & { drafted: Drafted };

const MAX_KNOWN = 20;
const SHARED =
  "Its 'draft' is not its own: it has no literal title and options in the test file, or shares them with scenarios that end otherwise or were not run. Paste this for it:";

/** Answers that fit are used again, unless the user's variable says otherwise. */
export function draftMode(): Settings['mode'] {
  const mode = process.env.AGENT_SCENARIOS_MODE?.trim();
  return mode === 'record' || mode === 'replay' ? mode : 'refresh';
}

export const writeDrafts: SuiteCommand<Planned, Job, Drafted> = {
  description: "run each scenario that has expect: 'draft', write its checks in that place, and record its runs",

  plan: ({ plan, header, where }) =>
    Promise.resolve({
      title: header.title,
      expectFrom: packageOfExpect(where.testPath),
      world: header.world?.id,
      runs: plan.isDraft ? header.plannedRuns : 0,
    }),

  run: async (scenario, { mode, known = [] }, send) =>
    send(await proveDraft({ ...scenario, history: withKnown(scenario.history, known) }, mode)),

  async assemble({ scenarios, skipped, maxRuns, problems, say, begin, runRound }) {
    const drafts = scenarios.filter(({ runs }) => runs > 0);
    if (drafts.length === 0)
      throw new UsageError(problems[0] ?? "No scenario has expect: 'draft', so nothing was written.");
    // Read before the runs, so that an edit which they have not seen is noticed.
    const files = [...groupBy(drafts, ({ place }) => place.file)].map(([path, own]) => ({
      source: new TestSource(path),
      own,
    }));
    let planned = 0;
    const chosen = drafts.filter(({ runs }) => planned + runs <= maxRuns && (planned += runs));
    begin(
      `at most ${count(planned, 'run')}, for ${chosen.length} of ${count(drafts.length, 'draft')}. ${describeLimit(maxRuns)}`,
    );

    const events = await runRound(
      'Drafting',
      Object.fromEntries(chosen.map(({ key }) => [key, { mode: draftMode() }])),
    );
    const byKey = new Map(events.map(({ key, event }) => [key, event]));
    for (const { key, event } of await runRound('Auditing', furtherAudits(chosen, byKey)))
      if (event.code) byKey.set(key, event);
    const entries = files.flatMap(({ source, own }) => {
      const done = own.map((draft) => ({ ...draft, drafted: byKey.get(draft.key) ?? UNFINISHED }));
      writeInto(source, done, skipped > 0);
      say(
        [
          '',
          oneLine(source.path),
          ...done.flatMap(({ place, drafted }) => describeDrafted(place.scenario, drafted)),
        ].join('\n'),
      );
      return done;
    });

    const judged = entries.filter(({ drafted }) => drafted.code !== undefined || drafted.places.length > 0);
    for (const own of groupBy(judged, ({ world }) => world).values()) {
      const advice = suggestIgnore(own.map(({ drafted }) => drafted.places));
      if (advice) say(`\n${advice}`);
    }
    const written = entries.filter(({ drafted }) => drafted.problem === undefined).length;
    const reminder = written > 0 ? ' They say what happened, so read them for what is right.' : '';
    say(`\nChecks were written for ${written} of ${count(entries.length, 'draft')}.${reminder}`);
    if (problems[0] !== undefined) throw new UsageError(problems[0]);
    return worstOf(entries.map(({ drafted }) => verdictOn(drafted)));
  },
};

/** A draft that only reads has no write to make a mutant from, until the other drafts of its world have shown some. */
function furtherAudits(
  drafts: readonly (Planned & Located)[],
  byKey: ReadonlyMap<string, Drafted>,
): Record<string, Job> {
  const jobs = [...groupBy(drafts, ({ world }) => world).values()].flatMap((own) => {
    const writes = ({ callsInWorld }: KnownCalls) => callsInWorld.some(({ changes }) => changes.length > 0);
    const known = own
      .flatMap(({ key }) => byKey.get(key)?.known ?? [])
      .filter(writes)
      .slice(0, MAX_KNOWN);
    const lacksMutants = ({ audit, usedDeclared }: Partial<Drafted> = {}) => audit?.mutants === 0 && !usedDeclared;
    return own
      .filter(({ key }) => known.length > 0 && lacksMutants(byKey.get(key)))
      .map(({ key }) => [key, { mode: 'replay', known }] as const);
  });
  return Object.fromEntries(jobs);
}

/** Replaces the drafts of one file. An entry whose checks are not written gets the reason. */
function writeInto(source: TestSource, entries: readonly Entry[], isFiltered: boolean): void {
  const refuse = (entry: Entry, problem: string) => (entry.drafted = { ...entry.drafted, problem, isUndecided: true });
  const written: Entry[] = [];
  // Projects, variants and loops run one declaration several times.
  for (const [draft, sharing] of groupBy(entries, ({ title, place }) => source.draftOf(title, place.line))) {
    const code = sharing[0]?.drafted.code;
    // A filter may have left out others that have the same draft.
    if (
      draft &&
      code &&
      !(isFiltered && source.mayRepeat(draft)) &&
      sharing.every(({ drafted }) => drafted.code === code)
    ) {
      source.replace(draft, unpackCode(code));
      written.push(...sharing);
    } else
      for (const entry of sharing)
        if (entry.drafted.code) refuse(entry, `${SHARED}\nexpect: ${unpackCode(entry.drafted.code)}`);
  }
  try {
    source.save(entries[0]?.expectFrom);
  } catch (error) {
    for (const entry of written)
      refuse(entry, `${messageOf(error)} Its runs are recorded, so another try asks no model.`);
  }
}
