import { OUTSIDE } from '../../core/diff/change';
import { findingLine } from '../../report/findings-text';
import { formatScenarioFailure } from '../../report/scenario-text';
import { assess, unacknowledged } from '../../run/checks/assess';
import type { Plan } from '../../run/plan';
import { prepare } from '../../run/prepare';
import type { RunRecord } from '../../run/record/record';
import type { Played } from '../../run/run-once';
import { failureFor } from '../../run/run-scenario';
import type { Settings } from '../../run/settings';
import type { Expectations } from '../../run/spec';
import { toCode } from '../../util/json/code';
import { print } from '../../util/json/print';
import { messageOf } from '../../util/text/message-of';
import { auditScenario } from '../audit/audit-scenario';
import type { ScenarioAudit } from '../audit/record';
import type { CommandScenario } from '../frame';
import { withoutLeftOut } from '../write-checks/changes';
import { drawnIdsIn } from '../write-checks/drawn-ids';
import { mergeWithReplay } from '../write-checks/merge-patterns';
import { commonPattern, describeWays, endingOf, type Ending } from './compare-runs';
import { furtherChecks } from './further-checks';
import { formatChecks, type Drafted } from './outcome';
import { playDraft, type Draft } from './play-draft';
import { placesChangedBy } from './suggest-ignore';

/** A draft that cannot be written. The message says why. */
class Unwritten extends Error {
  constructor(
    lines: readonly string[],
    readonly isUndecided = false,
  ) {
    super(lines.join('\n'));
  }
}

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
    Object.assign(drafted, { places: placesChangedBy(runs, scenario.plan), advice: source.advice });
    if (captured) compareWithCaptured(captured, runs, scenario);

    const endings: Awaited<ReturnType<typeof steadyEnding>>[] = [];
    for (const run of runs) endings.push(await steadyEnding(run, replaysOf(run), scenario));
    const [changes, replays] = [agreedChanges(endings, scenario), endings.flatMap(({ again }) => again ?? [])];
    const { expect, audit } = await tighten(changes, runs, replays, scenario);
    keepRecording();
    return { ...drafted, audit, code: formatChecks(expect, audit, record.runs[0] as RunRecord) };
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
    'See that "agent" sends what the page sends, and keeps its turns in one chat.',
  ]);
}

function endsDifferently(opening: string, endings: Ending[], remedy: string, scenario: CommandScenario): Unwritten {
  const orIgnore = `${remedy} If a difference does not matter, add its path to the world's "ignore".`;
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

/** The first checks that the runs pass and the audit finds strong, or else the first that they pass. */
async function tighten(
  changes: Expectations['changes'],
  runs: readonly Played[],
  replays: readonly Played[],
  scenario: CommandScenario,
) {
  const passing = runs.map(({ record }) => record);
  const further = furtherChecks(passing).map((more) => ({ changes, ...more }));
  // Where no call has changed anything, the answer is the point.
  const hasWritten = runs.some(({ evidence: { changes: made, shape } }) =>
    made.some((change) => !shape.ignoresChange(change) && change.calls.some((call) => call !== OUTSIDE)),
  );
  const last = await scenario.history();
  const history = {
    ...last,
    passing,
    callsInWorld: [
      ...passing.flatMap(({ calls }) => calls.filter(({ status }) => status === 'ok')),
      ...last.callsInWorld,
    ],
    seedRows: Object.assign({}, last.seedRows, ...passing.map(({ seedRows }) => seedRows)) as typeof last.seedRows,
  };
  let best: { expect: Expectations; audit: ScenarioAudit } | undefined;
  let objection: string | undefined;
  for (const expect of hasWritten ? [{ changes }, ...further] : [...further, { changes }]) {
    const plan = { ...scenario.plan, isDraft: false, spec: { ...scenario.plan.spec, expect } };
    const why = await objectionTo(plan, [...runs, ...replays], scenario.strict);
    // The plainest checks tell best what is wrong.
    if (why !== undefined && Object.keys(expect).length === 1) objection = why;
    if (why !== undefined) continue;
    const audit = await auditScenario(plan, history);
    if (!best || audit.idle !== 'survived') best = { expect, audit };
    // A further check tells only an idle agent from a right one.
    if (audit.idle !== 'survived') break;
  }
  if (best) return best;
  throw new Unwritten([objection ?? '']);
}

/** Why the scenario would not pass these runs with this plan's checks. */
async function objectionTo(
  plan: Plan,
  runs: readonly Played[],
  strict: boolean | undefined,
): Promise<string | undefined> {
  const prepared = await prepare(plan);
  // What a log's entry has been checked for is remembered, so each is copied.
  const assessed = runs.map(({ log, secrets }) =>
    secrets.redactMessages(
      assess(
        log.map((entry) => ({ ...entry })),
        prepared,
      ),
    ),
  );
  const [finding] = assessed.flatMap(({ findings }) => findings);
  if (finding)
    return [
      'Its runs do not all pass the checks that were made from them:',
      findingLine(finding),
      ...(finding.details ?? []),
    ].join('\n');
  const doubts = unacknowledged([...prepared.doubts, ...assessed.flatMap((each) => each.doubts)], plan);
  return strict && doubts.length > 0 ? failureFor(doubts) : undefined;
}
