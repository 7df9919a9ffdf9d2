import { relative } from 'node:path';
import { LiveSource, type Providers } from '../../edge/model/live-source';
import { FailedRuns } from '../../edge/model/recording/failed-runs';
import type { Recording } from '../../edge/model/recording/recording-file';
import { makeOutputFolder } from '../../util/make-output-folder';
import { messageOf } from '../../util/text/message-of';
import { redact } from '../../util/text/secrets';
import { shellWord } from '../../util/text/shell';
import { doubt, type Doubt } from '../../util/text/doubt';
import type { MakeSource } from '../parts';
import type { Played } from '../run-once';
import type { PlayRuns } from '../run-scenario';
import type { TestLocation } from './location';

/** Plays runs against the provider, and saves those that fail for a replay. Resolves to any warning. */
export async function liveRuns(
  numbers: readonly number[],
  play: PlayRuns,
  { where, providers, onPlayed }: { where: TestLocation; providers: Providers; onPlayed?: (played: Played) => void },
): Promise<Doubt[]> {
  const { name, testPath, project, output } = where;
  const saved = new FailedRuns(output, name, relative(output, testPath), project);
  const failed: Recording = new Map();
  let wasJudged = false;
  const source: MakeSource = (_, options) => new LiveSource(providers, options);
  await play(numbers, source, (played) => {
    onPlayed?.(played);
    const { outcome, number } = played.record;
    wasJudged ||= outcome !== 'errored';
    const stored = outcome === 'failed' ? played.store() : undefined;
    if (!stored?.exchanges.length) return played;
    failed.set(number, stored);
    const command = where.command(
      `AGENT_SCENARIOS_REPLAY=${shellWord(`${relative(process.cwd(), saved.file)}:${number}`)}`,
    );
    return played.with({ kind: 'next-step', nextStep: { purpose: 'To replay it offline', command } });
  });
  try {
    if (failed.size > 0) {
      makeOutputFolder(output);
      saved.save(redact(name), failed);
    }
    if (wasJudged) saved.clearEarlier(failed.size > 0);
    return [];
  } catch (error) {
    // The verdict and the recording do not depend on it.
    return [
      doubt(
        'not-saved',
        `Failed runs could not be saved for replay: ${messageOf(error)}. Make "output" a folder that can be written.`,
      ),
    ];
  }
}
