import { contextVariable } from '../../util/scope/context';
import { callSitesAbove } from '../../util/text/stack';
import { UsageError } from '../../util/text/usage-error';
import type { CompiledTool } from './compile-tools';
import type { StoreCall } from '../state/memory-state';
import type { ToolContext } from './tool-types';

const strictness = new WeakMap<CompiledTool, boolean>();

/** The contexts of the calls that led to the running code, outermost first. */
export const toolContexts = contextVariable<readonly [CompiledTool, ToolContext<unknown>][]>('tool contexts');

/** Gives `run` a tool's context. An assignment that would be lost fails the call, even if the tool catches that. */
export async function runTool(
  tool: CompiledTool,
  run: (context: ToolContext<unknown>) => unknown,
  aids: Omit<ToolContext<unknown>, 'state'>,
  stateFor: Parameters<StoreCall['run']>[0],
  fail: (message: string) => void,
): Promise<unknown> {
  let state: object | undefined;
  let mistake: UsageError | undefined;
  let hasEnded = false;

  function isStrict(): boolean {
    // V8 hides the function of a strict frame: https://v8.dev/docs/stack-trace-api
    if (!strictness.has(tool)) strictness.set(tool, callSitesAbove(get)[0]?.getFunction() === undefined);
    return strictness.get(tool) === true;
  }
  function get(): object {
    if (!hasEnded) return (state ??= stateFor(isStrict));
    // Nobody awaits such code, so its error alone would go unseen, and its write would be lost.
    const message = `The state was used by work that ${tool.name} had left going, after its call had ended. Have the tool await that work, or give the world a store, which sees late writes.`;
    fail(message);
    throw new UsageError(message);
  }
  function set(value: unknown): void {
    if (value === state) return;
    const remedy = 'Change its fields instead, as in context.state.orders = […].';
    throw (mistake ??= new UsageError(`${tool.name} assigned to context.state, which changes nothing. ${remedy}`));
  }

  const context = Object.defineProperty({ ...aids }, 'state', { get, set, enumerable: true }) as ToolContext<unknown>;
  try {
    const returned: unknown = await toolContexts.run([...(toolContexts.get() ?? []), [tool, context]], () =>
      run(context),
    );
    if (!mistake) return returned;
  } catch (thrown) {
    if (!mistake) throw thrown;
  } finally {
    hasEnded = true;
  }
  throw mistake;
}
