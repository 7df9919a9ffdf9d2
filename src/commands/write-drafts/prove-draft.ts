import { OUTSIDE } from '../../core/diff/change';
import { formatScenarioFailure } from '../../report/scenario-text';
import type { RunRecord } from '../../run/record/record';
import type { Played } from '../../run/run-once';
import type { Settings } from '../../run/settings';
import type { Expectations } from '../../run/spec';
import { toCode } from '../../util/json/code';
import { print } from '../../util/json/print';
import { messageOf } from '../../util/text/message-of';
import type { CommandScenario } from '../frame';
import { knownFrom } from '../history';
import { withoutLeftOut } from '../write-checks/changes';
import { drawnIdsIn } from '../write-checks/drawn-ids';
import { mergeWithReplay } from '../write-checks/merge-patterns';
import { commonPattern, describeWays, differingField, endingOf, type Ending } from './compare-runs';
import { formatChecks, Unwritten, type Drafted } from './outcome';
import { playDraft, type Draft } from './play-draft';
import { placesChangedBy } from './suggest-ignore';
import { tighten } from './tighten';

/** Runs a draft, and gives the checks that its runs pass, or the reason why there are none. `captured` is how its calls are to end. */
export async function proveDraft(
  scenario: CommandScenario,
  mode: Settings['mode'],
  captured?: Played,
): Promise<Drafted> {
  const drafted: Drafted = { places: [], advice: [] };
  try {
    if (scenario.header.expectedToFail)
      throw new Unwritten(['It is declared with .failing. Write by hand what should happen.'], true);
    const { record, runs, source, replaysOf, keepRecording } = await playDraft(scenario, mode);
    if (record.status !== 'passed') throw new Unwritten([formatScenarioFailure(record)], record.status === 'errored');
    Object.assign(drafted, {
      places: placesChangedBy(runs, scenario.plan),
      advice: source.advice,
      known: knownFrom(record.runs.slice(0, 1)),
      usedDeclared: runs.some(({ hasUsedDeclared }) => hasUsedDeclared),
    });
    if (captured) compareWithCaptured(captured, runs, scenario);

    const endings: Awaited<ReturnType<typeof steadyEnding>>[] = [];
    for (const run of runs) endings.push(await steadyEnding(run, replaysOf(run), scenario));
    const [changes, replays] = [agreedChanges(endings, scenario), endings.flatMap(({ again }) => again ?? [])];
    const proved = await tighten(changes, runs, replays, scenario);
    keepRecording();
    return { ...drafted, audit: proved.audit, code: formatChecks(proved, record.runs[0] as RunRecord) };
  } catch (error) {
    return { ...drafted, problem: messageOf(error), isUndecided: !(error instanceof Unwritten) || error.isUndecided };
  }
}

/** A page makes requests that the scenario's agent need not, such as for a title, so only what calls have changed is compared. */
function compareWithCaptured(captured: Played, runs: readonly Played[], scenario: CommandScenario): void {
  const byCalls = (played: Played) =>
    endingOf(
      played,
      scenario,
      played.record.changes.filter(({ calls }) => calls.some((call) => call !== OUTSIDE)),
    );
  const [kept, endings] = [{ ...byCalls(captured), name: 'Your conversation' }, runs.map(byCalls)];
  if (commonPattern([kept, ...endings], scenario) || !commonPattern(endings, scenario)) return;
  throw new Unwritten([
    'Played through the scenario\'s "agent", it ends otherwise than your conversation did.',
    ...describeWays([kept, ...endings], scenario),
    'See that "agent" sends what the page sends, and keeps its turns in one chat. What you clicked after your first message is not in the scenario.',
  ]);
}

function endsDifferently(opening: string, endings: Ending[], remedy: string, scenario: CommandScenario): Unwritten {
  const field = differingField(endings);
  const orIgnore = `${remedy} If a difference does not matter, add its path to the world's "ignore"${field ? `, as in ${print(field, 200)}` : ''}.`;
  return new Unwritten([opening, ...describeWays(endings, scenario), orIgnore]);
}

/** A run's ending, with what differs in its replay left open. */
async function steadyEnding(
  played: Played,
  replays: ReturnType<Draft['replaysOf']>,
  scenario: CommandScenario,
): Promise<Ending & { again?: Played }> {
  const ending = endingOf(played, scenario);
  for await (const { again, isAtOtherDate } of replays) {
    const other = { ...endingOf(again, scenario), name: 'Its replay' };
    const pattern = mergeWithReplay(ending.pattern, other.pattern, isAtOtherDate);
    if (pattern) return { played, pattern, again };
    if (!isAtOtherDate)
      throw endsDifferently(
        'A run ends differently when it is replayed.',
        [ending, other],
        'The app may go by chance or by timing.',
        scenario,
      );
  }
  return ending;
}

function agreedChanges(endings: Ending[], scenario: CommandScenario) {
  const pattern = commonPattern(endings, scenario);
  const remedy = 'Make the request or the prompt clearer, or write what is right by hand.';
  if (!pattern) throw endsDifferently('Its runs end in different ways.', endings, remedy, scenario);
  const changes = withoutLeftOut(pattern) as Expectations['changes'];
  const [drawn] = endings.flatMap(({ played }) => drawnIdsIn(toCode(changes), played.evidence.start, scenario));
  if (drawn === undefined) return changes;
  throw new Unwritten([
    `Its changes cannot be stated without ${print(drawn)}, an id that the starting data draws anew each time.`,
    `Give that row a fixed id, or add the place to the world's "ignore": ${toCode(changes)}`,
  ]);
}
