import { join, relative } from 'node:path';
import { files, readJsonFile } from '../../util/json/json-file';
import type { Providers } from '../../edge/model/live-source';
import type { ScenarioHeader } from '../../run/record/record';
import { doJob } from '../../commands/review/do-job';
import { LiveSeller } from '../../commands/review/live-seller';
import { ROUND_FILE, type ReviewEvent, type Round } from '../../commands/review/messages';
import { study } from '../../commands/review/study';
import type { TestLocation } from '../../run/answers/location';
import { reviewedRuns, runsIn } from '../../run/answers/reviewed-runs';
import { Shelf } from '../../run/answers/shelf';
import type { Plan } from '../../run/plan';
import type { Pool } from '../../run/pool';
import { prepare } from '../../run/prepare';
import { outputOf, readSettings } from '../../run/settings';
import { redact } from '../../util/text/secrets';

interface Surroundings {
  /** Its place among the scenarios of its file. */
  index: number;
  where: TestLocation;
  rootDir: string;
  journalFolder: string;
  pool: Pool;
  providers: Providers;
  tell: (event: ReviewEvent) => void;
}

/** What a scenario's test does under `agent-scenarios review`. The command gives the verdict. */
export async function reviewInPlace(plan: Plan, header: ScenarioHeader, around: Surroundings): Promise<void> {
  const { where, rootDir, journalFolder: folder, pool, providers, tell } = around;
  const { line, variant = where.project, minPassRate, plannedRuns: runs } = header;
  const key = JSON.stringify([where.project, where.testPath, around.index]);
  const kept = reviewedRuns(where);
  const roundFile = join(folder, ROUND_FILE);
  if (!files.existsSync(roundFile)) {
    const recording = new Shelf(where, { mode: 'replay' }).stored();
    const found = await study({ plan: await prepare(plan), pool, runs, recording, bought: runsIn(kept) });
    const place = { scenario: header.name, file: relative(process.cwd(), where.testPath), line, variant };
    const output = outputOf(readSettings(rootDir), rootDir);
    return tell({ type: 'studied', studied: { key, place, output, minPassRate, ...found } });
  }

  const { jobs, extraRuns } = readJsonFile(roundFile) as unknown as Round;
  const job = jobs[key];
  if (!job) return;
  // What no longer fits would pile up, edit after edit.
  if (job.step === 'first' && job.studied.reused.length === 0) kept.remove();
  const seller = new LiveSeller({
    plan: await prepare(plan),
    pool,
    providers,
    runs,
    hunks: job.step === 'test' ? job.studied.hunks : [],
    folder,
    extraRuns,
    keep: (number, run) => kept.add(redact(where.name), number, run, false),
    tell: (purpose, trial) => tell({ type: 'tried', key, purpose, trial }),
  });
  await doJob(job, seller, (finding) => tell({ type: 'found', key, finding }));
}
