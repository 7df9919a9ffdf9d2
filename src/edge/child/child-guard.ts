import { disk } from '../../util/disk';
import type { Policy } from '../../core/world/effect';
import { explain } from '../explain';
import type { Guard } from '../../core/world/guard';
import { unchecked } from '../hooks/checkpoint';
import { serverAddresses } from '../servers';
import { policyFile, readReports, report, serversIn } from './link';

const NOTHING: Policy = { hosts: [], paths: [], commands: [], folders: [], servers: [], since: Infinity, temp: '/tmp' };

/** The guard of all the code in a child. `child` is what messages call it. */
export function childGuard(folder: string, child: string): Guard {
  let last: Policy | undefined = NOTHING;

  // Anew each time, since the run may have broken a rule or closed a server meanwhile.
  function policy(): Policy | undefined {
    try {
      const given = JSON.parse(disk.readFileSync(policyFile(folder), 'utf8')) as Policy | null;
      last = given ? { ...given, servers: [] } : undefined;
      return given ? { ...given, servers: [...given.servers, ...serversIn(readReports(folder))] } : undefined;
    } catch {
      // The test file has ended. A child that outlives it stays as closed as it was.
      return last && { ...last, servers: serverAddresses() };
    }
  }
  policy();

  const guard: Guard = {
    policy,
    forChild: () => guard,
    refuse(given) {
      const refusal = 'effect' in given ? { ...given, child } : given;
      if ('effect' in refusal) unchecked(() => report(folder, { kind: 'refused', refusal }));
      return Object.assign(new Error(explain(refusal, 'the run')), { code: 'EACCES' });
    },
  };
  return guard;
}
