import { relative } from 'node:path';
import { formatChange } from '../../core/diff/format-change';
import type { Hunk } from '../../edge/model/edits/hunks';
import type { Recording } from '../../edge/model/recording/recording-file';
import { Renaming } from '../../edge/model/recording/renaming';
import { ReplaySource } from '../../edge/model/recording/replay-source';
import type { StoredRun } from '../../edge/model/recording/tape';
import { conductOf } from '../record/end-state';
import type { RunRecord } from '../record/record';
import { grouped } from '../../util/text/count';
import { FOUND } from '../../util/text/secrets';
import type { MakeSource } from '../parts';
import type { PlayRuns } from '../run-scenario';

const MAX_CHANGES = 6;

/** `absence` is what to say if there is no such run. */
export function replayOf(
  stored: StoredRun | undefined,
  options: Parameters<MakeSource>[1],
  absence: string,
  otherRuns?: readonly StoredRun[],
  onEdit?: (hunks: Hunk[]) => void,
): ReplaySource {
  const { mask, secrets, signal, timeOut, timeoutMs, repeats, calls } = options;
  const { exchanges, timedOutMs = 0 } = stored ?? {};
  if (timedOutMs > 0 && timeoutMs > timedOutMs) {
    const raised = `The recorded run timed out after ${grouped(timedOutMs)} ms, and "timeoutMs" has since been raised.`;
    return new ReplaySource(undefined, { mask, secrets, signal, absence: raised });
  }
  const renaming = repeats && stored?.recordedAt !== undefined ? new Renaming(repeats, stored, otherRuns) : undefined;
  return new ReplaySource(exchanges, {
    mask,
    secrets,
    signal,
    absence,
    renaming,
    calls,
    reads: stored?.reads,
    onEdit,
    ...(timedOutMs > 0 && { timeOut }),
  });
}

export const runsBeside = (number: number, recording: Recording) =>
  [...recording].flatMap(([other, run]) => (other === number || run.outdated ? [] : run));

/** The numbers of runs. */
export interface Replayed {
  /** The recording could not give them their verdict. */
  missed: number[];
  /** They asked for none of their recorded answers. */
  silent: number[];
  /** They failed when they were recorded, and now pass by another way. */
  passingOtherwise: number[];
}

/** `refresh` is the command that a run which has missed its recording is to advise. */
export async function replayRuns(
  numbers: readonly number[],
  play: PlayRuns,
  { recording, file, refresh }: { recording: Recording; file: string; refresh?: () => string },
): Promise<Replayed> {
  const sources = new Map<number, ReplaySource>();
  const replayed: Replayed = { missed: [], silent: [], passingOtherwise: [] };
  const source: MakeSource = (number, options) => {
    const absence = `There is no recording of ${recording.size > 0 ? `run ${number}` : 'this scenario'} at ${relative(process.cwd(), file)}.`;
    const made = replayOf(recording.get(number), options, absence, runsBeside(number, recording));
    sources.set(number, made);
    return made;
  };
  await play(numbers, source, (played) => {
    const { record } = played;
    const [stored, made] = [recording.get(record.number), sources.get(record.number)];
    if (stored?.exchanges.length && record.traffic.length === 0) replayed.silent.push(record.number);
    const reason = stored && departureFrom(stored, record, [...(made?.absentSecrets ?? [])]);
    if (reason === undefined && stored && passesOtherwise(stored, record))
      replayed.passingOtherwise.push(record.number);
    if (reason === undefined && made?.error() === undefined) return played;

    replayed.missed.push(record.number);
    let missed = reason === undefined ? played : played.with({ kind: 'departure', reason });
    const changes = changesSoFar(record);
    const stale = (made?.stale ?? []).map((each) =>
      each.part === 'tool-result' ? { ...each, lines: [...each.lines, ...changes] } : each,
    );
    if (stale.length > 0) missed = missed.with({ kind: 'stale', stale });
    const mayBeBug = stale.some(({ part }) => part === 'tool-result');
    if (mayBeBug) missed = missed.with({ kind: 'note', text: changes.join('\n') });
    const purpose = mayBeBug ? 'If the new result is right, and no bug, record it anew' : 'To record it anew';
    return refresh ? missed.with({ kind: 'next-step', nextStep: { purpose, command: refresh() } }) : missed;
  });
  return replayed;
}

/** For a result that has changed, what the run had done by then may be the cause. */
function changesSoFar({ changes }: RunRecord): string[] {
  const rest = changes.length > MAX_CHANGES ? [`… and ${changes.length - MAX_CHANGES} more`] : [];
  const lines = [...changes.slice(0, MAX_CHANGES).map(formatChange), ...rest];
  return [`Changes so far:${changes.length > 0 ? '' : ' none'}`, ...lines.map((line) => `  ${line}`)];
}

const passesOtherwise = ({ failedAs, recordedAt }: StoredRun, record: RunRecord) =>
  record.outcome === 'passed' && failedAs !== undefined && failedAs !== conductOf(record, recordedAt !== undefined);

/** Why a replay's verdict cannot stand for the live one, although every request matched. */
export function departureFrom(
  { timedOutMs, outcome }: StoredRun,
  record: RunRecord,
  absent: string[],
): string | undefined {
  if (record.outcome === 'errored') return undefined;
  if (timedOutMs !== undefined && record.outcome === 'passed')
    return `The recorded run timed out after ${grouped(timedOutMs)} ms, which a replay does not show.`;
  if (absent.length === 0 || outcome === undefined || outcome === record.outcome) return undefined;
  if (absent.every((name) => name.startsWith(FOUND)))
    return `The recorded run ${outcome}, but its answers held a credential, which is not stored. If that is test data, put it in the scenario's request or state.`;
  const known = absent.filter((name) => !name.startsWith(FOUND));
  const names = known.map((name) => (name.startsWith('#') ? "a request's credential" : name)).join(' and ');
  return `The recorded run ${outcome}, but its answers held the value of ${names}, which is not stored. Set it, or rename the variable if it is no secret.`;
}
