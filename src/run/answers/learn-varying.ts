// A run that has just been recorded is played again from its own answers, under another clock. What then differs in its
// requests varies by itself. No model is asked.
import { PROTOCOLS } from '../../edge/model/protocols';
import { compileMasks, type Mask, type Unmasked } from '../../edge/model/recording/mask';
import type { Recording } from '../../edge/model/recording/recording-file';
import { rebuildRequests } from '../../edge/model/recording/request-delta';
import type { StoredRun } from '../../edge/model/recording/stored-run';
import { isClockFaked, otherClocks } from '../../edge/model/recording/varying/clock';
import type { Place } from '../../edge/model/recording/varying/explain';
import { equalJson } from '../../util/json/equal-json';
import { groupBy } from '../../util/json/group-by';
import type { JsonObject } from '../../util/json/json';
import { withClockShifted } from '../../util/scope/other-clock';
import type { Prepared } from '../prepare';
import type { RunRecord } from '../record/record';
import { hasFinding } from '../record/verdict';
import type { Played } from '../run-once';
import { replayOnce } from './replay-runs';

/** A second playing may stall, as where an app waits for a clock that has gone back to reach some moment. */
const PATIENCE_MS = 5000;
const MAX_MASKS = 3;

/** What has reached a service would reach it twice, and what was refused is not tried again. */
export const mayRepeat = ({ record, evidence, hasUsedDeclared }: Played, { timedOutMs }: Partial<StoredRun>) =>
  !hasUsedDeclared &&
  !hasFinding(record, 'refused') &&
  timedOutMs === undefined &&
  !evidence.calls.some(({ leftProcess }) => leftProcess);

interface Lesson {
  /** The run with the places that vary, if it has any. */
  run?: StoredRun;
  /** A difference that is neither the clock nor an id. */
  miss?: Unmasked & { needsOtherDate: boolean };
}

/** Gives the runs that have places which vary, and says what still keeps the recording from replaying. */
export async function learnVarying(plan: Prepared, runs: readonly RunRecord[], recording: Recording) {
  const learnt: Recording = new Map();
  let advice: string | undefined;
  const inOrder = runs.toSorted((one, other) => one.number - other.number);
  // Runs that use the same tools send the same kinds of text, so if nothing varies in the first, the others are spared.
  for (const alike of groupBy(inOrder, ({ calls }) =>
    [...new Set(calls.map(({ name }) => name))].sort().join(),
  ).values()) {
    for (const { number, outcome } of alike) {
      const { run: plain, miss } = await learnFrom(plan, number, recording, []);
      const needsAdvice = miss && outcome === 'passed' && advice === undefined;
      const masked = needsAdvice ? await withMasks(plan, number, recording, [], miss) : undefined;
      if (needsAdvice) advice = adviceOn(miss, masked?.masks);
      const run = masked?.run ?? plain;
      if (!run) break;
      learnt.set(number, run);
    }
  }
  return { learnt, advice };
}

/** The code may have changed since the run was stored, so an id counts only if it also differs between two playings. */
export async function learnLater(plan: Prepared, number: number, recording: Recording): Promise<StoredRun | undefined> {
  const { run } = await learnFrom(plan, number, recording, []);
  const other = run && (await learnFrom(plan, number, recording, [])).run;
  if (!run || !other) return undefined;
  const places = other.exchanges.flatMap(({ varies = [] }) => varies);
  const isProved = ({ was, again }: Place) =>
    again === undefined || places.some((place) => place.was === was && place.again !== again);
  return withPlaces(run, (varies) => varies?.filter(isProved));
}

