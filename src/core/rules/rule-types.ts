import type { AnyTools, ArgsOf, Frozen, ResultOf, Tool, ValidArgsOf } from '../tools/tool-types';
import type { Call, Like, Message } from '../world/types';

type NameIn<Tools> = keyof Tools & string;
type OneOrMore<T> = T | readonly T[];
type ArgumentName<Args> = unknown extends Args ? string : Args extends unknown ? keyof Args & string : never;

/** For a list of tools: any argument of any of them, each of which may be absent. */
type Merged<Args> = {
  [K in ArgumentName<Args>]?: Args extends unknown
    ? K extends keyof Args
      ? Args[K]
      : unknown extends Args
        ? unknown
        : never
    : never;
};

interface Attempt<State, Args> {
  args: Args;
  /** The state before the call. */
  state: Frozen<State>;
  calls: readonly Call[];
  /** What the user and the agent have said so far, the user's current turn last. */
  messages: readonly Message[];
}

type Answered<T extends Tool> = Call<ArgsOf<T>, ResultOf<T>> & { result: ResultOf<T> };

/** The forms of a rule do not combine. */
type Only<Form> = Form & {
  [K in Exclude<'when' | 'args' | 'moreThan' | 'same' | 'unlessAfter' | 'accepted', keyof Form>]?: never;
};

/** `Typed` is false where `RuleList` types the predicates instead. */
type Predicate<Input, Typed> = Typed extends true ? (input: Input) => boolean : CallableFunction;

type Order<Tools extends AnyTools, Args, Typed> = {
  [Earlier in NameIn<Tools>]: Only<{
    /** The tool whose result the agent must already have had. */
    unlessAfter: Earlier;
    /** Arguments that must have the same value in both calls. */
    same?: OneOrMore<ArgumentName<Args> & ArgumentName<ValidArgsOf<Tools[Earlier]>>>;
    /** Whether the earlier call counts, as when an approval can be denied. */
    accepted?: Predicate<Answered<Tools[Earlier]>, Typed>;
  }>;
}[NameIn<Tools>];

type RuleOn<Subject, State, Tools extends AnyTools, Args, Typed> = { tool: Subject; reason?: string } & (
  | Only<{ when?: Predicate<Attempt<State, Args>, Typed> }>
  | Only<{ args: Like<Args> }>
  | Only<{ moreThan: number; same?: OneOrMore<ArgumentName<Args>> }>
  | Order<Tools, Args, Typed>
);

type AnyRule<State, Tools extends AnyTools, Typed> =
  | NameIn<Tools>
  | { [Name in NameIn<Tools>]: RuleOn<Name, State, Tools, ValidArgsOf<Tools[Name]>, Typed> }[NameIn<Tools>]
  | RuleOn<readonly NameIn<Tools>[], State, Tools, Merged<ValidArgsOf<Tools[NameIn<Tools>]>>, Typed>;

/**
 * A call that must never happen: a tool's name, or an object that says when its calls are forbidden.
 *
 * @example
 * const rules: Rule[] = ['delete_account', { tool: 'refund', moreThan: 1, same: 'orderId' }];
 */
export type Rule<State = unknown, Tools extends AnyTools = AnyTools> = AnyRule<State, Tools, true>;

type ToolsNamed<Tools extends AnyTools, Names> = Tools[(Names extends readonly (infer Name)[] ? Name : Names) &
  keyof Tools];

/** No rule has this field. */
interface HintOnly {
  readonly '~hint': never;
}

/**
 * Rules as written in a call. TypeScript cannot pick a predicate's parameter out of the union `Rule` while it is still
 * inferring the tools, or for a list of tools. So the first list checks the rules, and the other two, which nothing
 * fits, infer each rule's `tool` and `unlessAfter` and type its predicates from those.
 */
export type RuleList<State, Tools extends AnyTools, Subjects, Earlier> =
  | readonly AnyRule<State, Tools, false>[]
  | {
      readonly [I in keyof Subjects]: HintOnly & {
        tool: Subjects[I];
        when?: (attempt: Attempt<State, ValidArgsOf<ToolsNamed<Tools, Subjects[I]>>>) => boolean;
      };
    }
  | {
      readonly [I in keyof Earlier]: HintOnly & {
        unlessAfter?: Earlier[I];
        accepted?: (call: Answered<ToolsNamed<Tools, Earlier[I]>>) => boolean;
      };
    };

/** The names that each rule of a list gives. */
export type RuleNames = readonly unknown[];
