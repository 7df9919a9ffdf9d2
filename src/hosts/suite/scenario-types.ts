import type { Body, FinishedRun, ScenarioSpec } from '../../run/spec';
import type { Rule, RuleList, RuleNames } from '../../core/rules/rule-types';
import type { AnyTools } from '../../core/tools/tool-types';

type Spec<State, Tools extends AnyTools, Reply, Subjects, Earlier, Names extends string, Draft = never> = ScenarioSpec<
  State,
  Tools,
  Reply,
  RuleList<NoInfer<State>, NoInfer<Tools>, Subjects, Earlier>,
  Names,
  Draft
>;

type RowSpec<State, Tools extends AnyTools, Reply, Names extends string> = ScenarioSpec<
  State,
  Tools,
  Reply,
  readonly Rule<NoInfer<State>, NoInfer<Tools>>[],
  Names,
  'draft'
>;

type Declare<State, Tools extends AnyTools, Reply> = <
  S = State,
  T extends AnyTools = Tools,
  R = Reply,
  const Subjects extends RuleNames = RuleNames,
  const Earlier extends RuleNames = RuleNames,
  Names extends string = never,
>(
  name: string,
  spec: Spec<S, T, R, Subjects, Earlier, Names, 'draft'>,
  body?: Body<NoInfer<S>, NoInfer<T>, NoInfer<R>>,
) => void;

type DeclareRows<Row extends readonly unknown[], State, Tools extends AnyTools, Reply> = <
  S = State,
  T extends AnyTools = Tools,
  R = Reply,
  Names extends string = never,
>(
  name: string,
  spec: RowSpec<S, T, R, Names> | ((...row: Row) => RowSpec<S, T, R, Names>),
  body?: (run: FinishedRun<NoInfer<S>, NoInfer<T>, NoInfer<R>>, ...row: Row) => unknown,
) => void;

interface Each<State, Tools extends AnyTools, Reply> {
  <Row extends readonly [unknown, ...unknown[]]>(table: readonly Row[]): DeclareRows<Row, State, Tools, Reply>;
  <Row>(table: readonly Row[]): DeclareRows<Row extends readonly unknown[] ? Row : [Row], State, Tools, Reply>;
  <Row = Record<string, unknown>>(
    headings: TemplateStringsArray,
    ...cells: unknown[]
  ): DeclareRows<[Row], State, Tools, Reply>;
}

type WithEach<State, Tools extends AnyTools, Reply> = Declare<State, Tools, Reply> & {
  /** Declares a scenario for each row, named as by `test.each`. The spec may be a function of the row. */
  each: Each<State, Tools, Reply>;
  /** Declares a scenario for each case in a YAML, JSON, JSON Lines or CSV file. A relative path starts at the test file. */
  from(
    path: string,
    options?: {
      /** What the file's own headings or keys stand for, as in `{ question: 'request', category: 'notes' }`. */
      columns?: Readonly<Record<string, string>>;
    },
  ): void;
};

type WithFailing<State, Tools extends AnyTools, Reply> = WithEach<State, Tools, Reply> & {
  /** Passes only if the agent fails. It forgives no errored run and no mistake in the test. */
  failing: WithEach<State, Tools, Reply>;
};

/**
 * The type of `scenario`, and of what `scenario.with()` returns.
 *
 * @example
 * const support: Scenario = scenario.with({ runs: 5 });
 */
export type Scenario<State = unknown, Tools extends AnyTools = AnyTools, Reply = unknown> = WithFailing<
  State,
  Tools,
  Reply
> & {
  only: WithFailing<State, Tools, Reply>;
  skip: WithFailing<State, Tools, Reply>;
  todo(name: string): void;
  /** A `scenario` with these defaults. `forbid`, `invariants` and `mask` add up, and all else is replaced. */
  with<
    S = State,
    T extends AnyTools = Tools,
    R = Reply,
    const Subjects extends RuleNames = RuleNames,
    const Earlier extends RuleNames = RuleNames,
    Names extends string = never,
  >(
    defaults: Spec<S, T, R, Subjects, Earlier, Names>,
  ): Scenario<S, T, R>;
};
