import { LiveSource, Providers } from '../../src/edge/model/live-source';
import { planScenario } from '../../src/run/plan';
import { playOnce } from '../../src/run/play-once';
import { prepare } from '../../src/run/prepare';

/** From opening its stores to closing them. It must pass, with this many changes. */
export async function oneRun(spec: object, changes: number): Promise<void> {
  const plan = await prepare(planScenario('Scenario', [spec], undefined));
  const { record } = await playOnce(plan, 1, (_, options) => new LiveSource(new Providers(), options));
  expect([record.findings, record.changes.length]).toEqual([[], changes]);
}
