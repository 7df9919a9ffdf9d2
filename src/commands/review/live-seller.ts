import { join } from 'node:path';
import { files } from '../../util/json/json-file';
import type { Hunk } from '../../edge/model/edits/hunks';
import { undo } from '../../edge/model/edits/undo';
import { LiveSource, type Providers } from '../../edge/model/live-source';
import type { StoredRun } from '../../edge/model/recording/tape';
import type { Source } from '../../edge/model/source';
import { playOnce } from '../../run/play-once';
import type { Pool } from '../../run/pool';
import type { Prepared } from '../../run/prepare';
import type { Seller } from './buyer';
import type { Purpose, Trial } from './messages';
import { trialOf } from './trial-of';

const NOT_UNDONE = 'The edit was not found in any of its requests, and so could not be undone.';

interface Options {
  plan: Prepared;
  pool: Pool;
  providers: Providers;
  /** How many are planned. Extra runs take their numbers in turn, as a scenario may go by them. */
  runs: number;
  hunks: readonly Hunk[];
  /** The folder that all workers share, and the limit on their extra runs. */
  folder: string;
  extraRuns: number | undefined;
  keep(number: number, run: StoredRun): void;
  tell(purpose: Purpose, trial: Trial): void;
}

/** Runs the real agent against its model. */
export class LiveSeller implements Seller {
  private ticket = 0;
  private readonly made = new Map<string, number>();

  constructor(private readonly options: Options) {}

  async first(number: number): Promise<Trial> {
    const { played } = await this.play(number, []);
    const trial = trialOf(played);
    const stored = trial.outcome === 'errored' ? undefined : played.store();
    if (stored?.exchanges.length) this.options.keep(number, stored);
    this.options.tell('first', trial);
    return trial;
  }

  async extra(purpose: Purpose, undone: readonly string[]): Promise<Trial> {
    const { hunks, runs, tell } = this.options;
    const turn = this.made.get(undone.join()) ?? 0;
    this.made.set(undone.join(), turn + 1);
    const own = hunks.filter(({ id }) => undone.includes(id));
    const { played, wasUndone } = await this.play((turn % runs) + 1, own);
    let trial = trialOf(played);
    if (purpose === 'old' && !wasUndone && trial.outcome !== 'errored')
      trial = { ...trial, outcome: 'errored', error: NOT_UNDONE };
    tell(purpose, trial);
    return trial;
  }

  /** Only one worker can make a folder of a given name. */
  claim(): boolean {
    const { folder, extraRuns } = this.options;
    if (extraRuns === undefined) return true;
    files.mkdirSync(join(folder, 'runs'), { recursive: true });
    while (this.ticket < extraRuns) {
      try {
        files.mkdirSync(join(folder, 'runs', `${this.ticket++}`));
        return true;
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
      }
    }
    return false;
  }

  private async play(number: number, hunks: readonly Hunk[]) {
    const { plan, pool, providers } = this.options;
    let wasUndone = false;
    const rewrite: Source['rewrite'] = (request) => {
      const body = undo(request, hunks);
      wasUndone ||= body !== undefined;
      return body;
    };
    const played = await pool.run(() =>
      playOnce(plan, number, (_, options) =>
        Object.assign(new LiveSource(providers, options), hunks.length > 0 && { rewrite }),
      ),
    );
    return { played, wasUndone };
  }
}
