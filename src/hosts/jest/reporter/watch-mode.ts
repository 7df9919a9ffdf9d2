// Has Jest's watch mode start a round for the user's edits, and for nothing that we write.
// The state is the module's, since Jest makes new reporters for each round.
import type { EventEmitter } from 'node:events';
import { extname, join } from 'node:path';
import type { Config } from '@jest/types';
import { disk } from '../../../util/disk';
import { intercept } from '../../../util/intercept';
import { stampOf } from '../file-stamp';
import { resolveFromJest } from '../from-jest';
import { OwnWrites } from './own-writes';

const POLL_MS = 250;

const ownWrites = new OwnWrites();
/** By each input, the test files that read it. A file stays here after a round that could not read it, so that mending it starts the next. */
const inputs = new Map<string, Set<string>>();
let poll: NodeJS.Timeout | undefined;
let hook: unknown;

export function roundStarted(): void {
  hook ??= hideOwnWrites();
  clearInterval(poll);
}

/** Jest watches only what could be a module, which JSON is, and SQL, CSV and YAML are not. */
export function watchInput(file: string, testPath: string, project: Config.ProjectConfig): void {
  if (project.moduleFileExtensions.includes(extname(file).slice(1))) return;
  if (project.watchPathIgnorePatterns.some((pattern) => new RegExp(pattern).test(file))) return;
  inputs.set(file, new Set(inputs.get(file)).add(testPath));
}

/** `startRound` gets the test files whose inputs have changed. */
export function roundEnded(
  output: string | undefined,
  testPaths: Iterable<string>,
  startRound: (readers: string[]) => void,
): void {
  ownWrites.noteRound(output, testPaths);
  if (inputs.size === 0) return;
  const stamps = () => new Map([...inputs.keys()].map((path) => [path, stampOfTree(path)]));
  let known = stamps();
  poll = setInterval(() => {
    const before = known;
    known = stamps();
    const readers = [...inputs].flatMap(([path, each]) => (known.get(path) === before.get(path) ? [] : [...each]));
    if (readers.length > 0) startRound([...new Set(readers)]);
  }, POLL_MS).unref();
}

function stampOfTree(path: string): string {
  try {
    return disk
      .readdirSync(path, { recursive: true, encoding: 'utf8' })
      .map((name) => stampOf(join(path, name)))
      .join();
  } catch {
    // It is a file, or is not there.
    return stampOf(path) ?? '';
  }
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
