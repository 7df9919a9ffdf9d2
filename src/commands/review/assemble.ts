import { print } from '../../util/json/print';
import { without } from '../../util/json/without';
import { describeHunks } from '../../edge/model/edits/staleness';
import { GENERATOR } from '../../run/record/record';
import {
  REVIEW_VERSION,
  VERDICTS,
  type Price,
  type Rate,
  type Review,
  type ReviewedScenario,
} from '../../report/results/review';
import { spendOf } from '../../report/results/spend';
import { count, grouped } from '../../util/text/count';
import { MAX_SEARCHES, type StaleScenario, type ReviewState } from './review-state';
import { ALPHA, chanceOf, fails, isJudged, rateOf, shareOf } from './statistics';
import type { Trial } from './messages';

const FAILS_IN_REPLAY = 'Answers that passed when recorded now fail, so the code or the checks have changed too.';
const UNFINISHED = 'The review ended before its runs did.';
/** Recordings are often made again until they pass, so a lesser fall from them says little. */
const NOTABLE_FALL = 0.1;

export function assembleReview({ scenarios: all, stale }: ReviewState, given: readonly string[]): Review {
  const scenarios = stale
    .map(reviewed)
    .sort((one, other) => VERDICTS.indexOf(one.verdict) - VERDICTS.indexOf(other.verdict));
  const unrecorded = all.filter(({ state }) => state === 'unrecorded');
  const problems = [...given, ...broadFall(scenarios)];
  if (unrecorded[0])
    problems.push(
      `No recording was found for ${count(unrecorded.length, 'scenario')}, such as ${print(unrecorded[0].place.scenario)}. A renamed or moved scenario has none. Record only those, with AGENT_SCENARIOS_MODE=refresh and -t, or leave them out.`,
    );
  const broken = all.filter(({ state, failsInReplay }) => state === 'fresh' && failsInReplay);
  if (broken[0])
    problems.push(
      `Runs that passed when recorded, and are not stale, now fail in ${count(broken.length, 'scenario')}, as in ${print(broken[0].place.scenario)}. Replay the suite to see why.`,
    );
  const has = (...verdicts: string[]) => scenarios.some(({ verdict }) => verdicts.includes(verdict));
  const first = stale.flatMap((each) => each.trials('first'));
  const extra = stale.flatMap((each) => each.trials('further', 'old', 'now', 'search'));
  return {
    version: REVIEW_VERSION,
    generator: GENERATOR,
    verdict: has('violation', 'worse') ? 'worse' : has('undecided') || problems.length > 0 ? 'undecided' : 'not-worse',
    summary: {
      fresh: all.filter(({ state }) => state === 'fresh').length,
      unrecorded: unrecorded.length,
      runs: {
        first: first.length,
        reused: stale.flatMap(({ replayed }) => replayed.reused).length,
        extra: extra.length,
      },
      spent: spendOf([...first, ...extra].flatMap(({ requests }) => requests)).spent,
    },
    problems,
    scenarios,
  };
}

/** A small fall in many scenarios shows in none of them. */
function broadFall(scenarios: readonly ReviewedScenario[]): string[] {
  const untested = scenarios.filter(({ tested, verdict }) => !tested && !['violation', 'undecided'].includes(verdict));
  const sum = (rates: Rate[]) => ({
    passed: rates.reduce((total, { passed }) => total + passed, 0),
    runs: rates.reduce((total, { runs }) => total + runs, 0),
  });
  const [before, now] = [sum(untested.map(({ recorded }) => recorded)), sum(untested.map(({ first }) => first))];
  const hasFallen =
    shareOf(before) - shareOf(now) >= NOTABLE_FALL - 1e-9 &&
    chanceOf(...untested.map(({ recorded, first }): [Rate, Rate] => [recorded, first])) <= ALPHA;
  if (!hasFallen) return [];
  return [
    `Among the scenarios that needed no test of their own, ${grouped(now.passed)} of ${count(now.runs, 'run')} passed, against ${grouped(before.passed)} of ${grouped(before.runs)} recorded. Set live runs of both versions side by side with "compare".`,
  ];
}

function reviewed(own: StaleScenario): ReviewedScenario {
  const { replayed, first, current, testedRules: rules } = own;
  const { place, stale, recorded } = replayed;
  const otherwise = endingOtherwise(first, recorded);
  const verdict = verdictOn(own, otherwise !== undefined);
  const isBad = ['violation', 'worse', 'undecided'].includes(verdict.verdict);
  const byRule = rules.length > 0 ? rules : undefined;
  const failed = current.filter((trial) => fails(trial, byRule));
  const after = (isBad ? failed[0] : otherwise?.now) ?? first[0];
  const wasOtherwise = recorded.find(({ outcome, shown }) => shown && outcome !== after?.outcome);
  const before = (isBad ? undefined : otherwise?.before) ?? wasOtherwise ?? recorded[0];
  const [further, old, now] = (['further', 'old', 'now'] as const).map((purpose) => own.trials(purpose)) as [
    Trial[],
    Trial[],
    Trial[],
  ];
  const [priceBefore, priceAfter] = [priceOf(recorded), priceOf(first)];
  return {
    ...place,
    ...verdict,
    stale,
    recorded: rateOf(recorded),
    first: rateOf(first),
    ...(further.length > 0 && { further: rateOf(further) }),
    ...(now.length > 0 && {
      tested: { ...(old.length > 0 && { old: rateOf(old, byRule) }), now: rateOf(now, byRule) },
    }),
    ...(byRule && { rules }),
    causes: [...new Set(failed.flatMap(({ causes }) => causes))],
    differences: otherwise?.differences ?? [],
    ...(['violation', 'worse'].includes(verdict.verdict) && culpritOf(own)),
    ...(verdict.verdict !== 'same' && { before: before?.shown, after: after?.shown }),
    ...(priceBefore && priceAfter && { price: { before: priceBefore, after: priceAfter } }),
  };
}

