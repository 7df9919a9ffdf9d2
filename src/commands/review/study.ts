import type { Hunk } from '../../edge/model/edits/hunks';
import { describeHunks, type Staleness } from '../../edge/model/edits/staleness';
import type { Recording } from '../../edge/model/recording/recording-file';
import type { ReplaySource } from '../../edge/model/recording/replay-source';
import { departureFrom, replayOf, runsBeside } from '../../run/answers/replay-runs';
import { playOnce } from '../../run/play-once';
import type { Pool } from '../../run/pool';
import type { Prepared } from '../../run/prepare';
import type { Studied, Trial } from './messages';
import { trialOf } from './trial-of';

export interface Subject {
  plan: Prepared;
  pool: Pool;
  runs: number;
  recording: Recording;
  /** What an earlier review has paid for. */
  bought: Recording;
}

type Study = Omit<Studied, 'key' | 'place' | 'output' | 'minPassRate'>;

/**
 * Replays a scenario's recorded answers, whatever has become of its instructions, tools and options. That shows each
 * edit, in later requests too, and how the recorded runs ended.
 */
export async function study(subject: Subject): Promise<Study> {
  const { recording, bought } = subject;
  const numbers = Array.from({ length: subject.runs }, (_, at) => at + 1);
  const usable = numbers.filter((number) => recording.has(number) && !recording.get(number)?.outdated);
  const none = { stale: [], hunks: [], isWhole: true, failsInReplay: false, recorded: [], reused: [], toBuy: [] };
  if (usable.length === 0) {
    const { fits } = await replay(subject, 1, new Map());
    return { ...none, state: fits ? 'fresh' : 'unrecorded' };
  }

  const seen = new Map<string, Hunk[]>();
  const onEdit = (hunks: Hunk[]) => void seen.set(JSON.stringify(hunks), hunks);
  const replays = await Promise.all(usable.map((number) => replay(subject, number, recording, onEdit)));
  const recorded = replays.map(({ number, fits, trial }): Trial => {
    const outcome = recording.get(number)?.failedAs === undefined ? 'passed' : 'failed';
    // Its verdict then, since today's code or checks may be what fails it.
    return fits && trial.outcome === outcome
      ? trial
      : { outcome, broken: outcome === 'failed' ? trial.broken : [], causes: [], requests: [] };
  });
  const hunks = [...seen.values()].flat();
  const missed = replays.filter(({ fits }) => !fits);
  const failsInReplay = replays.some(
    ({ fits, trial }, at) => fits && trial.outcome !== 'passed' && recorded[at]?.outcome === 'passed',
  );
  if (hunks.length === 0 && missed.length === 0) return { ...none, recorded, failsInReplay, state: 'fresh' };

  const earlier = await Promise.all(
    numbers.filter((number) => bought.has(number)).map((number) => replay(subject, number, bought)),
  );
  const reused = earlier.filter(({ fits, trial }) => fits && trial.outcome !== 'errored');
  const edits = describeHunks(hunks);
  const others = missed[0]?.stale.filter(({ place }) => edits.every((edit) => edit.place !== place)) ?? [];
  return {
    state: 'stale',
    stale: [...others, ...edits],
    hunks: hunks.filter(({ undoable }) => undoable),
    isWhole: missed.length === 0 && hunks.every(({ undoable }) => undoable),
    recorded,
    failsInReplay,
    reused: reused.map(({ trial }) => trial),
    toBuy: numbers.filter((number) => reused.every((each) => each.number !== number)),
  };
}

async function replay({ plan, pool }: Subject, number: number, recording: Recording, onEdit?: (hunks: Hunk[]) => void) {
  const stored = recording.get(number);
  let source: ReplaySource | undefined;
  const played = await pool.run(() =>
    playOnce(
      plan,
      number,
      (_, options) =>
        (source = replayOf(stored, options, 'It has no recording.', runsBeside(number, recording), onEdit)),
    ),
  );
  const reason =
    source?.error() ?? (stored && departureFrom(stored, played.record, [...(source?.absentSecrets ?? [])]));
  const unplaced: Staleness[] = [{ part: 'conversation', place: 'the conversation', lines: [reason ?? ''] }];
  return {
    number,
    fits: reason === undefined,
    trial: trialOf(played),
    stale: source?.stale.length ? source.stale : unplaced,
  };
}
