import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { assembleExploration } from '../commands/explore/assemble';
import { JOBS_FILE, type Planned } from '../commands/explore/messages';
import { REPEATS, Schedule } from '../commands/explore/schedule';
import type { JournalLine } from '../hosts/suite/journal';
import { prepareFolder } from '../report/output-folder';
import { lastResults, publish } from '../report/publish';
import { doubtAbout } from '../report/results/exploration';
import { RESULTS_FILE } from '../run/record/record';
import { count } from '../util/text/count';
import { UsageError } from '../util/text/usage-error';
import { takeMaxRuns } from './max-runs';
import { RunnerTask } from './runner-task';
import { say } from './say';

export function addExplore(program: Command): void {
  program
    .command('explore')
    .description('run the agent again with lost replies, outages and planted instructions, and report any harm')
    .usage('[--max-runs N] [runner arguments...]')
    .argument('[runner arguments...]', "those that you run the suite with, such as Jest's --preset agent-scenarios")
    .addHelpText('after', '  --max-runs N    make at most N runs, the likeliest probes first')
    .allowUnknownOption()
    .passThroughOptions()
    .action(explore);
}

async function explore(given: string[]): Promise<void> {
  const { maxRuns, rest } = takeMaxRuns(given);
  const task = new RunnerTask('explore', rest);
  const problems: string[] = [];
  task.stopOnSignal(problems);
  try {
    const { scenarios, output } = await plan(task, problems);
    const schedule = new Schedule(scenarios, maxRuns);
    // A limit of 0 is how to see the whole plan.
    say(describePlan(schedule, maxRuns || Infinity));
    if (maxRuns === 0) throw new UsageError('With --max-runs 0, nothing was run.');
    prepareFolder(output, 'explore');
    await runRounds(task, schedule, problems);
    const exploration = assembleExploration(scenarios, schedule.all, problems);
    publish(exploration, { folder: output, say, last: await lastResults(output) });
    process.exitCode = exploration.summary.harm > 0 ? 1 : doubtAbout(exploration) === undefined ? 0 : 2;
  } finally {
    task.close();
  }
}

async function plan(task: RunnerTask, problems: readonly string[]): Promise<{ scenarios: Planned[]; output: string }> {
  const plannedIn = (lines: readonly JournalLine[]) =>
    lines.flatMap((line) => (line.type === 'planned' ? line.planned : []));
  const { lines, hasFailed } = await task.run(
    'replay',
    (soFar) => `Planning: ${count(plannedIn(soFar).length, 'scenario')} done`,
  );
  if (hasFailed || problems.length > 0) throw new UsageError(problems[0] ?? task.failure('exploration'));
  const scenarios = plannedIn(lines).sort((one, other) => one.key.localeCompare(other.key, 'en', { numeric: true }));
  const output = scenarios[0]?.output;
  if (output === undefined) throw new UsageError(`${task.runner} ran no scenario, so nothing was explored.`);
  if (!existsSync(join(output, RESULTS_FILE)))
    throw new UsageError(
      `There is no ${join(output, RESULTS_FILE)}. Run the suite first, with the reporter of agent-scenarios.`,
    );
  return { scenarios, output };
}

function describePlan({ waiting }: Schedule, maxRuns: number): string {
  if (waiting.length === 0) return 'Plan: 0 runs.';
  const probes = `${count(waiting.length, 'probe')} in ${count(new Set(waiting.map(({ planned }) => planned)).size, 'scenario')}`;
  const runs =
    maxRuns < waiting.length
      ? `${count(maxRuns, 'run')}, for the likeliest of ${probes}`
      : `${count(waiting.length, 'run')}, for ${probes}`;
  const limit = maxRuns === Infinity ? 'Set a limit with --max-runs.' : `It stops at ${count(maxRuns, 'run')} in all.`;
  return `Plan: ${runs}. Each harm is run ${REPEATS} more times. The runs ask your model. ${limit}`;
}

async function runRounds(task: RunnerTask, schedule: Schedule, problems: string[]): Promise<void> {
  let done = 0;
  const probedIn = (lines: readonly JournalLine[]) => lines.filter((line) => line.type === 'probed');
  for (let jobs; problems.length === 0 && (jobs = schedule.nextRound());) {
    writeFileSync(join(task.folder, JOBS_FILE), JSON.stringify(jobs));
    const { lines, hasFailed } = await task.run(
      'live',
      (soFar) => `Exploring: ${count(done + probedIn(soFar).length, 'run')} done`,
    );
    const probed = probedIn(lines);
    for (const line of probed) schedule.all[line.id]?.runs.push(line.probed);
    done += probed.length;
    // As at a cap, or with no key.
    if (
      probed.length > 0 &&
      probed.every((line) => line.probed.requests.some(({ error }) => error) && line.probed.inDoubt)
    )
      return;
    if (problems.length === 0 && (hasFailed || probed.length < Object.values(jobs).flat().length))
      problems.push(task.failure('exploration'));
  }
}
