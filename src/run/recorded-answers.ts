import { relative } from 'node:path';
import { isTurn } from '../edge/model/exchange';
import { LiveSource, type Providers } from '../edge/model/live-source';
import { removeEarlierFailedRuns } from '../edge/model/recording/failed-runs';
import { readRecording, type Recording } from '../edge/model/recording/recording-file';
import type { StoredRun } from '../edge/model/recording/stored-run';
import { files } from '../util/json/json-file';
import { print } from '../util/json/print';
import { makeOutputFolder } from '../util/make-output-folder';
import { numbered } from '../util/text/count';
import { doubt, type Doubt } from '../util/text/doubt';
import { messageOf } from '../util/text/message-of';
import { redact } from '../util/text/secrets';
import { shellWord } from '../util/text/shell';
import { UsageError } from '../util/text/usage-error';
import type { TestLocation } from './answers/location';
import { RecordingStore, withRuns } from './answers/recording-store';
import { replayRuns } from './answers/replay-runs';
import { learnLater, learnVarying, mayRepeat } from './answers/learn-varying';
import type { MakeSource } from './parts';
import type { Prepared } from './prepare';
import type { RunRecord } from './record/record';
import { hasFinding } from './record/verdict';
import type { Played } from './run-once';
import type { AnswerSource, PlayRuns } from './run-scenario';
import type { Settings } from './settings';

export type { TestLocation };

const PASSES_OTHERWISE = doubt(
  'passes-in-replay',
  'A run that failed when it was recorded passes in replay, with other calls or another reply. Unless you have mended the agent, it turns on timing, which a replay does not keep. Record it again.',
);
const KEPT_AFTER_CRASH =
  'A run failed before it asked a model, so its earlier recording was kept, and a replay may pass. Mend that failure, and record again.';

/** Gives a scenario answers from the model or from a recording, as the mode says, and stores those that are to be kept. */
export class RecordedAnswers implements AnswerSource {
  readonly doubts: Doubt[] = [];
  readonly advice: string[] = [];

  constructor(
    private readonly where: TestLocation,
    private readonly settings: Pick<Settings, 'mode' | 'replay'>,
    private readonly providers: Providers,
    private readonly store = new RecordingStore(where),
  ) {}

  async playAll(numbers: readonly number[], play: PlayRuns, plan: Prepared): Promise<void> {
    const { mode, replay } = this.settings;
    if (replay) await this.replaySaved(replay, play, plan);
    else if (mode === 'live') await this.live(numbers, play);
    else if (mode === 'replay') await this.replay(numbers, play, this.store.read());
    else {
      const recording = this.store.read(mode);
      // An interrupted test runner has left these, and new lines must not follow one that it cut off.
      if (this.store.hasPending) this.store.write(recording);
      if (mode === 'record') await this.record(numbers, play, plan, recording, true);
      else await this.refresh(numbers, play, plan, recording);
    }
  }

  private async refresh(numbers: readonly number[], play: PlayRuns, plan: Prepared, recording: Recording) {
    const stored = numbers.filter((number) => recording.has(number));
    const stale = await this.replay(stored, play, recording);
    // What has changed for one run has changed for all. Runs that were left out last time need not cost the others anew.
    const anew = stale.some((number) => !recording.get(number)?.outdated);
    const wanted = numbers.filter((number) => anew || stale.includes(number) || !recording.has(number));
    if (wanted.length === 0) return;
    // A doubt about the old runs goes with them.
    if (anew) this.doubts.length = 0;

    // The runs that `review` has paid for are taken if they still fit, whether they passed or not.
    const reviewed = new RecordingStore(this.where, 'reviewed');
    const taken: Recording = new Map([...reviewed.read()].filter(([number]) => wanted.includes(number)));
    for (const number of await this.replay([...taken.keys()], play, taken)) taken.delete(number);
    const rest = wanted.filter((number) => !taken.has(number));
    if (taken.size === 0) return this.record(rest, play, plan, recording, anew);
    const merged = withRuns(recording, taken, anew);
    this.save(merged);
    if (reviewed.file !== this.store.file) reviewed.remove();
    if (rest.length > 0) await this.record(rest, play, plan, merged, false);
  }

  /** A live run is played only once, so what varies in it is learnt now, if need be. */
  private async replaySaved(replay: NonNullable<Settings['replay']>, play: PlayRuns, plan: Prepared) {
    const { run: number, file } = replay;
    const recording = this.savedRuns(replay);
    const { stale } = await replayRuns([number], play, { recording, file });
    const run = stale.length > 0 && recording.get(number)?.clock && (await learnLater(plan, number, recording));
    if (run) await replayRuns([number], play, { recording: new Map([...recording, [number, run]]), file });
  }

  /** Resolves to the numbers of the stale runs. */
  private async replay(numbers: readonly number[], play: PlayRuns, recording: Recording): Promise<number[]> {
    const refresh = () => this.where.command('AGENT_SCENARIOS_MODE=refresh');
    const { stale, passesOtherwise } = await replayRuns(numbers, play, { recording, file: this.store.file, refresh });
    if (passesOtherwise) this.doubts.push(PASSES_OTHERWISE);
    return stale;
  }

