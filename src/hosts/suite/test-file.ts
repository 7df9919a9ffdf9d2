import { hookFetch } from '../../edge/model/fetch-hook';
import type { Providers } from '../../edge/model/live-source';
import { shared, slotsOf } from '../../util/realms';
import type { Pool } from '../../run/pool';
import type { Settings } from '../../run/settings';
import { UsageError } from '../../util/text/usage-error';
import { outsideGuard } from '../../edge/outside-guard';
import { CONNECT_RUNNER } from '../../core/world/watcher';
import type { Host } from './host';
import { writeJournal, type JournalEvent } from './journal';
import { WorldWatcher } from './world-watcher';

/** What one test file's scenarios and worlds share. */
interface TestFile {
  host: Host;
  path: string;
  watcher: WorldWatcher<unknown>;
  journal: (event: JournalEvent) => void;
  declared: number;
  settings?: Settings;
  pool?: Pool;
  providers?: Providers;
  /** By full name, the scenario that has the use of that name's recording. */
  recorded: Map<string, number>;
  /** By each edit that has made recordings stale, the scenario whose failure has shown it. */
  editsShown: Map<string, string>;
}

type Join = () => TestFile | undefined;

/** Joins the test file that has loaded the library. A file of the runner's set-up may load it before there is a host. */
export function joinTestFile(findHost: () => Host | undefined): void {
  const join: Join = () => {
    const host = slotsOf().has('test file') ? undefined : findHost();
    if (host) slotsOf().set('test file', hostedBy(host));
    return slotsOf().get('test file') as TestFile | undefined;
  };
  shared('join test file', () => join)();
}

export function testFile(): TestFile {
  const file = (slotsOf().get('join test file') as Join | undefined)?.();
  if (file) return file;
  throw new UsageError(`scenario() declares a test, and no runner is there to take it. ${CONNECT_RUNNER}`);
}

function hostedBy(host: Host): TestFile {
  hookFetch(globalThis);
  const { testPath } = host.file;
  const journal = (event: JournalEvent) => writeJournal(host.invocation.journal, host.file, event);
  const watcher = new WorldWatcher(host, (file) => journal({ type: 'input', file }));
  host.attach(watcher);
  slotsOf().set(
    'outside guard',
    outsideGuard(watcher, () => host.originOfCode()),
  );
  return { host, path: testPath, journal, watcher, declared: 0, recorded: new Map(), editsShown: new Map() };
}
