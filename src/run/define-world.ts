import { GateGuard } from '../edge/world-guard';
import { alsoCalled, checkOptions, kinds, wholeNumber } from '../util/json/check-options';
import { copyJson } from '../util/json/copy-json';
import type { JsonObject } from '../util/json/json';
import { tag } from '../util/realms';
import { captureOrigin } from '../util/text/stack';
import { UsageError } from '../util/text/usage-error';
import { STARTING_STATE, startingFrom, type Blueprint } from '../core/world/blueprint';
import { DEFAULT_NOW, NOW } from '../core/tools/clock';
import { compileRules, numberNamesakes } from '../core/rules/compile-rules';
import { compileShape } from '../core/state/compile-shape';
import { compileTools, type ToolTable } from '../core/tools/compile-tools';
import { openStores } from '../core/world/current-world';
import { Engine, worldInUse } from '../core/world/engine';
import { expose } from '../core/world/expose';
import { compileInvariants } from '../core/rules/rule-checker';
import type { RuleList, RuleNames } from '../core/rules/rule-types';
import { toolContexts } from '../core/tools/run-tool';
import { compileStores, seedWorld } from '../core/state/seed-stores';
import type { AnyStores, WithStores } from '../core/state/store';
import type { AnyTools, Tool, ToolContext } from '../core/tools/tool-types';
import { ALLOW_OPTIONS, allowedBy } from '../edge/allowed';
import { otherServers } from '../edge/outside-guard';
import { takeTestTurn } from '../core/world/turns';
import type { World, WorldDefinition } from '../core/world/types';
import { compileServer } from './app/server-options';
import type { WorldOptions } from './world-options';
import { CONNECT_RUNNER, currentWatcher } from '../core/world/watcher';

const WORLD_OPTIONS = {
  state: kinds.record,
  tools: ['a function, (tool) => ({ name: tool({ run }) })', kinds.callback[1]],
  stores: kinds.record,
  server: alsoCalled(kinds.record, 'webServer', 'app'),
  observe: ["a list of names, or 'all'", (value: unknown) => value === 'all' || kinds.texts[1](value)],
  failed: kinds.callback,
  ...ALLOW_OPTIONS,
  forbid: kinds.list,
  invariants: kinds.record,
  keys: kinds.record,
  ordered: kinds.list,
  ignore: kinds.list,
  now: NOW,
  seed: wholeNumber(0),
  description: kinds.text,
} as const;

// TypeScript settles on these if it meets a rule's `when` before it has resolved a generic call such as realTools().
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- that rule must still be able to read its arguments
type UntypedTools = Record<string, Tool<Record<string, any>>>;

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- nothing tells their types, and a rule must be able to read them
type AppTools = Record<string, Tool<Record<string, any>, Record<string, any>, any>>;

type WithNamed<Tools extends AnyTools, Observed extends string> = [Observed] extends [never]
  ? Tools
  : Tools & Record<Exclude<Observed, keyof Tools>, Tool<Record<string, unknown>>>;

/** `Command` is that of the world's server, if it has one. */
type WithObserved<Tools extends AnyTools, Observe, Command> = [Observe, Command] extends [
  readonly (infer Name extends string)[],
  never,
]
  ? WithNamed<Tools, [Observe] extends [readonly []] ? never : Name>
  : Tools & AppTools;

type Definition<State, Tools extends AnyTools, Stores> = [keyof Stores] extends [never]
  ? WorldDefinition<State, Tools>
  : WorldDefinition<State, Tools, Promise<World<State, Tools>>>;

/**
 * Defines a starting state, the tools that act on it, and the calls that must never happen.
 *
 * @example
 * const shop = defineWorld({
 *   state: { refunds: [] as { amount: number }[] },
 *   tools: (tool) => ({
 *     refund: tool({ parameters: z.object({ amount: z.number() }), run: (args, { state }) => state.refunds.push(args) }),
 *   }),
 *   forbid: [{ tool: 'refund', when: ({ args }) => args.amount > 500 }],
 * });
 */