async function learnFrom(plan: Prepared, number: number, recording: Recording, masks: Mask[]): Promise<Lesson> {
  const stored = recording.get(number) as StoredRun;
  const added = compileMasks(masks);
  // Only the agent's requests matter, and a body's assertions may count how often they run.
  const trial: Prepared = {
    ...plan,
    blueprint: { ...plan.blueprint, isInvented: true },
    body: plan.spec.agent ? undefined : plan.body,
    mask: (request) => added(plan.mask(request)),
    timeoutMs: Math.min(plan.timeoutMs, PATIENCE_MS + 3 * (stored.clock?.runMs ?? 0)),
    afterRun: () => undefined,
    check: () => ({ findings: [], notes: [] }),
  };
  const play = async (run: StoredRun, shiftMs: number, isLearning: boolean) => {
    const replay = () => replayOnce(trial, number, new Map([...recording, [number, run]]), { isLearning });
    const { played, source } = await (shiftMs === 0 ? replay() : withClockShifted(shiftMs, replay));
    const { record, secrets } = played;
    // A child has sent a write the first time, and was refused it now, which says nothing of the recording.
    const miss = hasFinding(record, 'refused') ? undefined : source.difference;
    const hasBroken = source.hasMissed || hasFinding(record, 'crash', 'timeout');
    return { places: secrets.redact(source.matcher.varying?.learnt ?? []), miss, hasBroken };
  };

  // A test that fakes the clock has chosen its date. An app may also refuse a clock that has gone back.
  const [toLearn, toCheck] = otherClocks();
  const shifted = isClockFaked() ? undefined : await play(stored, toLearn, true);
  const present = !shifted || shifted.hasBroken ? await play(stored, 0, true) : undefined;
  let run = withPlaces(stored, (_, index) => shifted?.places[index] ?? present?.places[index]);
  const places = run.exchanges.flatMap(({ varies = [] }) => varies);
  let miss = present?.miss && { ...present.miss, masks: [...present.miss.masks, ...(shifted?.miss?.masks ?? [])] };

  if (!miss && shifted && (shifted.miss ?? places.some(mayBeChance))) {
    ({ miss } = await play(run, shifted.miss ? toLearn : toCheck, false));
    const widened = withPlaces(run, (varies) =>
      varies?.map((place) => (isDate(place) ? { ...place, anyZone: true } : place)),
    );
    if (miss && !shifted.miss && places.some(isDate) && !(await play(widened, toCheck, false)).miss)
      [run, miss] = [widened, undefined];
  }
  const masksOnce = [...new Map(miss?.masks.map((mask) => [`${mask}`, mask])).values()];
  return {
    ...(places.length > 0 && { run }),
    ...(miss && { miss: { ...miss, masks: masksOnce, needsOtherDate: !present?.miss } }),
  };
}

/** Only the present date with its time cannot be anything else. The start of the week, say, fits some lead on any one day. */
const mayBeChance = ({ clock, daysAhead }: Place) =>
  clock !== undefined && clock !== 'timestamp' && !(/day month.* minute/.test(clock) && daysAhead === undefined);
const isDate = ({ clock = 'hour' }: Place) => !/hour|timestamp/.test(clock);

function withPlaces(run: StoredRun, placesOf: (known: Place[] | undefined, index: number) => Place[] | undefined) {
  const exchanges = run.exchanges.map((exchange, index) => {
    const varies = placesOf(exchange.varies, index);
    return varies ? { ...exchange, varies } : exchange;
  });
  return { ...run, exchanges };
}

/** Looks for masks with which the run does replay. None may hide any of a tool's result, where a bug would show. */
async function withMasks(
  plan: Prepared,
  number: number,
  recording: Recording,
  earlier: Mask[],
  miss: Unmasked,
): Promise<(Lesson & { masks: Mask[] }) | undefined> {
  const { exchanges } = recording.get(number) as StoredRun;
  const requests = rebuildRequests(exchanges.map(({ request }) => request));
  const resultsAfter = (mask: (request: JsonObject) => JsonObject) =>
    requests.map(
      (request, index) =>
        PROTOCOLS.find(({ name }) => name === exchanges[index]?.api)
          ?.messagesIn(mask(request))
          .flatMap(({ role, text }) => (role === 'tool' ? text : [])) ?? [],
    );
  const unmasked = resultsAfter((request) => request);
  for (const mask of earlier.length < MAX_MASKS ? miss.masks : []) {
    const masks = [...earlier, mask];
    if (!equalJson(unmasked, resultsAfter(compileMasks(masks)))) continue;
    // Twice, since a choice among a few texts may well come out as it was recorded.
    const once = await learnFrom(plan, number, recording, masks);
    const lesson = once.miss ? once : await learnFrom(plan, number, recording, masks);
    const found = lesson.miss ? await withMasks(plan, number, recording, masks, lesson.miss) : { ...lesson, masks };
    if (found) return found;
  }
  return undefined;
}

function adviceOn({ text, needsOtherDate }: NonNullable<Lesson['miss']>, masks: Mask[] | undefined): string {
  const [problem, remedy] = needsOtherDate
    ? ['may not replay on another day: tried with the clock set back', 'Fix the date with fake timers']
    : ['may not replay: tried again at once', 'Make that steady'];
  const code = masks?.map((mask) => (typeof mask === 'string' ? JSON.stringify(mask) : `${mask}`)).join(', ');
  const withMask = code ? `, or give the scenario mask: [${code}], with which it replayed` : '';
  return `This recording ${problem}, ${text}. ${remedy}${withMask}.`;
}
