import { planProbes } from '../../src/commands/explore/plan-probes';
import { runProbe } from '../../src/commands/explore/run-probe';
import { LiveSource, Providers } from '../../src/edge/model/live-source';
import { planScenario } from '../../src/run/plan';
import { playOnce } from '../../src/run/play-once';
import { prepare } from '../../src/run/prepare';
import { compileFaults } from '../../src/core/tools/faults';

/** Runs a scenario once, which must pass, and gives its probes and the way to run one. */
export async function explored(spec: object, body?: unknown) {
  const plan = await prepare(planScenario('Scenario', [spec], body));
  const providers = new Providers();
  const { record } = await playOnce(plan, 1, (_, options) => new LiveSource(providers, options));
  expect(record.findings).toEqual([]);
  const planned = await planProbes(plan, { passing: [record], absence: '', callsInWorld: record.calls });
  const probes = Array.isArray(planned) ? planned : [];
  const under = (text: string, faults: object[] = []) => {
    const probe = probes.find((each) => each.text.startsWith(text));
    if (!probe) throw new Error(`No "${text}" among: ${probes.map((each) => each.text).join('; ')}`);
    const blueprint = { ...plan.blueprint, faults: compileFaults('', faults, plan.blueprint) };
    return runProbe(
      { plan: { ...plan, blueprint }, passing: [record], stored: undefined, providers, strict: true },
      probe,
    );
  };
  return { probes, under };
}
