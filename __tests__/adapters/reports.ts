import type { SdkReport } from '../../src/core/calls/sdk-report';
import { currentRun, type RunEvent } from '../../src/run/run-context';
import { listenToSdks } from '../../src/sdk/listeners';
import { Scope } from '../../src/util/scope/run-scope';

/** Does `work` as a run, and gives what the SDKs have reported to that run. */
export async function reportsOf(work: (reports: SdkReport[]) => Promise<unknown>): Promise<SdkReport[]> {
  const scope = new Scope<RunEvent>();
  const reports: SdkReport[] = [];
  scope.on('reported', ({ report }) => reports.push(report));
  await listenToSdks();
  await currentRun.run(scope, () => work(reports));
  return reports;
}

export const kindsOf = (reports: SdkReport[]) =>
  reports.map((report) => (report.kind === 'held' && report.denied ? 'denied' : report.kind));
