import { OUTSIDE } from '../../core/diff/change';
import type { Changes } from '../../core/expectations/change-types';
import { findingLine } from '../../report/findings-text';
import { assess, unacknowledged } from '../../run/checks/assess';
import type { Plan } from '../../run/plan';
import { prepare } from '../../run/prepare';
import type { Played } from '../../run/run-once';
import { failureFor } from '../../run/run-scenario';
import type { Expectations } from '../../run/spec';
import type { Path } from '../../util/json/path';
import { print } from '../../util/json/print';
import { edited } from '../audit/advise';
import { auditScenario } from '../audit/audit-scenario';
import type { ScenarioAudit } from '../audit/record';
import type { CommandScenario } from '../frame';
import { knownFrom, withKnown } from '../history';
import { drawnIdsIn } from '../write-checks/drawn-ids';
import { ABSENT } from '../write-checks/matchers';
import { contradiction, furtherChecks } from './further-checks';
import { Unwritten, type Proved } from './outcome';

const FIX_ID = "give that row a fixed id, in the scenario's state or the store's setup, and draft again";

/** The first checks that the runs pass and the audit finds strong, or else the first that they pass. */
export async function tighten(
  changes: Expectations['changes'],
  runs: readonly Played[],
  replays: readonly Played[],
  scenario: CommandScenario,
): Promise<Proved> {
  const passing = runs.map(({ record }) => record);
  const further = furtherChecks(passing).map((more) => ({ changes, ...more }));
  // Where no call has changed anything, the answer is the point.
  const hasWritten = runs.some(({ evidence: { changes: made, shape } }) =>
    made.some((change) => !shape.ignoresChange(change) && change.calls.some((call) => call !== OUTSIDE)),
  );
  const [right, wrong] = (!hasWritten && contradiction(passing)) || [];
  if (right && wrong) {
    const replies = [right, wrong].map(({ number, reply }) => `Run ${number} said ${print(reply, 200)}`);
    throw new Unwritten([
      'Its runs give different answers, and one has a number that no tool gave.',
      ...replies,
      'Write what is right by hand.',
    ]);
  }
  const history = { ...(await withKnown(scenario.history, [knownFrom(passing)])()), passing };
  const planWith = (expect: Expectations): Plan => ({
    ...scenario.plan,
    isDraft: false,
    spec: { ...scenario.plan.spec, expect },
  });
  const objectTo = (expect: Expectations) => objectionTo(planWith(expect), [...runs, ...replays], scenario.strict);

  const namesDrawn = (advice: unknown) =>
    runs.some(({ evidence }) => drawnIdsIn(advice, evidence.start, scenario).length > 0);
  const withoutDrawnAdvice = (audit: ScenarioAudit) => ({
    ...audit,
    survivors: audit.survivors.map((each) => (namesDrawn(each.advice) ? { ...each, advice: FIX_ID } : each)),
  });

  /** Audits the checks, and again with each field ruled out that has let a mutant through. */
  async function audited(expect: Expectations): Promise<Proved> {
    const extras: Path[] = [];
    const audit = await auditScenario(planWith(expect), history, (path) => extras.push(path));
    const isOpen = (expect.reply ?? expect.said ?? /./) instanceof RegExp;
    const closed = {
      ...expect,
      changes: extras.reduce((whole, path) => edited(whole, path, ABSENT) as Changes, expect.changes),
    };
    return extras.length > 0 && (await objectTo(closed)) === undefined
      ? audited(closed)
      : { expect, audit: withoutDrawnAdvice(audit), passesAnyAnswer: !hasWritten && isOpen };
  }

  let best: Proved | undefined;
  for (const expect of hasWritten ? [{ changes }, ...further] : [...further, { changes }]) {
    if ((await objectTo(expect)) !== undefined) continue;
    const proved = await audited(expect);
    // A further check tells only an idle agent from a right one.
    if (proved.audit.idle !== 'survived') return proved;
    best ??= proved;
  }
  if (best) return best;
  // The plainest checks tell best what is wrong.
  throw new Unwritten([(await objectTo({ changes })) ?? '']);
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
