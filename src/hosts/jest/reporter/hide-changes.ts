import type { EventEmitter } from 'node:events';
import { intercept } from '../../../util/intercept';
import { resolveFromJest } from '../from-jest';

/** The same in Jest 29 and 30, whichever watcher they use. */
interface ChangeEvent {
  eventsQueue?: { filePath: string }[];
}

/**
 * Keeps some files' changes from starting a round of Jest's watch mode, which listens for `change` on its haste maps.
 * `watchPathIgnorePatterns` cannot do it: a user's own replace a preset's, and they are read before any reporter loads.
 * The maps themselves still follow those files.
 */
export function hideChanges(isHidden: (file: string) => boolean): void {
  const { prototype } = (
    require(resolveFromJest('jest-runner', 'jest-runtime', 'jest-haste-map')) as { default: typeof EventEmitter }
  ).default;
  intercept(prototype, 'emit', (emit, [name, given]) => {
    const event = given as ChangeEvent | undefined;
    if (name !== 'change' || !event?.eventsQueue) return emit();
    const eventsQueue = event.eventsQueue.filter(({ filePath }) => !isHidden(filePath));
    return eventsQueue.length > 0 && emit([name, { ...event, eventsQueue }]);
  });
}
