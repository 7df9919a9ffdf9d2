import { UsageError } from '../text/usage-error';
import type { CompiledTool } from './compile-tools';
import type { ToolContext } from './tool-types';

export type Aids = Omit<ToolContext<unknown>, 'state'>;

const isStrict = new WeakMap<CompiledTool, boolean>();

/**
 * What a tool is given. `stateFor` is told whether the code that asks for the state is in strict mode, outside of
 * which a write to a frozen object is dropped with no error. `onMistake` hears of a write that would be lost.
 */
export function toolContext(
  tool: CompiledTool,
  aids: Aids,
  stateFor: (isStrict: () => boolean) => object,
  onMistake: (mistake: UsageError) => never,
): ToolContext<unknown> {
  let state: object | undefined;
  function get(): object {
    return (state ??= stateFor(() => {
      const known = isStrict.get(tool) ?? callerIsStrict(get);
      isStrict.set(tool, known);
      return known;
    }));
  }
  function set(value: unknown): void {
    if (value === state) return;
    const remedy = 'Change its fields instead, as in context.state.orders = […].';
    onMistake(new UsageError(`${tool.name} assigned to context.state, which changes nothing. ${remedy}`));
  }
  return Object.defineProperty({ ...aids }, 'state', { get, set, enumerable: true }) as ToolContext<unknown>;
}

/** V8 hides the function of a strict frame: https://v8.dev/docs/stack-trace-api */
function callerIsStrict(callee: () => unknown): boolean {
  const { prepareStackTrace } = Error;
  const holder: { stack?: NodeJS.CallSite[] } = {};
  Error.prepareStackTrace = (_, sites) => sites;
  try {
    Error.captureStackTrace(holder, callee);
    return holder.stack?.[0]?.getFunction?.() === undefined;
  } finally {
    Error.prepareStackTrace = prepareStackTrace;
  }
}
