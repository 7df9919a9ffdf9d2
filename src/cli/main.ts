#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { isUsageError } from '../util/text/usage-error';
import { addCompare } from './compare';
import { addDraft } from './draft';
import { addMerge } from './merge';
import { addInit } from './init';
import { say } from './say';
import { addSuiteCommands } from './suite-command';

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
for (const addCommand of [addInit, addMerge, addCompare, addSuiteCommands, addDraft]) addCommand(program);

program.parseAsync().catch((error: unknown) => {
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
