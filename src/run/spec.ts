import type { DoubtCode } from '../util/text/doubt';
import type { Changes } from '../core/expectations/change-types';
import type { ReplyCheck } from '../core/expectations/check-reply';
import type { ChatClient } from '../edge/model/chat-client';
import type { Prices } from '../edge/model/prices';
import type { NamedCall, Step } from '../edge/model/script';
import type { CallPattern, Fault, ServiceFault } from '../core/tools/faults';
import type { Rule } from '../core/rules/rule-types';
import type { AnyTools } from '../core/tools/tool-types';
import type { Invariants, Message, Recipe, StartingState, World, WorldDefinition } from '../core/world/types';
import type { Server } from './app/server-options';
import type { Read } from './read-reply';

/**
 * `Shape`, but only where the tools' `Names` were inferred as `string`, as they are in a list that a variable holds.
 * Names that are written in place are still checked.
 */
type Widened<Names, Shape> = Shape & (string extends Names ? unknown : never);
type AnyCall<Names> = { name: Names; args?: object | string };
type Steps<Tools extends AnyTools, Names> = readonly (
  Step<Tools> | Widened<Names, Omit<Step, 'calls'> & { calls?: readonly AnyCall<Names>[] }>
)[];

/**
 * What an agent is given.
 *
 * @example
 * const agent = ({ request, world }: Run) => supportAgent(request, world.tools);
 */
export interface Run<State = unknown, Tools extends AnyTools = AnyTools> {
  world: World<State, Tools>;
  /** The user's words: in a conversation, the current turn. */
  request: string;
  /** What the user and the agent have said so far, `request` last. */
  messages: Message[];
  /** Counted from 1. */
  number: number;
  /** Aborts when the run passes `timeoutMs` or `maxCalls`. */
  signal: AbortSignal;
  /** A `fetch` whose model requests belong to this run, wherever it is called from. */
  fetch: typeof fetch;
  /** The app, in a world with a `server`. */
  server: Server;
}

/** What a scenario's body is given. */
export interface FinishedRun<State = unknown, Tools extends AnyTools = AnyTools, Reply = unknown> extends Run<
  State,
  Tools
> {
  reply: Reply;
}

export interface Expectations<
  State = unknown,
  Tools extends AnyTools = AnyTools,
  Reply = unknown,
  Names extends string = never,
> {
  /** These changes and no others. `{}` is "unchanged", and `'any'` is "not checked". */
  changes?: Changes<State> | 'any';
  /** A recipe for the end state, or reference calls whose end state must be reached by any path. */
  endsLike?: Recipe<State> | readonly (NamedCall<Tools> | Widened<Names, AnyCall<Names>>)[];
  /** Tools that must each have an `ok` call, in any order. */
  calls?: readonly (keyof Tools & string)[] | 'none';
  /** Calls that the model must ask for, and that the agent must keep from running, as at an approval gate. */
  blocked?: readonly ((keyof Tools & string) | CallPattern<Tools>)[];
  reply?: ReplyCheck<Read<Reply>> | readonly ReplyCheck<Read<Reply>>[];
  /** As `reply`, over every turn: some reply meets each check, and none has what a `{ not }` names. */
  said?: ReplyCheck<Read<Reply>> | readonly ReplyCheck<Read<Reply>>[];
  /** What state cannot show, in words, for the model in the scenario's `judge` to decide. */
  judge?: string | readonly string[];
}

/** A model that helps to test the agent, over Chat Completions. */
export interface HelperModel {
  model: string;
  /** Default: a client for `OPENAI_BASE_URL` and `OPENAI_API_KEY`. */
  client?: ChatClient;
  /** What a stand-in for this model answers. */
  script?: readonly { say: string }[] | ((run: Run) => readonly { say: string }[]);
}

export interface SimulatedUser extends HelperModel {
  /** What the user wants, addressed to them: "You want to send back order B-7." */
  goal: string;
  /** What the user knows, and gives when asked. */
  facts?: readonly string[];
  /** The run fails if the user is not done after this many turns. Default 10. */
  maxTurns?: number;
}

interface Details<State, Tools extends AnyTools, Reply, Names extends string, Draft> {
  /** An object that replaces those top-level keys of the world's state, or a recipe. */
  state?: StartingState<State>;
  /** The user's words. */
  request?: string;
  /** What the user says after `request`, whatever the agent answers. */
  turns?: readonly string[] | ((run: Run<State, Tools>) => readonly string[]);
  /** A model that plays the user, once `request` and `turns` have been said. */
  user?: SimulatedUser;
  /** The model that decides `expect.judge`. */
  judge?: HelperModel;
  faults?: readonly (Fault<Tools> | ServiceFault | Widened<Names, Fault & { tool: Names }>)[];
  /** The most that the agent may use in one run. `cost` needs `prices`. */
  budget?: { calls?: number; tokens?: number; cost?: number };
  prices?: Prices;
  /** The fixed time that tools get, in place of the world's. */
  now?: string;
  /** Names the model or prompt, where one suite is run with several. It is added to the test's name. */
  variant?: string;
  /**
   * With no `changes`, no `endsLike` and no body that reads the world, the state must be unchanged.
   * With `'draft'`, the scenario shows what happened and does not pass, until `agent-scenarios draft --write` writes its checks.
   */
  expect?: Expectations<State, Tools, Reply, Names> | Draft;
  invariants?: Invariants<State>;
  /** From 1 to 1,000. Default: the `runs` setting, or 3. */
  runs?: number;
  /** Default 1. It forgives missed expectations, crashes and timeouts, and never a violation. */
  minPassRate?: number;
  /** Lets this scenario overlap with others of its file. Default: the `concurrent` setting. */
  concurrent?: boolean;
  /** For each run. Default 60,000. */
  timeoutMs?: number;
  /** For each run, which may also ask its model 100 times more than this. Default 500. */
  maxCalls?: number;
  /** What a stand-in model answers. */
  script?: Steps<Tools, Names> | ((run: Run<State, Tools>) => Steps<Tools, Names>);
  /** Volatile parts of model requests, which a replay does not compare: patterns for text, or paths of fields. */
  mask?: readonly (RegExp | string)[];
  /** Doing nothing is right here, so neither a run nor the audit doubts an idle agent. */
  idleOk?: boolean;
  /** The codes of doubts that the author has considered, which then fail nothing. Those of `scenario.with` add up. */
  acknowledge?: readonly DoubtCode[];
}

/**
 * The options of `scenario()` and `scenario.with()`.
 *
 * @example
 * const greeting: ScenarioSpec = { request: 'Hello', runs: 5, expect: { calls: 'none', reply: /help/i } };
 */
export type ScenarioSpec<
  State = unknown,
  Tools extends AnyTools = AnyTools,
  Reply = unknown,
  Rules = readonly Rule<NoInfer<State>, NoInfer<Tools>>[],
  Names extends string = never,
  Draft = never,
> = {
  forbid?: Rules;
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- create() gives a world or a promise, and either must stay usable
  world?: WorldDefinition<State, Tools, any>;
  agent?: (run: Run<NoInfer<State>, NoInfer<Tools>>) => Reply | PromiseLike<Reply>;
} & Details<NoInfer<State>, NoInfer<Tools>, NoInfer<Reply>, Names, Draft>;

/** Called after the agent, for any further assertions. With no `agent`, it drives the agent itself. */
export type Body<State = unknown, Tools extends AnyTools = AnyTools, Reply = unknown> = (
  run: FinishedRun<State, Tools, Reply>,
) => unknown;
