import { LiveSource, Providers } from '../../src/model/live-source';
import { planScenario } from '../../src/runner/plan';
import { playOnce } from '../../src/runner/play-once';
import { prepare } from '../../src/runner/prepare';

/** From opening its stores to closing them. It must pass, with this many changes. */
export async function oneRun(spec: object, changes: number): Promise<void> {
  const plan = await prepare(planScenario('Scenario', [spec], undefined));
  const { record } = await playOnce(plan, 1, (_, options) => new LiveSource(new Providers(), options));
  expect([record.findings, record.changes.length]).toEqual([[], changes]);
}
