import { rebuildRequests } from '../../edge/model/recording/request-delta';
import type { StoredRun } from '../../edge/model/recording/tape';
import type { ReplaySource } from '../../edge/model/recording/replay-source';
import { leavesOf } from '../../util/json/leaves';
import { print } from '../../util/json/print';
import { hasFinding } from '../record/verdict';
import { clockReadings, readTime } from '../../util/text/times';
import { doubt, type Doubt } from '../../util/text/doubt';
import { runsRealCode } from '../../core/world/blueprint';
import { playOnce } from '../play-once';
import type { Prepared } from '../prepare';
import type { Played } from '../run-once';
import { replayOf } from './replay-runs';

const LEAD = 'This recording will not replay';

/** What keeps a run that has just been recorded from replaying, with the mask that it needs. */
export async function tryRecording(
  plan: Prepared,
  played: Played,
  stored: StoredRun,
  others: readonly StoredRun[],
): Promise<Doubt | undefined> {
  const text =
    holdsClock(plan, played, stored) ?? (mayRepeat(played, stored) && (await missOf(plan, played, stored, others)));
  return text ? doubt('will-not-replay', text) : undefined;
}

/** A replay that followed at once might well read the same date, or the same second. */
function holdsClock({ blueprint }: Prepared, { record, evidence }: Played, stored: StoredRun): string | undefined {
  const requests = rebuildRequests(stored.exchanges.map(({ request }) => request));
  // The model's own words are replayed as they are, and so are the times that real code gives.
  const answers = JSON.stringify(stored.exchanges.map(({ response }) => response));
  const isSteady = (value: string) =>
    answers.includes(value) ||
    (runsRealCode(blueprint) &&
      readTime(value) !== undefined &&
      [record.calls, evidence.changes, evidence.start].some((part) => JSON.stringify(part).includes(value)));
  const texts = new Set(
    [requests[0] ?? {}, requests.at(-1) ?? {}].flatMap((request) =>
      leavesOf(request).map(([, leaf]) => `${leaf as string}`),
    ),
  );
  const reading = clockReadings([...texts].join('\n'), record.durationMs).find(({ value }) => !isSteady(value));
  return (
    reading &&
    `${LEAD} later: a request holds the time, ${print(reading.value)}. Give the scenario mask: [${reading.mask}].`
  );
}

/** What has reached a service would reach it twice. */
const mayRepeat = ({ record, evidence, hasUsedDeclared }: Played, { timedOutMs }: StoredRun) =>
  record.outcome === 'passed' &&
  !hasUsedDeclared &&
  timedOutMs === undefined &&
  !evidence.calls.some(({ leftProcess }) => leftProcess);

async function missOf(
  plan: Prepared,
  { record }: Played,
  stored: StoredRun,
  others: readonly StoredRun[],
): Promise<string | undefined> {
  let source: ReplaySource | undefined;
  // Only the agent's requests matter, and a body's assertions may count how often they run.
  const trial: Prepared = {
    ...plan,
    blueprint: { ...plan.blueprint, isInvented: true },
    body: plan.spec.agent ? undefined : plan.body,
    afterRun: () => undefined,
    check: () => ({ findings: [], notes: [] }),
  };
  const again = await playOnce(trial, record.number, (_, options) => (source = replayOf(stored, options, '', others)));
  // A child has sent a write the first time, and was refused it now, which says nothing of the recording.
  const miss = hasFinding(again.record, 'refused') ? undefined : source?.difference;
  const hint =
    others.length === 0 && plan.blueprint.tools.observesAll ? " If it is a new record's id, record two runs." : '';
  return (
    miss && `${LEAD}: tried at once, ${miss.text}. Make that steady, or give the scenario mask: [${miss.mask}].${hint}`
  );
}
