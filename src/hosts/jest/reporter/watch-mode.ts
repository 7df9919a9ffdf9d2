// Has Jest's watch mode start a round for the user's edits, and for nothing that we write.
// The state is the module's, since Jest makes new reporters for each round.
import type { EventEmitter } from 'node:events';
import { extname } from 'node:path';
import type { Config } from '@jest/types';
import { intercept } from '../../../util/intercept';
import { stampOf } from '../file-stamp';
import { resolveFromJest } from '../from-jest';
import { OwnWrites } from './own-writes';

const POLL_MS = 250;

const ownWrites = new OwnWrites();
/** A file stays here after a round that could not read it, so that mending it starts the next. */
const caseFiles = new Set<string>();
let poll: NodeJS.Timeout | undefined;
let hook: unknown;

export function roundStarted(): void {
  hook ??= hideOwnWrites();
  clearInterval(poll);
}

/** Jest watches only what could be a module, which JSON is, and CSV and YAML are not. */
export function watchCaseFile(file: string, project: Config.ProjectConfig): void {
  if (project.moduleFileExtensions.includes(extname(file).slice(1))) return;
  if (!project.watchPathIgnorePatterns.some((pattern) => new RegExp(pattern).test(file))) caseFiles.add(file);
}

export function roundEnded(output: string | undefined, testPaths: Iterable<string>, startRound: () => void): void {
  ownWrites.noteRound(output, testPaths);
  if (caseFiles.size === 0) return;
  const stamps = () => [...caseFiles].map(stampOf).join();
  let known = stamps();
  poll = setInterval(() => {
    const before = known;
    known = stamps();
    if (known !== before) startRound();
  }, POLL_MS).unref();
}

/**
 * Watch mode listens for `change` on Jest's haste maps, which themselves still follow the hidden files.
 * `watchPathIgnorePatterns` cannot hide them: a user's own replace a preset's, and they are read before any reporter loads.
 */
function hideOwnWrites(): () => void {
  const file = resolveFromJest('jest-runner', 'jest-runtime', 'jest-haste-map');
  const { default: HasteMap } = require(file) as { default: typeof EventEmitter };
  return intercept(HasteMap.prototype, 'emit', (emit, [name, given]) => {
    // The same in Jest 29 and 30, whichever watcher they use.
    const event = given as { eventsQueue?: { filePath: string }[] } | undefined;
    if (name !== 'change' || !event?.eventsQueue) return emit();
    const eventsQueue = event.eventsQueue.filter(({ filePath }) => !ownWrites.includes(filePath));
    return eventsQueue.length > 0 && emit([name, { ...event, eventsQueue }]);
  });
}
