import type { DoubtCode } from '../util/text/doubt';
import type { BlockedCall } from '../core/expectations/check-calls';
import { checkOptions, kinds } from '../util/json/check-options';
import { isList, type JsonObject } from '../util/json/json';
import { compileMasks } from '../edge/model/recording/mask';
import { compileScript } from '../edge/model/script';
import { UsageError } from '../util/text/usage-error';
import { checkArgumentPattern } from '../core/rules/argument-pattern';
import { blueprintOf, type Blueprint } from '../core/world/blueprint';
import { compileRules, numberNamesakes } from '../core/rules/compile-rules';
import { toolNamed } from '../core/tools/compile-tools';
import { compileFaults } from '../core/tools/faults';
import { compileInvariants } from '../core/rules/rule-checker';
import { checkSpec } from './check-spec';
import type { Body, ScenarioSpec } from './spec';

const DEFAULT_TIMEOUT_MS = 60_000;

/** A scenario with its defaults merged in, and checked as far as it can be before it runs. */
export interface Plan {
  spec: ScenarioSpec;
  /** As `planScenario` was given them. */
  layers: readonly ScenarioSpec[];
  /** Declared with `expect: 'draft'`. Its spec then expects any change. */
  isDraft: boolean;
  body: Body | undefined;
  /** With the scenario's rules and invariants added to the world's. */
  blueprint: Blueprint;
  blocked: readonly BlockedCall[];
  acknowledged: readonly DoubtCode[];
  timeoutMs: number;
  /** Has the SDKs that the app has loaded report their calls. */
  listenToSdks?(): Promise<void>;
  /** For a table's row, which cannot name changes: the only tools that may make any. */
  changedOnlyBy?: readonly string[];
  /** For an audit: `expect.changes` does not check the ignored places that it names. */
  skipsIgnored?: boolean;
  /** Hides the volatile parts of a model request. */
  mask: (request: JsonObject) => JsonObject;
}

/** `layers` are the defaults of each `scenario.with`, and last the scenario's own spec. */
export function planScenario(
  place: string,
  layers: readonly unknown[],
  body: unknown,
  changedOnlyBy?: readonly string[],
): Plan {
  const specs = layers.map((layer) => {
    checkSpec(place, layer);
    return layer;
  });
  const given = specs.flatMap((layer) => Object.entries(layer)).filter(([, value]) => value !== undefined);
  const spec = Object.fromEntries(given) as ScenarioSpec;
  const isDraft = (spec.expect as unknown) === 'draft';
  if (isDraft) spec.expect = { changes: 'any' };
  const refuse = (problem: string) => new UsageError(`${place}: ${problem}`);

  const world = blueprintOf(spec.world);
  if (!world) throw refuse('"world" is missing. Set it to what defineWorld() returns.');
  if (body !== undefined && typeof body !== 'function') {
    throw refuse('the third argument is the body, a function. For a time limit, set "timeoutMs".');
  }
  if (!spec.agent && !body)
    throw refuse('nothing would act on the world. Set "agent", or give a body that drives one.');

  const needsAgent = spec.turns ? '"turns"' : spec.user ? '"user"' : spec.expect?.judge ? '"expect.judge"' : undefined;
  if (needsAgent && !spec.agent)
    throw refuse(`${needsAgent} needs "agent", which is called for each of the user's turns.`);
  if (spec.expect?.judge && !spec.judge)
    throw refuse('"expect.judge" needs a model to decide it. Set judge: { model }.');
  if (spec.budget?.cost !== undefined && !spec.prices) {
    throw refuse(
      '"budget.cost" needs "prices" for a million tokens, as in { "my-model": { input: 2.5, output: 10 } }.',
    );
  }

  const rules = specs.flatMap((layer) => compileRules(place, layer.forbid ?? [], world.tools));
  const invariants = specs.flatMap((layer) => compileInvariants(place, layer.invariants));
  if (!spec.expect && !body && rules.length + invariants.length === 0) {
    throw refuse(
      'it checks nothing. Add "expect", "forbid", "invariants" or a body. For no change, write expect: { changes: {} }.',
    );
  }
  if (isList(spec.expect?.calls))
    for (const name of spec.expect.calls) toolNamed(`${place}, expect.calls`, name, world.tools);
  const blocked = (spec.expect?.blocked ?? []).map((given, index): BlockedCall => {
    const [at, call] = [`${place}, expect.blocked[${index}]`, typeof given === 'string' ? { tool: given } : given];
    checkOptions(at, call, { tool: kinds.text, args: kinds.record }, ['tool']);
    checkArgumentPattern(at, (call as BlockedCall).args, [toolNamed(at, call.tool, world.tools)]);
    return call;
  });
  const acknowledged = specs.flatMap((layer) => layer.acknowledge ?? []);
  if (isList(spec.script)) compileScript(`${place}, script`, spec.script);

  return {
    spec,
    layers: specs,
    isDraft,
    body: body as Body | undefined,
    changedOnlyBy: changedOnlyBy?.length ? changedOnlyBy : undefined,
    blocked,
    acknowledged,
    timeoutMs: spec.timeoutMs ?? DEFAULT_TIMEOUT_MS,
    mask: compileMasks(specs.flatMap((layer) => layer.mask ?? [])),
    blueprint: {
      ...world,
      blocked,
      hasOwnGate: acknowledged.includes('own-gate'),
      now: spec.now ?? world.now,
      supplied: [spec.request, spec.turns, spec.user, spec.state, spec.expect],
      faults: compileFaults(place, spec.faults ?? [], world),
      rules: numberNamesakes([...world.rules, ...rules]),
      invariants: [...world.invariants, ...invariants],
    },
  };
}

/** No request of this scenario is ever recorded. */
export function isScripted({ spec }: Plan): boolean {
  return [spec, spec.user, spec.expect?.judge ? spec.judge : undefined].every(
    (asker) => !asker || asker.script !== undefined,
  );
}
