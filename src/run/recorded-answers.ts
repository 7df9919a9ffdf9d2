import { IDLE } from './checks/signs';
import type { Providers } from '../edge/model/live-source';
import { markOutdated } from '../edge/model/recording/pending-runs';
import type { Recording } from '../edge/model/recording/recording-file';
import type { StoredRun } from '../edge/model/recording/tape';
import { hasFinding } from './record/verdict';
import { numbered } from '../util/text/count';
import { doubt, type Doubt } from '../util/text/doubt';
import { liveRuns } from './answers/live-runs';
import type { TestLocation } from './answers/location';
import { replayRuns } from './answers/replay-runs';
import { reviewedRuns, runsIn } from './answers/reviewed-runs';
import { Shelf } from './answers/shelf';
import { tryRecording } from './answers/try-recording';
import type { Prepared } from './prepare';
import type { Played } from './run-once';
import type { AnswerSource, PlayRuns } from './run-scenario';
import type { Settings } from './settings';

export type { TestLocation };

const PASSES_OTHERWISE = doubt(
  'passes-in-replay',
  'A run that failed when it was recorded passes in replay, with other calls or another reply. Unless you have mended the agent, it turns on timing, which a replay does not keep. Record it again.',
);
const KEPT_AFTER_CRASH = doubt(
  'kept-recording',
  'A run failed before it asked a model, so its earlier recording was kept, and a replay may pass. Mend that failure, and record again.',
);

/** Answers from the model or from a recording, as the mode says. It stores those that are to be kept. */
export class RecordedAnswers implements AnswerSource {
  readonly advice: Doubt[] = [];
  private readonly warnings: Doubt[] = [];
  private readonly shelf: Shelf;
  private sawSilence = false;
  private firstRecorded: [Played, StoredRun, Recording] | undefined;

  constructor(
    private readonly where: TestLocation,
    private readonly settings: Pick<Settings, 'mode' | 'replay'>,
    private readonly providers: Providers,
  ) {
    this.shelf = new Shelf(where, settings);
  }

  addWarnings(warnings: Doubt[]): Doubt[] {
    // The warning of silence has the same cause.
    return [...this.warnings, ...warnings.filter((each) => !(this.sawSilence && each === IDLE))];
  }

  async playAll(numbers: readonly number[], play: PlayRuns, plan: Prepared): Promise<void> {
    const { shelf } = this;
    const { mode, replay } = this.settings;
    if (replay) await this.replay([replay.run], play, shelf.savedRun(replay), replay.file);
    else if (mode === 'live') await this.live(numbers, play);
    else if (mode === 'record') await this.record(numbers, play, shelf.resumed(), true);
    else if (mode === 'replay') await this.replay(numbers, play, shelf.stored());
    else await this.refresh(numbers, play);
    const [played, stored, all] = this.firstRecorded ?? [];
    const others = [...(all?.values() ?? [])].filter((run) => run !== stored);
    const advice = played && stored && (await tryRecording(plan, played, stored, others));
    this.firstRecorded = undefined;
    if (advice) this.advice.push(advice);
  }

  private async refresh(numbers: readonly number[], play: PlayRuns): Promise<void> {
    const recording = this.shelf.resumed();
    const stored = numbers.filter((number) => recording.has(number));
    const missed = await this.replay(stored, play, recording);
    // What has changed for one run has changed for all. Runs that were left out last time need not cost the others anew.
    const anew = missed.some((number) => !recording.get(number)?.outdated);
    for (const number of missed) recording.delete(number);
    const absent = numbers.filter((number) => !recording.has(number));
    if (absent.length === 0) return;
    const wanted = anew ? numbers : absent;
    const taken = await this.takeReviewed(wanted, play, recording, anew);
    const rest = wanted.filter((number) => !taken.has(number));
    if (rest.length > 0) await this.record(rest, play, recording, anew && taken.size === 0);
  }

  /** Those that `review` has paid for, if they still fit, whether they passed or not. */
  private async takeReviewed(numbers: readonly number[], play: PlayRuns, recording: Recording, anew: boolean) {
    const kept = reviewedRuns(this.where);
    const bought: Recording = new Map([...runsIn(kept)].filter(([number]) => numbers.includes(number)));
    for (const number of await this.replay([...bought.keys()], play, bought)) bought.delete(number);
    if (bought.size > 0) {
      if (anew) markOutdated(recording);
      for (const run of bought) recording.set(...run);
      this.shelf.save(recording, bought);
      kept.remove();
    }
    return bought;
  }

  /** Resolves to the numbers of the runs that the recording could not give their verdict. */
  private async replay(numbers: readonly number[], play: PlayRuns, recording: Recording, file = this.shelf.file) {
    const isSavedRun = this.settings.replay !== undefined;
    const refresh = isSavedRun ? undefined : () => this.where.command('AGENT_SCENARIOS_MODE=refresh');
    const { missed, silent, passingOtherwise } = await replayRuns(numbers, play, { recording, file, refresh });
    if (passingOtherwise.length > 0 && !isSavedRun) this.warnings.push(PASSES_OTHERWISE);
    this.warnOfSilence(silent, 'the recording was not used');
    return missed;
  }

  /** A run that errors keeps its answers in `recording`, so that an outage costs none. So do runs that are not asked for. */
  private async record(numbers: readonly number[], play: PlayRuns, recording: Recording, anew: boolean): Promise<void> {
    const silent: number[] = [];
    const paid: Recording = new Map();
    let hasChanged = false;
    await this.live(numbers, play, (played) => {
      const { record } = played;
      if (record.outcome === 'errored') return;
      const stored = played.store();
      const shouldAsk = !hasFinding(record, 'crash');
      if (shouldAsk && !record.traffic.some(({ speaker }) => speaker === 'agent')) silent.push(record.number);
      if (stored.exchanges.length > 0 || stored.reads) {
        if (anew && paid.size === 0) markOutdated(recording);
        recording.set(record.number, stored);
        paid.set(record.number, stored);
        this.shelf.keep(record.number, stored, anew);
        if (record.outcome === 'passed') this.firstRecorded ??= [played, stored, paid];
      } else if (!recording.has(record.number)) return;
      // As where a key is missing. That says nothing of the answers, which would cost money to get again.
      else if (hasFinding(record, 'crash', 'author', 'refused')) return void this.warnings.push(KEPT_AFTER_CRASH);
      else recording.delete(record.number);
      hasChanged = true;
    });
    if (hasChanged) this.shelf.save(recording, paid);
    this.warnOfSilence(silent, "none of the agent's was recorded");
  }

  private async live(numbers: readonly number[], play: PlayRuns, onPlayed?: (played: Played) => void): Promise<void> {
    const { where, providers } = this;
    this.warnings.push(...(await liveRuns(numbers, play, { where, providers, onPlayed })));
  }

  private warnOfSilence(numbers: readonly number[], consequence: string): void {
    if (numbers.length === 0) return;
    const inOrder = numbers.toSorted((one, other) => one - other);
    this.sawSilence = true;
    this.warnings.push(
      doubt(
        'no-request',
        `No model request was seen in ${numbered('run', inOrder)}, so ${consequence}. ` +
          'If the agent does ask a model, its client bypasses the global fetch: give it `fetch: run.fetch`.',
      ),
    );
  }
}
