import { join } from 'node:path';
import { files } from '../../util/json/json-file';
import { undo } from '../../edge/model/edits/undo';
import { LiveSource } from '../../edge/model/live-source';
import { learnVarying, mayRepeat } from '../../run/answers/learn-varying';
import { RecordingStore } from '../../run/answers/recording-store';
import type { Source } from '../../edge/model/source';
import { playOnce } from '../../run/play-once';
import type { Prepared } from '../../run/prepare';
import type { TrialRunner } from './trial-runner';
import type { CommandScenario } from '../frame';
import type { Job, Purpose, ReviewEvent, Trial } from './messages';
import { doubtIn, trialOf } from './trial-of';

/** Runs the real agent against its model. */
export class LiveTrialRunner implements TrialRunner {
  private nextClaim = 0;
  private readonly made = new Map<string, number>();

  constructor(
    private readonly scenario: CommandScenario & { plan: Prepared },
    private readonly job: Job,
    private readonly send: (event: ReviewEvent) => void,
  ) {}

  first(number: number): Promise<Trial> {
    return this.play(number, 'first', []);
  }

  extra(purpose: Purpose, undone: readonly string[]): Promise<Trial> {
    const turn = this.made.get(undone.join()) ?? 0;
    this.made.set(undone.join(), turn + 1);
    // Extra runs take the planned runs' numbers in turn, since a scenario may go by them.
    return this.play((turn % this.scenario.header.plannedRuns) + 1, purpose, undone);
  }

  /** Only one worker can make a folder of a given name. */
  claim(): boolean {
    const [folder, { extraRuns }] = [join(this.scenario.sharedFolder, 'runs'), this.job];
    if (extraRuns === undefined) return true;
    files.mkdirSync(folder, { recursive: true });
    while (this.nextClaim < extraRuns) {
      try {
        files.mkdirSync(join(folder, `${this.nextClaim++}`));
        return true;
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
      }
    }
    return false;
  }

  private async play(number: number, purpose: Purpose, undone: readonly string[]) {
    const { plan, pool, providers, strict, where } = this.scenario;
    const [edits, ids] = [this.job.step === 'test' ? this.job.replayed.edits : [], new Set(undone)];
    let wasUndone = false;
    let notUndone: string | undefined;
    let wronglyUndone: string | undefined;
    const played = await pool.run(() =>
      playOnce(plan, number, (_, options) => {
        const rewrite: Source['rewrite'] = (request) => {
          const { body, doubt } = undo(request, edits, ids, (each) => options.secrets.redact(options.mask(each)));
          wasUndone ||= body !== undefined;
          notUndone ??= doubt;
          if (body) wronglyUndone ??= doubt;
          return body;
        };
        return Object.assign(new LiveSource(providers, options), ids.size > 0 && { rewrite });
      }),
    );
    const judged: Trial = { ...trialOf(played), ...(notUndone !== undefined && { notUndone }) };
    // An old side with nothing undone is the new side, and more runs of it would tell nothing.
    const unusable = wronglyUndone ?? (purpose === 'old' && !wasUndone ? notUndone : undefined);
    const error = judged.error ?? unusable ?? doubtIn(played, strict);
    const trial: Trial = error === undefined ? judged : { ...judged, outcome: 'errored', error };
    const stored = purpose === 'first' && error === undefined ? played.store() : undefined;
    if (stored?.exchanges.length) {
      const runs = mayRepeat(played, stored) ? [played.record] : [];
      const { learnt } = await pool.run(() => learnVarying(plan, runs, new Map([[number, stored]])));
      new RecordingStore(where, 'reviewed').add(number, learnt.get(number) ?? stored);
    }
    this.send({ purpose, trial });
    return trial;
  }
}
