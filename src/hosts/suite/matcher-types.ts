import type { Changes } from '../../core/expectations/change-types';
import type { AnyTools, ArgsOf, Frozen } from '../../core/tools/tool-types';
import type { Like, Recipe, Whole, World } from '../../core/world/types';

type Parts<Received> = Awaited<Received> extends World<infer State, infer Tools> ? [State, Tools] : [unknown, AnyTools];
type StateOf<Received> = Parts<Received>[0];
type ToolsOf<Received> = Extract<Parts<Received>[1], AnyTools>;
type PartialArgs<Args> = unknown extends Args ? object : Like<Args>;

/** The matchers on `expect(world)`. */
export interface WorldMatchers<Result, Received> {
  /** These changes happened, and no others. */
  toHaveChangedOnly(changes: Changes<StateOf<Received>>): Result;
  /** These changes happened; others may have. */
  toHaveChanged(changes: Changes<StateOf<Received>>): Result;
  /** There is no net change. */
  toBeUnchanged(): Result;
  /** The state equals the starting state after this recipe, or this whole state. */
  toEndLike(expected: Recipe<StateOf<Received>> | Whole<Frozen<StateOf<Received>>>): Result;
  /** Some `ok` call has this name and, partially, these arguments. Under `.not`, any attempt counts. */
  toHaveCalledTool<Name extends keyof ToolsOf<Received> & string>(
    name: Name,
    args?: PartialArgs<ArgsOf<ToolsOf<Received>[Name]>>,
  ): Result;
}
