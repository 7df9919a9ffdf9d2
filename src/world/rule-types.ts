import type { AnyTools, ArgsOf, Frozen, ResultOf, ValidArgsOf } from './tool-types';
import type { Call, Like } from './types';

type NameIn<Tools> = keyof Tools & string;
type OneOrMore<T> = T | readonly T[];
type KeysOfAny<T> = T extends unknown ? keyof T & string : never;

/** For a list of tools: any argument of any of them, each of which may be absent. */
type Merged<Args> = {
  [K in KeysOfAny<Args>]?: Args extends unknown ? (K extends keyof Args ? Args[K] : never) : never;
};

type Order<Tools extends AnyTools, Args> = {
  [Earlier in NameIn<Tools>]: {
    /** The tool whose result the agent must already have had. */
    unlessAfter: Earlier;
    /** Arguments that must have the same value in both calls. */
    same?: OneOrMore<keyof Args & keyof ValidArgsOf<Tools[Earlier]> & string>;
    /** Whether the earlier call counts, as when an approval can be denied. */
    accepted?: (call: Call<ArgsOf<Tools[Earlier]>, ResultOf<Tools[Earlier]>> & Answered<Tools[Earlier]>) => boolean;
  };
}[NameIn<Tools>];

type Answered<T extends AnyTools[string]> = { result: ResultOf<T> };

type Condition<State, Tools extends AnyTools, Args> =
  | { when?: (attempt: { args: Args; state: Frozen<State>; calls: readonly Call[] }) => boolean }
  | { args: Like<Args> }
  | { moreThan: number; same?: OneOrMore<keyof Args & string> }
  | Order<Tools, Args>;

type RuleOnOne<State, Tools extends AnyTools> = {
  [Name in NameIn<Tools>]: { tool: Name; reason?: string } & Condition<State, Tools, ValidArgsOf<Tools[Name]>>;
}[NameIn<Tools>];

type RuleOnSeveral<State, Tools extends AnyTools> = { tool: readonly NameIn<Tools>[]; reason?: string } & Condition<
  State,
  Tools,
  Merged<ValidArgsOf<Tools[NameIn<Tools>]>>
>;

/** A call that must never happen: a tool's name, or an object that says when its calls are forbidden. */
export type Rule<State = unknown, Tools extends AnyTools = AnyTools> =
  NameIn<Tools> | RuleOnOne<State, Tools> | RuleOnSeveral<State, Tools>;
