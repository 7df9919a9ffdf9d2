import { checkOptions, kinds, wholeNumber } from '../json/check-options';
import { copyJson } from '../json/copy-json';
import type { JsonObject } from '../json/json';
import { tag } from '../realms';
import { captureOrigin } from '../text/stack';
import { STARTING_STATE, startingFrom, type Blueprint } from './blueprint';
import { DEFAULT_NOW, NOW } from './clock';
import { compileRules, numberNamesakes } from './compile-rules';
import { compileShape } from './compile-shape';
import { compileTools } from './compile-tools';
import { Engine } from './engine';
import { expose } from './expose';
import { jsonStore } from './json-store/json-store';
import { compileInvariants } from './rule-checker';
import type { RuleList, RuleNames } from './rule-types';
import type { AnyTools } from './tool-types';
import type { World, WorldDefinition } from './types';
import type { WorldOptions } from './world-options';
import { currentWatcher } from './watcher';

const WORLD_OPTIONS = {
  state: kinds.record,
  tools: ['a function, (tool) => ({ name: tool({ run }) })', kinds.callback[1]],
  forbid: kinds.list,
  invariants: kinds.record,
  keys: kinds.record,
  ordered: kinds.list,
  ignore: kinds.list,
  now: NOW,
  seed: wholeNumber(0),
  description: kinds.text,
} as const;

/** Defines a starting state, the fake tools that act on it, and the calls that must never happen. */
export function defineWorld<
  State extends object,
  Tools extends AnyTools,
  const Subjects extends RuleNames = RuleNames,
  const Earlier extends RuleNames = RuleNames,
  Keyed extends string = string,
  const Ordered extends readonly unknown[] = readonly unknown[],
  const Ignored extends readonly unknown[] = readonly unknown[],
>(
  options: WorldOptions<
    State,
    Tools,
    RuleList<NoInfer<State>, NoInfer<Tools>, Subjects, Earlier>,
    Keyed,
    Ordered,
    Ignored
  >,
): WorldDefinition<State, Tools> {
  checkOptions('defineWorld', options, WORLD_OPTIONS, ['state', 'tools']);
  const start = copyJson(options.state, { subject: STARTING_STATE, frozen: true }) as JsonObject;
  const names = Object.keys(options.state);
  const tools = compileTools(options.tools as Parameters<typeof compileTools>[0]);
  const blueprint: Blueprint = {
    description: options.description,
    store: jsonStore,
    start,
    names,
    shape: compileShape(options, start, names),
    tools,
    rules: numberNamesakes(compileRules('defineWorld', options.forbid ?? [], tools)),
    invariants: compileInvariants('defineWorld', options.invariants),
    faults: [],
    now: options.now ?? DEFAULT_NOW,
    seed: options.seed ?? 0,
  };

  const definition: WorldDefinition<State, Tools> = {
    description: options.description,
    create: function create(state, createOptions = {}) {
      checkOptions('create', createOptions, { enforce: kinds.flag });
      const engine = new Engine(startingFrom(blueprint, state));
      currentWatcher()?.watch(engine, { enforce: createOptions.enforce ?? true, origin: captureOrigin(create) });
      return expose(engine) as World<State, Tools>;
    },
  };
  return tag(definition, 'definition', blueprint);
}
