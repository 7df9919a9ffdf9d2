import { resolve } from 'node:path';
import { disk } from '../../util/disk';
import type { Policy } from '../../core/world/effect';
import { explain } from '../explain';
import type { Guard } from '../../core/world/guard';
import { memoize } from '../../util/memoize';
import { sleepSync } from '../../util/text/real-timers';
import { userPlace } from '../../util/text/stack';
import { isLoopback, isServedAt } from '../addresses';
import { isOfBuild } from '../app/build';
import { listenersOn } from '../app/process-table';
import { unchecked } from '../hooks/checkpoint';
import { serverAddresses } from '../servers';
import { policyFile, readReports, report, serversIn, watchedIn } from './link';

const NOTHING: Policy = { hosts: [], paths: [], commands: [], folders: [], servers: [], since: Infinity, temp: '/tmp' };
/** The usual ports of mail, SSH, DNS and databases. No model or service is there, and some of those servers speak first. */
const NOT_HTTP = [21, 22, 25, 53, 465, 587, 993, 1433, 3306, 5432, 5672, 6379, 6543, 9092, 11211, 27017];

/** The guard of all the code in a child. `child` is what messages call it. */
export function childGuard(folder: string, child: string): Guard {
  let last: Policy | undefined = NOTHING;

  // Anew each time, since the run may have broken a rule or closed a server meanwhile.
  function policy(): Policy | undefined {
    try {
      const given = JSON.parse(disk.readFileSync(policyFile(folder), 'utf8')) as Policy | null;
      last = given ? { ...given, servers: [], relay: undefined } : undefined;
      if (!given) return undefined;
      const own = serversIn(readReports(folder));
      const relay = given.relay && { ...given.relay, direct: [...given.relay.direct, ...own] };
      return { ...given, servers: [...given.servers, ...(relay?.direct ?? own)], relay };
    } catch {
      // The test file has ended. A child that outlives it stays as closed as it was.
      return last && { ...last, servers: serverAddresses() };
    }
  }
  policy();

  /** Native code, such as Turbopack's, listens where no hook hears of it. */
  const isOwnPort = memoize((port: string) => listenersOn(Number(port), watchedIn(readReports(folder))).length > 0);

  const guard: Guard = {
    policy,
    forChild: () => guard,
    excuses: (effect) => last?.app !== undefined && isOfBuild(effect, last.app),
    route(destination) {
      const url = destination.startsWith('tcp:') && URL.canParse(destination) ? new URL(destination) : undefined;
      let { relay, app } = (url && policy()) ?? {};
      while (relay && relay.port === undefined) {
        sleepSync(5);
        ({ relay, app } = policy() ?? {});
      }
      if (!url || !relay) return undefined;
      // Python's clients heed the proxy variables, where the app has passed os.environ on to a program.
      const ours = [...relay.direct, `tcp://127.0.0.1:${relay.port}`];
      if (isServedAt(url, ours) || (app && isLoopback(url) && isOwnPort(url.port))) return 'direct';
      return NOT_HTTP.includes(Number(url.port)) ? undefined : relay;
    },
    refuse(given) {
      const { stackTraceLimit } = Error;
      // The hooks' own frames would fill the usual limit.
      Error.stackTraceLimit = 40;
      const line = userPlace(new Error());
      Error.stackTraceLimit = stackTraceLimit;
      const about = { child, place: line && `${resolve(line.file)}:${line.line}`, isUnrelayed: !policy()?.relay };
      const refusal = 'effect' in given ? { ...about, ...given } : given;
      if ('effect' in refusal) unchecked(() => report(folder, { kind: 'refused', refusal }));
      return Object.assign(new Error(explain(refusal, 'the run')), { code: 'EACCES' });
    },
  };
  return guard;
}
