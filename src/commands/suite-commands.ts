import { audit } from './audit/command';
import { explore } from './explore/command';
import type { SuiteCommand } from './frame';
import { review } from './review/command';

/** By their names on the command line. */
export const SUITE_COMMANDS: Record<'audit' | 'explore' | 'review', SuiteCommand> = { audit, explore, review };
