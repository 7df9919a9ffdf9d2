import type { Changes } from '../../core/expectations/change-types';
import type { AnyTools, ArgsOf, Frozen } from '../../core/tools/tool-types';
import type { Like, Recipe, Whole, World } from '../../core/world/types';

type Parts<Received> = Awaited<Received> extends World<infer State, infer Tools> ? [State, Tools] : [unknown, AnyTools];
type StateOf<Received> = Parts<Received>[0];
type ToolsOf<Received> = Extract<Parts<Received>[1], AnyTools>;
type PartialArgs<Args> = unknown extends Args ? object : Like<Args>;

/**
 * The matchers on `expect(world)`.
 *
 * @example
 * const world = shop.create();
 * await world.tools.cancel({ id: 1 });
 * expect(world).toHaveCalledTool('cancel');
 */
export interface WorldMatchers<Result, Received> {
  /**
   * These changes happened, and no others.
   *
   * @example
   * expect(world).toHaveChangedOnly({ orders: { updated: { 1: { status: 'cancelled' } } } });
   */
  toHaveChangedOnly(changes: Changes<StateOf<Received>>): Result;
  /**
   * These changes happened; others may have.
   *
   * @example
   * expect(world).toHaveChanged({ refunds: { created: [{ amount: 40 }] } });
   */
  toHaveChanged(changes: Changes<StateOf<Received>>): Result;
  /**
   * There is no net change.
   *
   * @example
   * expect(world).toBeUnchanged();
   */
  toBeUnchanged(): Result;
  /**
   * The state equals the starting state after this recipe, or this whole state.
   *
   * @example
   * expect(world).toEndLike((state) => {
   *   state.orders[1].status = 'cancelled';
   * });
   */
  toEndLike(expected: Recipe<StateOf<Received>> | Whole<Frozen<StateOf<Received>>>): Result;
  /**
   * Some `ok` call has this name and, partially, these arguments. Under `.not`, any attempt counts.
   *
   * @example
   * expect(world).toHaveCalledTool('refund', { amount: 40 });
   */
  toHaveCalledTool<Name extends keyof ToolsOf<Received> & string>(
    name: Name,
    args?: PartialArgs<ArgsOf<ToolsOf<Received>[Name]>>,
  ): Result;
}