export function defineWorld<
  State extends object = object,
  Tools extends AnyTools = UntypedTools,
  const Subjects extends RuleNames = RuleNames,
  const Earlier extends RuleNames = RuleNames,
  Keyed extends string = string,
  const Ordered extends readonly unknown[] = readonly unknown[],
  const Ignored extends readonly unknown[] = readonly unknown[],
  Stores extends AnyStores = Record<never, never>,
  const Observe extends readonly string[] | 'all' = readonly [],
  Command extends string = never,
>(
  options: WorldOptions<
    State,
    Tools,
    RuleList<NoInfer<WithStores<State, Stores>>, NoInfer<WithObserved<Tools, Observe, Command>>, Subjects, Earlier>,
    Keyed,
    Ordered,
    Ignored,
    Stores,
    Observe,
    Command
  >,
): Definition<WithStores<State, Stores>, WithObserved<Tools, Observe, Command>, Stores>;
export function defineWorld(given: object): unknown {
  const options = given as WorldOptions<object, AnyTools>;
  const { stores: hasStores, server } = options ?? {};
  const observe = server ? 'all' : options?.observe;
  const required = observe === 'all' ? [] : hasStores === undefined ? ['state', 'tools'] : ['tools'];
  checkOptions('defineWorld', options, WORLD_OPTIONS, required);
  const { state: declared = {} } = options;
  const start = copyJson(declared, { subject: STARTING_STATE, frozen: true }) as JsonObject;
  const stores = compileStores(options.stores ?? {}, Object.keys(declared));
  const names = [...Object.keys(declared), ...stores.keys()];
  const tools = compileTools(options.tools as Parameters<typeof compileTools>[0], observe);
  const blueprint: Blueprint = {
    description: options.description,
    stores,
    start,
    names,
    shape: compileShape(options, start, names),
    tools,
    rules: numberNamesakes(compileRules('defineWorld', options.forbid ?? [], tools)),
    invariants: compileInvariants('defineWorld', options.invariants),
    faults: [],
    blocked: [],
    failed: options.failed,
    allowed: allowedBy(options),
    server: server && compileServer(server, defineWorld),
    guardOf: (world) => new GateGuard(world),
    now: options.now ?? DEFAULT_NOW,
    seed: options.seed ?? 0,
  };
  for (const host of options.allowHosts ?? []) otherServers().allowHosts.add(host);

  function create(state?: unknown, createOptions: { enforce?: boolean } = {}): World | Promise<World> {
    checkOptions('create', createOptions, { enforce: kinds.flag });
    if (tools.observesAll)
      throw new UsageError(
        "create(): a world with observe: 'all' or a server learns of calls from a model's traffic, which only a scenario has. Use scenario(), or define another world with the same stores.",
      );
    const watching = { enforce: createOptions.enforce ?? true, origin: captureOrigin(create) };
    if (watching.enforce && blueprint.rules.length + blueprint.invariants.length > 0 && !currentWatcher())
      throw new UsageError(
        `create(): no runner is watching, so a broken rule would fail nothing. ${CONNECT_RUNNER} In a script, write create(state, { enforce: false }), and read world.violations.`,
      );
    function watched(engine: Engine): Engine {
      currentWatcher()?.watch(engine, watching);
      return engine;
    }
    if (stores.size === 0) return expose(watched(new Engine(startingFrom(blueprint, state))));
    return seedWorld(blueprint, state).then(async (seeded) => {
      const endTurn = await takeTestTurn();
      const engine = watched(new Engine(seeded));
      // `released` is set once all steps of the closing have begun.
      engine.onClose(() => void Promise.resolve().then(() => engine.released?.then(endTurn)));
      await openStores(engine);
      return expose(engine);
    });
  }

  const definition = { description: options.description, create };
  // Not enumerable, so that a definition can be printed and spread outside calls.
  Object.defineProperty(definition, 'current', { get: () => currentContext(tools) });
  return tag(definition, 'definition', blueprint);
}

function currentContext(tools: ToolTable): ToolContext<unknown> {
  const [, context] = toolContexts.get()?.findLast(([tool]) => tools.get(tool.name) === tool) ?? [];
  if (context) return context;
  const message =
    '"current" was read while no call of that world was in progress. Read it inside the mock, each time that a tool reaches it.';
  // A mock would turn the error into a response.
  worldInUse.get()?.fail(message);
  throw new UsageError(message);
}
