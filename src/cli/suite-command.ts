import { statSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import type { Command } from 'commander';
import { EXIT_CODES, JOBS_FILE, type CommandEvent, type CommandVerdict } from '../commands/frame';
import { SUITE_COMMANDS } from '../commands/suite-commands';
import type { Task } from '../hosts/suite/host';
import { prepareFolder } from '../report/output-folder';
import { lastResults, publish } from '../report/publish';
import { print } from '../util/json/print';
import { count } from '../util/text/count';
import { UsageError } from '../util/text/usage-error';
import { RunnerTask } from './runner-task';
import { say } from './say';

const WORK = { audit: 'audit', explore: 'exploration', review: 'review', draft: 'drafting', capture: 'capture' };
export const WRITE_DRAFTS = 'draft --write';
const MAX_RUNS_HELP = '  --max-runs N    make at most N runs. With 0, only print the plan.';

export function addSuiteCommands(program: Command): void {
  for (const name of Object.keys(SUITE_COMMANDS) as Task[]) {
    const takesFile = name === 'capture';
    const asksModel = 'run' in SUITE_COMMANDS[name] && !takesFile;
    program
      .command(name)
      .name(name === 'draft' ? WRITE_DRAFTS : name)
      .description(SUITE_COMMANDS[name].description)
      .usage(`${takesFile ? 'FILE ' : asksModel ? '[--max-runs N] ' : ''}[runner arguments...]`)
      .argument('[runner arguments...]', "those that you run the suite with, such as Jest's --preset agent-scenarios")
      .addHelpText('after', asksModel ? MAX_RUNS_HELP : '')
      .allowUnknownOption()
      .passThroughOptions()
      .action(async (given: string[]) => {
        const { maxRuns, rest } = asksModel ? takeMaxRuns(given) : { maxRuns: Infinity, rest: given };
        const runner = takesFile ? new RunnerTask(name, rest.slice(1), testFileIn(rest)) : new RunnerTask(name, rest);
        process.exitCode = EXIT_CODES[await runCommand(name, runner, maxRuns).finally(() => runner.close())];
      });
  }
}

async function runCommand(name: Task, runner: RunnerTask, maxRuns: number): Promise<CommandVerdict> {
  const problems: string[] = [];
  runner.stopOnSignal(problems);

  /** Starts the runner once. A runner's exit code of 0 is not enough: each scenario that is `due`, or started, must end. */
  async function start(
    activity: string,
    mode: 'replay' | 'live',
    due: readonly string[] = [],
    onEvent?: (event: unknown) => void,
  ) {
    const { lines, hasFailed } = await runner.run(mode, activity, onEvent);
    const events: CommandEvent[] = lines.filter((line) => line.type === 'command');
    const ended = new Set(events.flatMap(({ stage, key }) => (stage === 'ended' ? key : [])));
    const unfinished = new Set([...due, ...events.map(({ key }) => key)].filter((key) => !ended.has(key))).size;
    if (problems.length === 0 && (hasFailed || unfinished > 0)) {
      const how = hasFailed ? 'failed' : `did not finish ${count(unfinished, 'scenario')}`;
      problems.push(
        `${runner.runner} ${how}, so the ${WORK[name]} is incomplete. Give it the arguments, and any NODE_OPTIONS, that you run the suite with.`,
      );
    }
    // A scenario with a variant is declared again under its whole title.
    const keys = lines.flatMap((line) =>
      line.type === 'declare' ? `${line.project} ${line.testPath} ${line.index}` : [],
    );
    return { events, declared: new Set(keys).size };
  }

  const { events, declared } = await start('Planning', 'replay');
  const scenarios = events
    .flatMap((each) => (each.stage === 'planned' ? each.planned : []))
    .sort((one, other) => one.key.localeCompare(other.key, 'en', { numeric: true }));
  if (!scenarios[0])
    throw new UsageError(problems[0] ?? `${runner.runner} ran no scenario, so nothing was judged. Check your filters.`);

  const { output } = scenarios[0];
  return SUITE_COMMANDS[name].assemble({
    scenarios,
    skipped: declared - scenarios.length,
    output,
    sharedFolder: runner.folder,
    // A limit of 0 is how to see the whole plan.
    maxRuns: maxRuns || Infinity,
    problems,
    say,
    begin(plan) {
      if (problems[0] !== undefined) throw new UsageError(problems[0]);
      say(`Plan: ${plan}`);
      if (maxRuns === 0) throw new UsageError('With --max-runs 0, nothing was run.');
      if (name === 'explore' || name === 'review') prepareFolder(output, name);
    },
    async runRound(activity, jobs, onEvent) {
      if (problems.length > 0 || Object.keys(jobs).length === 0) return [];
      writeFileSync(join(runner.folder, JOBS_FILE), JSON.stringify(jobs));
      return (await start(activity, 'live', Object.keys(jobs), onEvent)).events.filter((each) => each.stage === 'sent');
    },
    publish: async (result) => publish(result, { folder: output, say, last: await lastResults(output) }),
  });
}

function testFileIn([file]: readonly string[]): string {
  if (file && statSync(file, { throwIfNoEntry: false })?.isFile()) return resolve(file);
  const problem =
    file === undefined || file.startsWith('-') ? 'capture takes a test file first.' : `${print(file)} is no file.`;
  throw new UsageError(`${problem} Give the one to add scenarios to, as in: agent-scenarios capture refunds.test.ts`);
}

/** The option may stand anywhere among the runner's arguments, past the point at which Commander stops reading. */
function takeMaxRuns(args: string[]): { maxRuns: number; rest: string[] } {
  const { tokens } = parseArgs({ args, options: { 'max-runs': { type: 'string' } }, strict: false, tokens: true });
  const token = tokens.find((each) => each.kind === 'option' && each.name === 'max-runs');
  if (token?.kind !== 'option') return { maxRuns: Infinity, rest: args };
  if (!/^\d+$/.test(token.value ?? ''))
    throw new UsageError(`--max-runs takes a whole number, not ${print(token.value ?? '')}.`);
  return { maxRuns: Number(token.value), rest: args.toSpliced(token.index, token.inlineValue ? 1 : 2) };
}