  /** A run that errors keeps its `earlier` answers, so that an outage costs none. So does a run that is not asked for. */
  private async record(numbers: readonly number[], play: PlayRuns, plan: Prepared, earlier: Recording, anew: boolean) {
    const added: Recording = new Map();
    const silent: number[] = [];
    const repeatable: RunRecord[] = [];
    await this.live(numbers, play, (played) => {
      const { record } = played;
      if (record.outcome === 'errored') return;
      const run = played.store();
      if (wouldLoseAnswers(earlier.get(record.number), run, record)) {
        if (hasFinding(record, 'crash', 'author', 'refused')) this.advice.push(KEPT_AFTER_CRASH);
        else silent.push(record.number);
      } else if (run.exchanges.length > 0 || run.reads) {
        const stored = askedModel(record) ? run : { noAgentAnswers: true as const, ...run };
        added.set(record.number, stored);
        if (mayRepeat(played, stored)) repeatable.push(record);
        try {
          this.store.add(record.number, stored, anew);
        } catch {
          // The recording cannot be written either, and `save` will say so.
        }
      }
    });
    if (added.size > 0) this.save(withRuns(earlier, added, anew));
    if (silent.length > 0) {
      const runs = numbered(
        'run',
        numbers.filter((number) => silent.includes(number)),
      );
      throw new UsageError(
        `The agent asked no model in ${runs}, so the earlier recording was kept, and does not replay. ` +
          'If the agent should ask one, check its key and any error that it catches, or give its client `fetch: run.fetch`. ' +
          `If it needs none, delete ${relative(process.cwd(), this.store.file)} and record again.`,
      );
    }
    // Only now, so that the answers are safe whatever becomes of playing them again.
    const { learnt, advice } = await learnVarying(plan, repeatable, added);
    if (learnt.size > 0) this.save(withRuns(withRuns(earlier, added, anew), learnt, false));
    if (advice) this.advice.push(advice);
  }

  private save(recording: Recording): void {
    try {
      this.store.write(recording);
    } catch (error) {
      const spare = new RecordingStore(this.where, 'unwritten');
      spare.write(recording);
      throw new UsageError(
        `The recording could not be written: ${messageOf(error)}\nIts answers are kept. Move ${spare.file} to ${this.store.file}.`,
      );
    }
  }

  /** Plays runs against the provider, and saves those that fail for a replay. */
  private async live(numbers: readonly number[], play: PlayRuns, onPlayed?: (played: Played) => void): Promise<void> {
    const { where, providers } = this;
    const store = new RecordingStore(where, 'failed');
    const failed: Recording = new Map();
    let wasJudged = false;
    const source: MakeSource = (_, options) => new LiveSource(providers, options);
    await play(numbers, source, (played) => {
      onPlayed?.(played);
      const { outcome, number } = played.record;
      wasJudged ||= outcome !== 'errored';
      const run = outcome === 'failed' ? played.store() : undefined;
      if (!run?.exchanges.length) return played;
      failed.set(number, run);
      const variable = `AGENT_SCENARIOS_REPLAY=${shellWord(`${relative(process.cwd(), store.file)}:${number}`)}`;
      const nextStep = { purpose: 'To replay it offline', command: where.command(variable) };
      return played.with({ kind: 'next-step', nextStep });
    });
    if (!wasJudged) return;
    try {
      removeEarlierFailedRuns(store.file);
      if (failed.size === 0) return store.remove();
      makeOutputFolder(where.output);
      store.write(failed);
    } catch (error) {
      // The verdict and the recording do not depend on these files.
      this.advice.push(
        `Failed runs could not be saved for replay: ${messageOf(error)}. Make "output" a folder that can be written.`,
      );
    }
  }

  private savedRuns({ file, run }: NonNullable<Settings['replay']>): Recording {
    const saved = files.existsSync(file) ? readRecording(file) : undefined;
    if (!saved?.recording.has(run)) {
      throw new UsageError(
        `AGENT_SCENARIOS_REPLAY: there is no run ${run} in ${file}. A later live run of the scenario replaces that file.`,
      );
    }
    if (saved.scenario === redact(this.where.name)) return saved.recording;
    throw new UsageError(
      `AGENT_SCENARIOS_REPLAY names a run of another scenario, ${print(saved.scenario)}. Select that one with -t, or unset the variable.`,
    );
  }
}

const agentTurns = ({ traffic }: RunRecord) => traffic.filter((each) => each.speaker === 'agent' && isTurn(each));
const askedModel = (record: RunRecord) => agentTurns(record).some(({ source }) => source !== 'script');

/** An agent that asks no model may only lack its key, and the earlier answers would cost money to get again. */
function wouldLoseAnswers(earlier: StoredRun | undefined, run: StoredRun, record: RunRecord): boolean {
  if (agentTurns(record).length > 0 || !earlier?.exchanges.some(isTurn)) return false;
  return !earlier.noAgentAnswers || (record.outcome === 'passed' && !run.exchanges.some(isTurn));
}
