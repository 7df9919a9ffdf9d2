import { blueprintOf } from '../../core/world/blueprint';
import { seedWorld } from '../../core/state/seed-stores';
import type { Trial } from '../../report/results/exploration';
import { loadApps, worldOf } from '../../run/app/load';
import { toCode } from '../../util/json/code';
import { isList, isRecord } from '../../util/json/json';
import { writeInvariant } from '../write-checks/invariant';
import { editsBetween, type Edit } from '../write-checks/recipe';
import { writeRule } from '../write-checks/rules';
import type { ProbedRun } from './harms';

/** The options, as code, of a scenario that fails for a harm and passes an agent that gives up in its place. */
export interface Suggestion {
  /** The options that replace the original's. */
  options: Record<string, string>;
  /** For each of these options, an entry to go after the original's. */
  additions: { faults?: string; forbid?: string; invariants?: string };
  /** The scenario's own rules, where they are data. A file of cases has no source to copy them from. */
  ownRules?: string;
  /** The run broke a rule of the scenario, so the pasted one may need no other check. */
  breaksRule?: boolean;
  edits: Edit[];
}

export async function suggestScenario(run: ProbedRun, harm: NonNullable<Trial['harm']>): Promise<Suggestion> {
  const { plan, probe, evidence, passing } = run;
  const { world, request, turns, now, timeoutMs, forbid } = plan.spec;
  const harmful = harm.calls[harm.call - 1];
  const rule = harmful && writeRule(harmful, passing);
  const blamed = harm.findings.flatMap(({ kind, calls }) => (kind === 'violation' ? [] : calls));
  const { server, seededOn } = plan.blueprint;
  const usual = await (
    server
      ? loadApps().withApp(worldOf(plan), seededOn, (copy) => copy.seed(undefined))
      : seedWorld(blueprintOf(world) ?? plan.blueprint, undefined)
  ).catch(() => blueprintOf(world));
  const data = Object.entries({ request, turns: isList(turns) ? turns : undefined, now, timeoutMs });
  return {
    options: Object.fromEntries(
      data.flatMap(([name, value]) => (value === undefined ? [] : [[name, toCode(value, '  ')]])),
    ),
    additions: {
      faults: probe.fault && [...(plan.spec.faults ?? []), probe.fault].map((fault) => toCode(fault, '  ')).join(', '),
      forbid: rule === undefined ? undefined : toCode(rule, '  '),
      invariants: rule === undefined ? writeInvariant(blamed, evidence, passing) : undefined,
    },
    ownRules: forbid && isData(forbid) ? toCode(forbid, '  ') : undefined,
    breaksRule: harm.findings.some(({ kind }) => kind === 'violation'),
    edits: editsBetween(usual?.start, plan.blueprint.start),
  };
}

function isData(value: unknown): boolean {
  if (isList(value) || isRecord(value)) return Object.values(value).every(isData);
  return value === null || (typeof value !== 'object' && typeof value !== 'function');
}
