#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { isUsageError } from '../util/text/usage-error';
import { addAudit } from './audit';
import { addCompare } from './compare';
import { addDraft } from './draft';
import { addExplore } from './explore';
import { addMerge } from './merge';
import { addInit } from './init';
import { addReview } from './review';
import { say } from './say';

/** Exit code 1 is left to the commands, for a verdict. */
const BAD_USAGE = 2;

/** Each has a file of its own, and adds itself with `program.command()`, which passes on the settings below. */
const COMMANDS: ((program: Command) => void)[] = [
  addInit,
  addMerge,
  addCompare,
  addAudit,
  addExplore,
  addReview,
  addDraft,
];

const { version, description } = require('../../package.json') as { version: string; description: string };
const program = new Command('agent-scenarios')
  .description(description)
  .version(version)
  .enablePositionalOptions()
  .showHelpAfterError()
  .exitOverride();
for (const addCommand of COMMANDS) addCommand(program);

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
