import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import type { Command } from 'commander';
import { assembleExploration } from '../explore/assemble';
import { JOBS_FILE, type Planned } from '../explore/messages';
import { REPEATS, Schedule } from '../explore/schedule';
import type { JournalLine } from '../suite/journal';
import { print } from '../json/print';
import { removeExploration, publishExploration } from '../report/publish-exploration';
import { doubtAbout } from '../results/exploration';
import { RESULTS_FILE } from '../results/record';
import { count } from '../text/count';
import { UsageError } from '../text/usage-error';
import { RunnerTask } from './runner-task';
import { say } from './say';

const SIGNALS = ['SIGINT', 'SIGTERM'] as const;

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

/** It may stand anywhere among the runner's arguments, past the point at which Commander stops reading. */
function takeMaxRuns(args: string[]): { maxRuns: number; rest: string[] } {
  const { tokens } = parseArgs({ args, options: { 'max-runs': { type: 'string' } }, strict: false, tokens: true });
  const token = tokens.find((each) => each.kind === 'option' && each.name === 'max-runs');
  if (token?.kind !== 'option') return { maxRuns: Infinity, rest: args };
  if (!/^\d+$/.test(token.value ?? ''))
    throw new UsageError(`--max-runs takes a whole number, not ${print(token.value ?? '')}.`);
  return { maxRuns: Number(token.value), rest: args.toSpliced(token.index, token.inlineValue ? 1 : 2) };
}

async function explore(given: string[]): Promise<void> {
  const { maxRuns, rest } = takeMaxRuns(given);
  const task = new RunnerTask('explore', rest);
  const problems: string[] = [];
  // What has been paid for is still reported.
  const interrupt = (signal: string) => (problems.push(`It was interrupted by ${signal}.`), task.stop());
  for (const signal of SIGNALS) process.once(signal, interrupt);
  try {
    const { scenarios, output } = await plan(task, problems);
    const schedule = new Schedule(scenarios, maxRuns);
    // A limit of 0 is how to see the whole plan.
    say(describePlan(schedule, maxRuns || Infinity));
    if (maxRuns === 0) throw new UsageError('With --max-runs 0, nothing was run.');
    removeExploration(output);
    await runRounds(task, schedule, problems);
    const exploration = assembleExploration(scenarios, schedule.all, problems);
    await publishExploration(exploration, output, say);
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
