import { slotsOf } from '../../src/util/realms';
import type { Watcher } from '../../src/core/world/watcher';

/** Gives each test a test file of its own to fail and to end, with no turns and no guard yet. */
export function ownFile() {
  const file = {
    failures: [] as string[],
    cleanUps: [] as (() => unknown)[],
    engines: [] as any[],
    async end() {
      for (const cleanUp of file.cleanUps.splice(0)) await cleanUp();
      return file.failures;
    },
  };
  const watcher: Watcher = {
    watch() {},
    newest: (fits) => file.engines.findLast(fits),
    currentTest: () => undefined,
    worldInPlace: () => undefined,
    guardOfEarlyWork: () => undefined,
    followWork() {},
    finishWork: () => undefined,
    noteInput() {},
    failFile: (message) => void file.failures.push(message),
    onFileEnd: (cleanUp) => void file.cleanUps.push(cleanUp),
  };
  const slots = slotsOf();
  const names = ['test file', 'turns', 'variables', 'other servers'] as const;
  let before: unknown[];
  beforeEach(() => {
    Object.assign(file, { failures: [], engines: [] });
    before = names.map((name) => slots.get(name));
    for (const name of names) slots.delete(name);
    slots.set('test file', { ...(before[0] as object), watcher });
  });
  afterEach(async () => {
    await file.end();
    names.forEach((name, at) => (before[at] === undefined ? slots.delete(name) : slots.set(name, before[at])));
  });
  return file;
}

/** What a copy is given of its run. */
export function ownRun() {
  const run = {
    failures: [] as string[],
    isBeside: false,
    isCurrent: () => true,
    isBesideCall: () => run.isBeside,
    fail: (message: string) => void run.failures.push(message),
  };
  return run;
}
