import { rebuildRequests } from '../../edge/model/recording/request-delta';
import type { Recording } from '../../edge/model/recording/recording-file';
import type { StoredRun } from '../../edge/model/recording/stored-run';
import { leavesOf } from '../../util/json/leaves';
import { print } from '../../util/json/print';
import { hasFinding } from '../record/verdict';
import { clockReadings, readTime } from '../../util/text/times';
import { runsRealCode } from '../../core/world/blueprint';
import type { Prepared } from '../prepare';
import type { Played } from '../run-once';
import { replayOnce } from './replay-runs';

const LEAD = 'This recording will not replay';

/** What keeps a run that has just been recorded from replaying, with the mask that it needs. */
export async function tryRecording(plan: Prepared, played: Played, recording: Recording): Promise<string | undefined> {
  const { number } = played.record;
  const stored = recording.get(number) as StoredRun;
  return holdsClock(plan, played, stored) ?? (mayRepeat(played, stored) ? missOf(plan, number, recording) : undefined);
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

async function missOf(plan: Prepared, number: number, recording: Recording): Promise<string | undefined> {
  // Only the agent's requests matter, and a body's assertions may count how often they run.
  const trial: Prepared = {
    ...plan,
    blueprint: { ...plan.blueprint, isInvented: true },
    body: plan.spec.agent ? undefined : plan.body,
    afterRun: () => undefined,
    check: () => ({ findings: [], notes: [] }),
  };
  const { played, source } = await replayOnce(trial, number, recording);
  // A child has sent a write the first time, and was refused it now, which says nothing of the recording.
  const miss = hasFinding(played.record, 'refused') ? undefined : source.difference;
  const hint =
    recording.size === 1 && plan.blueprint.tools.observesAll ? " If it is a new record's id, record two runs." : '';
  return (
    miss && `${LEAD}: tried at once, ${miss.text}. Make that steady, or give the scenario mask: [${miss.mask}].${hint}`
  );
}
