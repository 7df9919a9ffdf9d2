/** Read-only at every depth. */
export type Frozen<T> = T extends object ? { readonly [K in keyof T]: Frozen<T[K]> } : T;

export interface SchemaIssue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

type Validation =
  { readonly value: unknown; readonly issues?: undefined } | { readonly issues: readonly SchemaIssue[] };

/** The part of Standard Schema (standardschema.dev) that is used here. */
export interface StandardSchema<Input = unknown, Output = Input> {
  readonly '~standard': {
    readonly vendor: string;
    readonly validate: (value: unknown) => Validation | Promise<Validation>;
    readonly types?: { readonly input: Input; readonly output: Output } | undefined;
  };
}

type Sent<Schema, Fallback> = Schema extends StandardSchema<infer Input, unknown> ? Input : Fallback;
type Validated<Schema, Fallback> = Schema extends StandardSchema<unknown, infer Output> ? Output : Fallback;

/**
 * A fake tool. Its type carries the arguments as sent, the arguments as validated, and the result.
 *
 * @example
 * const countOrders = (tool: ToolBuilder<Shop>): Tool =>
 *   tool({ readOnly: true, run: (_, { state }) => state.orders.length });
 */
export interface Tool<Args = unknown, ValidArgs = Args, Result = unknown> {
  /** This field is never set, and only carries the types. */
  readonly types?: { args: Args; validArgs: ValidArgs; result: Result };
}

/**
 * A world's tools by name, for code that takes any world.
 *
 * @example
 * const toolNames = <Tools extends AnyTools>(world: World<Shop, Tools>) => Object.keys(world.tools);
 */
export type AnyTools = Record<string, Tool>;
export type ArgsOf<T extends Tool> = NonNullable<T['types']>['args'];
export type ValidArgsOf<T extends Tool> = NonNullable<T['types']>['validArgs'];
export type ResultOf<T extends Tool> = NonNullable<T['types']>['result'];

/** A tool's result reaches its caller as JSON would carry it, in a copy that is the caller's own. */
type Copied<T> = T extends Date ? string : T extends object ? { -readonly [K in keyof T]: Copied<T[K]> } : T;

export interface ToolContext<State> {
  state: State;
  /** The world's clock, which stands still. */
  now: Date;
  /** `R-3f9a1c2b`: the same in every run. With a `key`, such as an order's id, it does not depend on the order of calls. */
  newId: (prefix?: string, key?: string | number) => string;
}

/**
 * The `tool` function that `defineWorld` hands to `tools`. With this type, tools can be written in a file of their own.
 *
 * @example
 * const orderTools = (tool: ToolBuilder<Shop>) => ({
 *   list_orders: tool({ readOnly: true, run: (_, { state }) => state.orders }),
 * });
 * const shop = defineWorld({ state: startingShop, tools: orderTools });
 */
export type ToolBuilder<State> = <
  Result,
  Schema extends object | undefined = undefined,
  ReadOnly extends boolean = false,
  Args = Record<string, unknown>,
>(options: {
  description?: string;
  /** A Standard Schema (zod, valibot, arktype) or a JSON Schema. Without it, any JSON object is passed through. */
  parameters?: Schema;
  /** Set this on every tool that does not write: it then gets the frozen state itself, which is far faster to scan. */
  readOnly?: ReadOnly;
  run: (args: Validated<Schema, Args>, context: ToolContext<ReadOnly extends true ? Frozen<State> : State>) => Result;
}) => Tool<Sent<Schema, NoInfer<Args>>, Validated<Schema, NoInfer<Args>>, Copied<Awaited<Result>>>;
