import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Command } from 'commander';
import { prepareFolder } from '../report/output-folder';
import { lastResults, publish } from '../report/publish';
import { assembleReview } from '../commands/review/assemble';
import { Docket } from '../commands/review/docket';
import { ROUND_FILE, type Round, type Studied } from '../commands/review/messages';
import type { JournalLine } from '../hosts/suite/journal';
import { count, grouped } from '../util/text/count';
import { UsageError } from '../util/text/usage-error';
import { takeMaxRuns } from './max-runs';
import { RunnerTask } from './runner-task';
import { say } from './say';

const EXIT_CODES = { 'not-worse': 0, worse: 1, undecided: 2 };

export function addReview(program: Command): void {
  program
    .command('review')
    .description('ask the model about the scenarios whose recordings are stale, and say whether the agent got worse')
    .usage('[--max-runs N] [runner arguments...]')
    .argument('[runner arguments...]', "those that you run the suite with, such as Jest's --preset agent-scenarios")
    .addHelpText('after', '  --max-runs N    make at most N runs. With 0, only print the plan.')
    .allowUnknownOption()
    .passThroughOptions()
    .action(review);
}

async function review(given: string[]): Promise<void> {
  const { maxRuns, rest } = takeMaxRuns(given);
  const task = new RunnerTask('review', rest);
  const problems: string[] = [];
  task.stopOnSignal(problems);
  try {
    const { scenarios, output } = await studyAll(task, problems);
    const docket = new Docket(scenarios, maxRuns || Infinity);
    say(describePlan(docket, maxRuns || Infinity));
    if (maxRuns === 0) throw new UsageError('With --max-runs 0, nothing was run.');
    prepareFolder(output, 'review');
    await runRound(task, docket, docket.firstRound(), problems);
    if (problems.length === 0) await runRound(task, docket, docket.testRound(), problems);
    const result = assembleReview(docket, problems);
    publish(result, { folder: output, say, last: await lastResults(output) });
    process.exitCode = EXIT_CODES[result.verdict];
  } finally {
    task.close();
  }
}

async function studyAll(
  task: RunnerTask,
  problems: readonly string[],
): Promise<{ scenarios: Studied[]; output: string }> {
  const studiedIn = (lines: readonly JournalLine[]) =>
    lines.flatMap((line) => (line.type === 'studied' ? line.studied : []));
  const { lines, hasFailed } = await task.run(
    'replay',
    (soFar) => `Replaying: ${count(studiedIn(soFar).length, 'scenario')} done`,
  );
  if (hasFailed || problems.length > 0) throw new UsageError(problems[0] ?? task.failure('review'));
  const scenarios = studiedIn(lines).sort((one, other) => one.key.localeCompare(other.key, 'en', { numeric: true }));
  const output = scenarios[0]?.output;
  if (output === undefined) throw new UsageError(`${task.runner} ran no scenario, so nothing was reviewed.`);
  return { scenarios, output };
}

function describePlan({ scenarios, cases, firstRuns }: Docket, maxRuns: number): string {
  const stale = `${grouped(cases.length)} of ${count(scenarios.length, 'scenario')} ${cases.length === 1 ? 'is' : 'are'} stale`;
  if (cases.length === 0) return `Plan: 0 runs, as ${stale}.`;
  const reused = cases.flatMap(({ studied }) => studied.reused).length;
  const leftOut = cases.filter(({ passedOver }) => passedOver).length;
  return [
    `Plan: ${count(firstRuns, 'first run')}, as ${stale}.`,
    ...(reused > 0 ? [`An earlier review has paid for ${grouped(reused)} more.`] : []),
    ...(leftOut > 0 ? [`The limit leaves out ${count(leftOut, 'scenario')}.`] : []),
    'One that fails more than before gets about 5 more runs, or 20 to 60 for a test, and about 50 to find its line.',
    'The runs ask your model.',
    maxRuns === Infinity ? 'Set a limit with --max-runs.' : `It stops at ${count(maxRuns, 'run')} in all.`,
  ].join(' ');
}

async function runRound(task: RunnerTask, docket: Docket, round: Round, problems: string[]): Promise<void> {
  if (Object.keys(round.jobs).length === 0) return;
  writeFileSync(join(task.folder, ROUND_FILE), JSON.stringify(round));
  const work = Object.values(round.jobs)[0]?.step === 'first' ? 'Reviewing' : 'Testing suspects';
  const progress = (lines: readonly JournalLine[]) =>
    `${work}: ${count(lines.filter(({ type }) => type === 'tried').length, 'run')} done`;
  const { lines, hasFailed } = await task.run('live', progress);
  for (const line of lines) if (line.type === 'tried' || line.type === 'found') docket.hear(line);
  if (hasFailed && problems.length === 0) problems.push(task.failure('review'));
}
