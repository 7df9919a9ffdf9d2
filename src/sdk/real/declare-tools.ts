import { checkOptions, kinds, type OptionKind } from '../../util/json/check-options';
import { ownField, type JsonObject } from '../../util/json/json';
import { print } from '../../util/json/print';
import { tag } from '../../util/realms';
import { suggest } from '../../util/text/suggest';
import { UsageError } from '../../util/text/usage-error';
import { ALLOW_HOSTS } from '../../edge/allowed';
import { worldInUse } from '../../core/world/engine';
import type { OwnTool } from '../../core/tools/own-tool';
import type { StandardSchema, Tool, ToolBuilder, ToolContext } from '../../core/tools/tool-types';

export const PLACE = 'realTools()';

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- where an SDK's types do not carry a tool's arguments, a fake must still be able to read them
export type UntypedArgs = Record<string, Record<string, any>>;

export interface RealToolsOptions<Args, State> {
  /** The tools whose own code runs. `'all'` is every one that `fake` does not name. */
  real?: readonly (keyof Args & string)[] | 'all';
  /** What runs in place of a tool's own code. */
  fake?: { readonly [Name in keyof Args]?: (args: Args[Name], context: ToolContext<State>) => unknown };
  /** Hosts that real tools may reach, beside those that the world allows. */
  allowHosts?: readonly string[];
}

/** For the `tools` of `defineWorld`. An SDK's types do not tell which arguments have defaults, so any may be left out. */
export type RealTools<Args, State> = (tool: ToolBuilder<State>) => {
  [Name in keyof Args]: Tool<Partial<Args[Name]>, Args[Name]>;
};

/** A tool of the app's, whatever its SDK. */
export interface AppTool extends Pick<OwnTool, 'logged' | 'listing' | 'provided'> {
  name: string;
  description?: string;
  parameters?: unknown;
  /** Runs the tool's own code, for a call that no SDK is making. Absent if the provider or the app's user answers it. */
  run?(args: unknown): unknown;
  /** The tool hands the work to another agent, whose calls the world must take meanwhile. */
  isAgent?: boolean;
}

const OPTIONS: Record<string, OptionKind> = {
  real: ["a list of names, or 'all'", (value) => value === 'all' || kinds.texts[1](value)],
  fake: kinds.record,
  allowHosts: ALLOW_HOSTS,
};

/** What `realTools` returns: with options, the tools for `defineWorld`, and without, what it was given. */
export function declareOrReturn(given: unknown, tools: readonly AppTool[], options: unknown): unknown {
  if (options !== undefined) return declareTools(tools, options);
  requireDeclared(tools);
  return given;
}

export function declareTools(tools: readonly AppTool[], options: unknown): () => object {
  checkOptions(PLACE, options, OPTIONS);
  const { real = [], fake = {}, allowHosts = [] } = options as RealToolsOptions<UntypedArgs, unknown>;
  const names = tools.map(({ name }) => name);
  const refuse = (problem: string) => new UsageError(`${PLACE}: ${problem}`);
  const isReal = (name: string) => real === 'all' || real.includes(name);

  for (const name of [...(real === 'all' ? [] : real), ...Object.keys(fake)])
    if (!names.includes(name)) throw refuse(`the app has no tool named ${print(name)}. ${suggest(name, names)}`);
  for (const [name, run] of Object.entries(fake)) {
    if (typeof run !== 'function') throw refuse(`the fake of ${name} must be a function, not ${print(run)}.`);
    if (real !== 'all' && isReal(name)) throw refuse(`${name} is under both "real" and "fake". Remove one.`);
    if (tools.some((tool) => tool.name === name && !tool.run))
      throw refuse(`${name} has no code of its own to fake. Leave it out, and its calls are observed.`);
  }
  const undecided = tools.filter(({ name, run, isAgent }) => run && !isAgent && !isReal(name) && !ownField(fake, name));
  if (undecided.length > 0) {
    const listed = [...new Set(undecided.map(({ name }) => name))].join(', ');
    throw refuse(`neither "real" nor "fake" names ${listed}. Put each tool under one, so that none runs by accident.`);
  }

  const declared = tools.map(({ name, description, parameters, run, isAgent, logged, listing, provided }) => {
    const standIn = ownField(fake, name);
    const mode = standIn ? 'fake' : run && !isAgent ? 'real' : 'observed';
    const own: OwnTool = { mode, isRemote: !run, allowHosts, logged, listing, provided };
    return [name, tag({ description, parameters, run: standIn ?? run ?? (() => {}) }, 'own tool', own)] as const;
  });
  return () => Object.fromEntries(declared);
}

/** For tools that the app has built anew in a run. The world has them by name, and says which are faked. */
export function requireDeclared(tools: readonly AppTool[]): void {
  const engine = worldInUse.get();
  const stray =
    engine && !engine.blueprint.tools.observesAll && tools.find(({ name }) => !engine.blueprint.tools.has(name));
  if (!stray) return;
  const message = `${PLACE}: the world lacks ${stray.name}. Give defineWorld() realTools(tools, { real, fake }) with that tool.`;
  engine.fail(message);
  throw new UsageError(message);
}

/** For an SDK that keeps a tool's JSON Schema and its validation apart. */
export function standardSchema(
  jsonSchema: () => unknown,
  validate: (args: unknown) => { value: unknown } | Promise<{ value: unknown }>,
): StandardSchema {
  const input = () => JSON.parse(JSON.stringify(jsonSchema())) as JsonObject;
  return { '~standard': { vendor: 'sdk', validate, ...{ jsonSchema: { input, output: input } } } };
}
