import type { Change } from '../diff/change';
import type { CollectionDiff } from '../diff/diff-collections';
import type { AsymmetricMatcher } from '../../util/json/asymmetric-matcher';
import type { Json } from '../../util/json/json';
import type { Tables } from '../state/store';
import type { AnyTools, ArgsOf, Frozen, ResultOf, ToolContext } from '../tools/tool-types';

/**
 * A patch of immer's, or a write to a store in that form. Its path holds array positions, never ids.
 *
 * @example
 * const patch: Patch = { op: 'replace', path: ['orders', 0, 'status'], value: 'refunded' };
 */
export interface Patch {
  op: 'add' | 'replace' | 'remove';
  path: (string | number)[];
  value?: Json;
}

/**
 * A call of a tool, or an attempt at one.
 *
 * @example
 * const failures: Call[] = world.calls.filter(({ status }) => status === 'error');
 */
export interface Call<Args = Json, Result = Json> {
  /** Counted from 1, in the order that the calls were made. */
  number: number;
  name: string;
  /** As sent. Text that is not valid JSON stays text. */
  args: Args;
  /** `error`: the tool threw. A fake's writes to the state were rolled back. `invalid`: unknown tool or bad arguments; nothing ran. */
  status: 'ok' | 'error' | 'invalid';
  /**
   * Set where nothing has shown whether the call `ran`, or its `outcome`, as when only the model's traffic tells of it.
   * `status` is then the likeliest.
   */
  unknown?: 'ran' | 'outcome';
  result?: Result;
  error?: string;
  /** A declared fault made the call fail. After the write, its `changes` stand. */
  fault?: 'before-write' | 'after-write';
  changes: readonly Change[];
  patches: readonly Patch[];
}

/** Something that the user or the agent said. */
export interface Message {
  role: 'user' | 'assistant';
  content: string;
}

/**
 * A rule or an invariant that a call broke.
 *
 * @example
 * const world = shop.create(undefined, { enforce: false });
 * await world.tools.refund({ amount: 900 });
 * expect(world.violations).toMatchObject([{ kind: 'rule', tool: 'refund', call: 1 }]);
 */
export interface Violation {
  kind: 'rule' | 'invariant';
  /** The rule in words, or the invariant's name. */
  rule: string;
  /** What happened, with the rule's `reason` if it has one. */
  message: string;
  /** The number of the call, or 0 for a write to a store outside any call. */
  call: number;
  tool: string;
}

/** Changes a draft of the state in place. */
export type Recipe<State> = (state: State) => unknown;

/** An object that replaces those top-level keys, or a recipe. */
export type StartingState<State> =
  | Partial<Frozen<{ [Name in keyof State]: State[Name] extends Tables ? GivenTables<State[Name]> : State[Name] }>>
  // As a method, so that a recipe which is typed for whole rows fits too.
  | {
      recipe(state: {
        [Name in keyof State]: State[Name] extends Tables ? DraftTables<State[Name]> : State[Name];
      }): unknown;
    }['recipe'];

/** A database fills in the columns that a row leaves out. */
type DraftTables<Data> = {
  [Name in keyof Data]: Data[Name] extends readonly (infer Row)[]
    ? Partial<Row>[]
    : Record<string, Partial<ItemOf<Data[Name]>>>;
};

type GivenTables<Data> = { [Name in keyof Data]?: DraftTables<Data>[Name] | Partial<ItemOf<Data[Name]>>[] };

export type Invariants<State> = Record<string, (state: Frozen<State>) => boolean>;

/** A value in which an asymmetric matcher may stand anywhere. */
export type Whole<T> = AsymmetricMatcher | (T extends object ? { readonly [K in keyof T]: Whole<T[K]> } : T);

/** As `Whole`, with any field left out. */
export type Like<T> =
  | AsymmetricMatcher
  | (T extends readonly (infer Item)[]
      ? readonly Like<Item>[]
      : T extends object
        ? { readonly [K in keyof T]?: Like<T[K]> | undefined }
        : T);

type ItemOf<T> = T extends readonly (infer Item)[] ? Item : T extends object ? T[keyof T] : T;

/**
 * A state with its tools and rules, from which any number of fresh worlds are made.
 *
 * @example
 * const emptyShop = (definition: WorldDefinition<{ orders: Order[] }>) => definition.create({ orders: [] });
 */
export interface WorldDefinition<State = unknown, Tools extends AnyTools = AnyTools, Created = World<State, Tools>> {
  readonly description: string | undefined;
  /** The context of the call in progress, for a mock that a real tool reaches. */
  readonly current: ToolContext<State>;
  /** A fresh world, or with stores a promise of one. With `enforce: false`, violations are listed but fail nothing. */
  create(state?: StartingState<State>, options?: { enforce?: boolean }): Created;
}

// Arguments that are not known are a method's, so that every world fits the plain `World`.
type ToolFunction<Args, Result> = unknown extends Args
  ? { call(args?: unknown): Promise<Result> }['call']
  : Record<never, never> extends Args
    ? (args?: Args) => Promise<Result>
    : (args: Args) => Promise<Result>;

/**
 * A run's state, and the record of what was done to it.
 *
 * @example
 * const namesCalled = (world: World) => world.calls.map(({ name }) => name);
 */
export interface World<State = unknown, Tools extends AnyTools = AnyTools> {
  /** Each gives a plain copy of its result, and rejects if the arguments are invalid or the tool throws. */
  readonly tools: { readonly [Name in keyof Tools]: ToolFunction<ArgsOf<Tools[Name]>, ResultOf<Tools[Name]>> };
  /** For agent loops: `args` may be the model's raw JSON text. Resolves to the record, whatever the model got wrong. */
  call(name: string, args?: unknown): Promise<Call>;
  readonly calls: readonly Call[];
  readonly state: Frozen<State>;
  /** The net difference from the start. */
  readonly changes: readonly Change[];
  /** The net difference by top-level collection, as whole records. */
  readonly diff: { readonly [Name in keyof State]-?: CollectionDiff<Frozen<ItemOf<NonNullable<State[Name]>>>> };
  readonly violations: readonly Violation[];
}
