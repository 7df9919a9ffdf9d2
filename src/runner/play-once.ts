import type { RunRecord } from '../results/record';
import type { Evidence } from '../world/evidence';
import type { Prepared } from './prepare';
import type { MakeSource } from './run-once';
import { runScenario } from './run-scenario';

const HEADER = { name: '', title: '', file: '', plannedRuns: 1, minPassRate: 1 };

/** One run that is no part of the suite's results, and of which nothing is stored. */
export async function playOnce(
  plan: Prepared,
  number: number,
  source: MakeSource,
): Promise<{ record: RunRecord; evidence: Evidence }> {
  let ended: { record: RunRecord; evidence: Evidence } | undefined;
  const { problems } = await runScenario(plan, {
    header: HEADER,
    source: { playAll: (_, play) => play([number], source) },
    onEvent(event) {
      if (event.kind === 'run' && event.evidence) ended = { record: event.run, evidence: event.evidence };
    },
  });
  if (!ended) throw new Error(problems.join('\n'));
  return ended;
}
