import { audit } from './audit/command';
import { capture } from './capture/command';
import { explore } from './explore/command';
import type { SuiteCommand } from './frame';
import { review } from './review/command';
import { writeDrafts } from './write-drafts/command';

/** `draft` is `draft --write` on the command line. */
export const SUITE_COMMANDS: Record<'audit' | 'explore' | 'review' | 'draft' | 'capture', SuiteCommand> = {
  audit,
  explore,
  review,
  draft: writeDrafts,
  capture,
};
