import { isClockFaked, otherClocks } from '../../edge/model/recording/varying/clock';
import { mayRepeat } from '../../run/answers/learn-varying';
import { RecordingStore } from '../../run/answers/recording-store';
import { replayOnce } from '../../run/answers/replay-runs';
import { prepare, type Prepared } from '../../run/prepare';
import { RecordedAnswers } from '../../run/recorded-answers';
import type { Played } from '../../run/run-once';
import { runScenario } from '../../run/run-scenario';
import type { Settings } from '../../run/settings';
import { files } from '../../util/json/json-file';
import { makeOutputFolder } from '../../util/make-output-folder';
import { withClockShifted } from '../../util/scope/other-clock';
import type { CommandScenario } from '../frame';

/**
 * Makes a draft's runs, with no check on how they end. New answers stay in the output folder until `keepRecording`, so
 * that a draft which is not written leaves nothing beside the tests, and another try costs nothing.
 */
export async function playDraft({ plan, header, where, pool, providers }: CommandScenario, mode: Settings['mode']) {
  const unchecked: Prepared = { ...(await prepare(plan)), isDraft: false, check: () => ({ findings: [], notes: [] }) };
  const recording = new RecordingStore(where);
  const store = files.existsSync(recording.file) ? recording : new RecordingStore(where, 'reviewed');
  makeOutputFolder(where.output);
  const source = new RecordedAnswers(where, { mode }, providers, store);
  const byNumber: Played[] = [];
  const record = await runScenario(unchecked, {
    header: { ...header, minPassRate: 1 },
    source,
    pool,
    onEvent: (event) => event.kind === 'run' && (byNumber[event.run.number - 1] = event.played),
  });

  /** The run again from its own answers: at another date, and then at this one. What then differs is not the model's doing. */
  async function* replaysOf(run: Played) {
    const invented = { ...unchecked, blueprint: { ...unchecked.blueprint, isInvented: true as const } };
    const again = () => replayOnce(invented, run.record.number, store.read(), {});
    const shiftsMs = !mayRepeat(run, {}) ? [] : isClockFaked() ? [0] : [otherClocks()[1], 0];
    for (const shiftMs of shiftsMs) {
      const { played, whyStale } = await pool.run(() => (shiftMs === 0 ? again() : withClockShifted(shiftMs, again)));
      if (played.record.outcome === 'passed' && whyStale === undefined)
        yield { again: played, isAtOtherDate: shiftMs !== 0 };
    }
  }

  function keepRecording(): void {
    const runs = store.read();
    if (store === recording || runs.size === 0) return;
    recording.write(runs);
    store.remove();
  }
  return { record, runs: byNumber, source, replaysOf, keepRecording };
}

export type Draft = Awaited<ReturnType<typeof playDraft>>;
