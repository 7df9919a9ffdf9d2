#!/usr/bin/env node
import { Command, CommanderError, InvalidArgumentError } from 'commander';
import type { Choice } from '../commands/draft/draft-from-results';
import { isUsageError } from '../util/text/usage-error';
import { compare } from './compare';
import { draft } from './draft';
import { merge } from './merge';
import { init } from './init';
import { say } from './say';
import { addSuiteCommands, WRITE_DRAFTS } from './suite-command';

/** Exit code 1 is left to the commands, for a verdict. */
const BAD_USAGE = 2;

const { version, description } = require('../../package.json') as { version: string; description: string };
const program = new Command('agent-scenarios')
  .description(description)
  .version(version)
  .enablePositionalOptions()
  .showHelpAfterError()
  .exitOverride();

// `program.command()` passes the settings above on to each command.
program
  .command('init')
  .description(
    "write a first scenario and a world for the app's server, and print the change that the config of Jest or Vitest needs",
  )
  .option('-c, --config <file>', "the runner's config, if it does not find that by itself")
  .action(init);

program
  .command('merge')
  .description('join the results of all shards, apply the gates, and write the reports')
  .argument('<dirs...>', "each shard's output folder")
  .requiredOption('-o, --output <dir>', 'where to write the reports')
  .action(merge);

program
  .command('compare')
  .description('tell a regression from noise between two runs of a suite')
  .argument('<base>', 'the output folder, or results.json, from before the change')
  .argument('<head>', 'the same from after it')
  .option('--allow-removed', 'accept that the head lacks scenarios of the base')
  .action(compare);

addSuiteCommands(program);

program
  .command('draft')
  .description('print a scenario to paste, from a run in results.json or from a trace')
  .argument('<file>', 'results.json or its folder, a trace, or a log of messages')
  .option('-t, --name <name>', "the scenario's name or a part of it, or the trace's id")
  .option('--run <number>', 'default: the first that passed', runNumber)
  .action(async (file: string, choice: Choice) => say(await draft(file, choice)));

function runNumber(text: string): number {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError('Runs are counted from 1.');
}

// With --write, `draft` takes the runner's arguments in place of its own, so to Commander it is another command.
const [name, ...rest] = process.argv.slice(2);
const args =
  name === 'draft' && rest.includes('--write')
    ? [WRITE_DRAFTS, ...rest.filter((word) => word !== '--write')]
    : process.argv.slice(2);

program.parseAsync(args, { from: 'user' }).catch((error: unknown) => {
  if (error instanceof CommanderError) {
    // Commander has printed it.
    process.exitCode = error.exitCode === 0 ? 0 : BAD_USAGE;
  } else if (isUsageError(error)) {
    say(error.message, process.stderr);
    process.exitCode = BAD_USAGE;
  } else {
    throw error;
  }
});
