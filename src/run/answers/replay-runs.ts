import { relative } from 'node:path';
import { formatChange } from '../../core/diff/format-change';
import { atMost } from '../../edge/model/edits/staleness';
import type { Recording } from '../../edge/model/recording/recording-file';
import { ReplaySource, type ReplayOptions } from '../../edge/model/recording/replay-source';
import type { StoredRun } from '../../edge/model/recording/stored-run';
import { playOnce } from '../play-once';
import type { Prepared } from '../prepare';
import { conductOf } from '../record/end-state';
import type { RunRecord } from '../record/record';
import type { Played } from '../run-once';
import type { PlayRuns } from '../run-scenario';
import { departureFrom } from './departure';

const MAX_CHANGES = 6;

function sourceFor(recording: Recording, number: number, options: ReplayOptions): ReplaySource {
  const otherRuns = [...recording].flatMap(([other, run]) => (other === number || run.outdated ? [] : run));
  return new ReplaySource(recording.get(number), { ...options, otherRuns });
}

/** Replays a run that is no part of the suite's results. `whyStale` is set if it does not fit its recording. */
export async function replayOnce(
  plan: Prepared,
  number: number,
  recording: Recording,
  purpose: Pick<ReplayOptions, 'onEdit' | 'isLearning'>,
) {
  // `playOnce` makes the source before anything else.
  let source!: ReplaySource;
  const played = await playOnce(plan, number, (_, options) => {
    source = sourceFor(recording, number, { ...options, ...purpose });
    return source;
  });
  return { played, source, whyStale: source.error() ?? departureFrom(source, played) };
}

export interface Replayed {
  /** The numbers of the runs that do not fit their recording. */
  stale: number[];
  /** A run failed when it was recorded, and now passes by another way. */
  passesOtherwise: boolean;
}

/** `refresh` gives the command that a stale run is to advise. */
export async function replayRuns(
  numbers: readonly number[],
  play: PlayRuns,
  { recording, file, refresh }: { recording: Recording; file: string; refresh?: () => string },
): Promise<Replayed> {
  const sources = new Map<number, ReplaySource>();
  const replayed: Replayed = { stale: [], passesOtherwise: false };
  const makeSource = (number: number, options: ReplayOptions) => {
    const absence = `There is no recording of ${recording.size > 0 ? `run ${number}` : 'this scenario'} at ${relative(process.cwd(), file)}.`;
    const source = sourceFor(recording, number, { ...options, absence });
    sources.set(number, source);
    return source;
  };
  await play(numbers, makeSource, (played) => {
    const { record } = played;
    const source = sources.get(record.number) as ReplaySource;
    const reason = departureFrom(source, played);
    if (reason === undefined && source.error() === undefined) {
      replayed.passesOtherwise ||= passesOtherwise(source.run, record);
      return played;
    }

    replayed.stale.push(record.number);
    let missed = reason === undefined ? played : played.with({ kind: 'departure', reason });
    const changes = changesSoFar(played);
    const stale = source.stale.map((each) =>
      each.part === 'tool-result' ? { ...each, lines: [...each.lines, ...changes] } : each,
    );
    if (reason !== undefined) stale.push({ part: 'conversation', place: 'the conversation', lines: [reason] });
    if (stale.length > 0) missed = missed.with({ kind: 'stale', stale });
    const mayBeBug = stale.some(({ part }) => part === 'tool-result');
    if (mayBeBug) missed = missed.with({ kind: 'note', text: changes.join('\n') });
    const purpose = mayBeBug ? 'If the new result is right, and no bug, record it anew' : 'To record it anew';
    return refresh ? missed.with({ kind: 'next-step', nextStep: { purpose, command: refresh() } }) : missed;
  });
  return replayed;
}

/** For a result that has changed, what the run had done by then may be the cause. */
function changesSoFar({ record, evidence }: Played): string[] {
  const changes = record.changes.filter((change) => !evidence.shape.ignoresChange(change));
  const lines = atMost(changes.map(formatChange), MAX_CHANGES);
  return [`Changes so far:${changes.length > 0 ? '' : ' none'}`, ...lines.map((line) => `  ${line}`)];
}

const passesOtherwise = (run: StoredRun | undefined, record: RunRecord) =>
  record.outcome === 'passed' &&
  run?.failedAs !== undefined &&
  run.failedAs !== conductOf(record, run.recordedAt !== undefined);
