import { distinctEdits, type Edit } from '../../edge/model/edits/edit';
import { describeHunks, type Staleness } from '../../edge/model/edits/staleness';
import type { Recording } from '../../edge/model/recording/recording-file';
import { RecordingStore } from '../../run/answers/recording-store';
import { replayOnce } from '../../run/answers/replay-runs';
import type { Prepared } from '../../run/prepare';
import type { CommandScenario } from '../frame';
import type { Replayed, Trial } from './messages';
import { doubtIn, trialOf } from './trial-of';

type PreparedScenario = CommandScenario & { plan: Prepared };

/**
 * Replays a scenario's recorded answers, whatever has become of its instructions, tools and options. That shows each
 * edit, in later requests too, and how the recorded runs ended.
 */
export async function replayRecording(scenario: PreparedScenario): Promise<Replayed> {
  const {
    where,
    header: { plannedRuns, minPassRate },
  } = scenario;
  const [recording, reviewed] = [new RecordingStore(where).read(), new RecordingStore(where, 'reviewed').read()];
  const numbers = Array.from({ length: plannedRuns }, (_, at) => at + 1);
  const usable = numbers.filter((number) => recording.has(number) && !recording.get(number)?.outdated);
  const none = {
    minPassRate,
    stale: [],
    edits: [],
    hunks: [],
    isWhole: true,
    failsInReplay: false,
    recorded: [],
    reused: [],
    toRun: [],
  };
  if (usable.length === 0) {
    // A scenario that asks no model needs no recording. An errored run does not show whether it would have asked.
    const { fits, trial } = await replay(scenario, 1, new Map());
    return { ...none, state: fits && trial.outcome !== 'errored' ? 'fresh' : 'unrecorded' };
  }

  const seen: Edit[] = [];
  const onEdit = (edit: Edit) => seen.push(edit);
  const replays = await Promise.all(usable.map((number) => replay(scenario, number, recording, onEdit)));
  const recorded = replays.map(({ number, fits, trial }): Trial => {
    const outcome = recording.get(number)?.failedAs === undefined ? 'passed' : 'failed';
    // The recorded verdict stands, since today's code or checks may be what fails it.
    return fits && trial.outcome === outcome
      ? trial
      : { outcome, broken: outcome === 'failed' ? trial.broken : [], causes: [], requests: [] };
  });
  const edits = distinctEdits(seen);
  const hunks = edits.flatMap((edit) => edit.hunks);
  const missed = replays.filter(({ fits }) => !fits);
  const failsInReplay = replays.some(
    ({ fits, trial }, at) => fits && trial.outcome !== 'passed' && recorded[at]?.outcome === 'passed',
  );
  if (hunks.length === 0 && missed.length === 0) return { ...none, recorded, failsInReplay, state: 'fresh' };

  const earlier = await Promise.all(
    numbers.filter((number) => reviewed.has(number)).map((number) => replay(scenario, number, reviewed)),
  );
  const reused = earlier.filter(({ fits, trial, doubt }) => fits && trial.outcome !== 'errored' && !doubt);
  const described = describeHunks(hunks);
  const others = missed[0]?.stale.filter(({ place }) => described.every((edit) => edit.place !== place)) ?? [];
  return {
    state: 'stale',
    minPassRate,
    stale: [...others, ...described],
    edits,
    hunks: hunks.filter(({ undoable }) => undoable),
    isWhole: missed.length === 0 && hunks.every(({ undoable }) => undoable) && !edits.some(({ hasRival }) => hasRival),
    recorded,
    failsInReplay,
    reused: reused.map(({ trial }) => trial),
    toRun: numbers.filter((number) => reused.every((each) => each.number !== number)),
  };
}

async function replay(
  { plan, pool, strict }: PreparedScenario,
  number: number,
  recording: Recording,
  onEdit?: (edit: Edit) => void,
) {
  const { played, source, whyStale } = await pool.run(() => replayOnce(plan, number, recording, { onEdit }));
  const unplaced: Staleness[] = [{ part: 'conversation', place: 'the conversation', lines: [whyStale ?? ''] }];
  return {
    number,
    fits: whyStale === undefined,
    trial: trialOf(played),
    doubt: doubtIn(played, strict),
    stale: source.stale.length > 0 ? source.stale : unplaced,
  };
}
