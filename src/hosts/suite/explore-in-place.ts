import { join, relative } from 'node:path';
import { JOBS_FILE, type ExploreEvent, type Jobs } from '../../commands/explore/messages';
import { inDoubt } from '../../commands/explore/judge-trial';
import { planProbes } from '../../commands/explore/plan-probes';
import { runProbe, type Probed } from '../../commands/explore/run-probe';
import { files, readJsonFile } from '../../util/json/json-file';
import type { Providers } from '../../edge/model/live-source';
import { readRecording, recordingPath } from '../../edge/model/recording/recording-file';
import type { ScenarioHeader } from '../../run/record/record';
import type { Plan } from '../../run/plan';
import type { Pool } from '../../run/pool';
import { prepare } from '../../run/prepare';
import { messageOf } from '../../util/text/message-of';
import { lastResultsOf } from './last-results';

interface Surroundings {
  /** Its place among the scenarios of its file. */
  index: number;
  /** With nothing redacted, as its recording is named. */
  name: string;
  rootDir: string;
  journalFolder: string;
  pool: Pool;
  providers: Providers;
  tell: (event: ExploreEvent) => void;
}

/** What a scenario's test does under `agent-scenarios explore`. The command gives the verdict. */
export async function exploreInPlace(plan: Plan, header: ScenarioHeader, around: Surroundings): Promise<void> {
  const { file: testPath, project, line } = header;
  const { tell } = around;
  const key = JSON.stringify([project, testPath, around.index]);
  const jobsFile = join(around.journalFolder, JOBS_FILE);
  const jobs = files.existsSync(jobsFile) ? ((readJsonFile(jobsFile) as unknown as Jobs)[key] ?? []) : undefined;
  if (jobs?.length === 0) return;
  const { output, history } = await lastResultsOf(header, around.rootDir);

  if (!jobs) {
    const place = {
      scenario: header.name,
      file: relative(process.cwd(), testPath),
      line,
      variant: header.variant ?? project,
    };
    const probes = header.expectedToFail ? 'It is declared with .failing.' : await planProbes(plan, history);
    return tell({
      type: 'planned',
      planned: { key, place, title: header.title, testPath, output, needsBody: !plan.spec.agent, probes },
    });
  }

  const [first, ...others] = history.passing;
  if (!first) throw new Error(history.absence);
  const recording = recordingPath(testPath, around.name, project);
  const stored = files.existsSync(recording) ? readRecording(recording).recording.get(first.number) : undefined;
  const subject = {
    plan: await prepare(plan),
    passing: [first, ...others] as const,
    stored,
    providers: around.providers,
  };
  const failed = (error: unknown): Probed => ({ ...inDoubt(messageOf(error)), requests: [] });
  await Promise.all(
    jobs.map(({ id, probe }) =>
      around.pool.run(async () => tell({ type: 'probed', id, probed: await runProbe(subject, probe).catch(failed) })),
    ),
  );
}