function verdictOn(own: StaleScenario, endsOtherwise: boolean): Pick<ReviewedScenario, 'verdict' | 'doubt'> {
  if (own.rules.length > 0) return { verdict: 'violation' };
  const [screened, tested] = [own.found('first'), own.found('test')];
  if (tested?.verdict === 'worse') return { verdict: 'worse' };
  const isUnfinished = !screened || (screened.isSuspect && !tested);
  const doubt = own.leftOut ?? tested?.doubt ?? screened?.doubt ?? (isUnfinished ? UNFINISHED : undefined);
  if (doubt !== undefined) return { verdict: 'undecided', doubt };

  const { recorded, minPassRate, failsInReplay } = own.replayed;
  // Both sides of a test have today's code, so it cannot see what that has broken.
  if (failsInReplay && own.current.some((trial) => fails(trial)))
    return { verdict: 'undecided', doubt: FAILS_IN_REPLAY };
  const passes = (trials: Trial[]) =>
    shareOf(rateOf(trials)) >= minPassRate - 1e-9 && trials.every(({ broken }) => broken.length === 0);
  if (passes(own.first) && !passes(recorded)) return { verdict: 'fixed' };
  if (endsOtherwise) return { verdict: 'changed' };
  if (shareOf(rateOf(own.first)) < shareOf(rateOf(recorded))) return { verdict: 'cleared' };
  return { verdict: recorded.some(({ end }) => end) ? 'same' : 'uncompared' };
}

/** A run that left a state which no recorded run did, beside the nearest. A rare failure is a matter of rates instead. */
function endingOtherwise(first: readonly Trial[], recorded: readonly Trial[]) {
  const known = recorded.filter(({ end }) => end);
  const isCommon = (trial: Trial) => trial.outcome === 'passed' || rateOf(first).passed === 0;
  const now = first.find(
    (trial) => trial.end && isCommon(trial) && known.every(({ end }) => end?.state !== trial.end?.state),
  );
  if (!now) return undefined;
  return known
    .map((before) => ({ now, before, differences: differencesOf(before.end?.changes ?? [], now.end?.changes ?? []) }))
    .sort((one, other) => one.differences.length - other.differences.length)[0];
}

type Changes = NonNullable<Trial['end']>['changes'];

function differencesOf(before: Changes, now: Changes): string[] {
  const onlyIn = (one: Changes, other: Changes) =>
    new Set(without(one, other, (first, second) => first.text === second.text).map(({ kind }) => kind));
  const [gone, added] = [onlyIn(before, now), onlyIn(now, before)];
  return [...new Set([...added, ...gone])].map(
    (kind) => `${!gone.has(kind) ? 'now also' : added.has(kind) ? 'other values in' : 'no longer'}: ${kind}`,
  );
}

function culpritOf(own: StaleScenario): Pick<ReviewedScenario, 'culprit' | 'noCulprit'> {
  const { hunks } = own.replayed;
  const [tested, found] = [own.found('test'), own.found('search')];
  if (found && 'hunks' in found) {
    const { alone, without: none, isOneOfSeveral } = found;
    const edits = describeHunks(
      hunks.filter(({ id }) => found.hunks.includes(id)),
      true,
    );
    return { culprit: { edits, alone, without: none, ...(isOneOfSeveral && { isOneOfSeveral }) } };
  }
  if (hunks.length === 0) return { noCulprit: 'What differs cannot be undone in a request.' };
  if (tested && tested.verdict !== 'worse')
    return { noCulprit: 'Its runs did not show that the edit makes it likelier.' };
  const unsearched = `Only ${MAX_SEARCHES} scenarios are searched. Review this one alone, with -t.`;
  return { noCulprit: found?.doubt ?? own.leftOut ?? (own.isSearched || !tested ? UNFINISHED : unsearched) };
}

/** Only where every request of every run was counted. */
function priceOf(trials: readonly Trial[]): Price | undefined {
  const whole = trials.filter((trial) => isJudged(trial) && trial.end);
  const { spent } = spendOf(
    whole.flatMap(({ requests }) => requests.map((request) => ({ ...request, source: 'live' as const }))),
  );
  if (!spent || spent.uncounted > 0) return undefined;
  const { input, output, cost, unpriced } = spent;
  return {
    tokens: (input + output) / whole.length,
    ...(cost !== undefined && unpriced === 0 && { cost: cost / whole.length }),
  };
}
