import { planProbes } from '../../src/explore/plan-probes';
import { runProbe } from '../../src/explore/run-probe';
import { LiveSource, Providers } from '../../src/model/live-source';
import { planScenario } from '../../src/runner/plan';
import { playOnce } from '../../src/runner/play-once';
import { prepare } from '../../src/runner/prepare';
import { compileFaults } from '../../src/world/tools/faults';

/** Runs a scenario once, which must pass, and gives its probes and the way to run one. */
export async function explored(spec: object, body?: unknown) {
  const plan = await prepare(planScenario('Scenario', [spec], body));
  const providers = new Providers();
  const { record } = await playOnce(plan, 1, (_, options) => new LiveSource(providers, options));
  expect(record.findings).toEqual([]);
  const planned = await planProbes(plan, { passing: [record], absence: '', callsInWorld: record.calls });
  const probes = typeof planned === 'string' ? [] : planned;
  const under = (text: string, faults: object[] = []) => {
    const probe = probes.find((each) => each.text.startsWith(text));
    if (!probe) throw new Error(`No "${text}" among: ${probes.map((each) => each.text).join('; ')}`);
    const blueprint = { ...plan.blueprint, faults: compileFaults('', faults, plan.blueprint) };
    return runProbe({ plan: { ...plan, blueprint }, passing: [record], stored: undefined, providers }, probe);
  };
  return { probes, under };
}
