import { appendFileSync, statSync } from 'node:fs';
import { messageOf } from '../util/text/message-of';
import { redact } from '../util/text/secrets';
import { UsageError } from '../util/text/usage-error';
import { joinParagraphs } from './document/markdown';

/** GitHub drops a step's whole summary if it is larger. */
const LIMIT_BYTES = 1024 * 1024;
const CUT = 'The rest is left out, since GitHub shows at most 1 MiB for a step.';

/** Under GitHub Actions, adds as many of the blocks to the step's summary as it still has room for. */
export function appendStepSummary(blocks: readonly string[], file = process.env.GITHUB_STEP_SUMMARY): void {
  if (!file) return;
  try {
    const room = LIMIT_BYTES - (statSync(file, { throwIfNoEntry: false })?.size ?? 0);
    const kept = within(redact(blocks), room);
    // The blank line ends whatever was there before.
    if (kept.length > 0) appendFileSync(file, `\n\n${joinParagraphs(kept)}`);
  } catch (error) {
    throw new UsageError(`GITHUB_STEP_SUMMARY names ${file}, which cannot be written: ${messageOf(error)}`);
  }
}

function within(blocks: readonly string[], room: number): readonly string[] {
  const sizeOf = (block: string) => Buffer.byteLength(block) + '\n\n'.length;
  let left = room - '\n'.length;
  if (blocks.reduce((sum, block) => sum + sizeOf(block), 0) <= left) return blocks;
  left -= sizeOf(CUT);
  if (left < 0) return [];
  const firstCut = blocks.findIndex((block) => (left -= sizeOf(block)) < 0);
  return [...blocks.slice(0, firstCut), CUT];
}
