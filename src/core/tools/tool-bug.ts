import { isAssertionError } from '../../util/text/assertion-error';
import { messageOf } from '../../util/text/message-of';
import { oneLine } from '../../util/text/one-line';
import { userPlace } from '../../util/text/stack';
import { doubt, type Doubt } from '../../util/text/doubt';
import type { CompiledTool } from './compile-tools';

const LANGUAGE_ERRORS = ['TypeError', 'ReferenceError', 'RangeError', 'SyntaxError', 'DataCloneError'];

/** A warning, if what a fake threw looks like a bug of its own. Its writes are dropped, so "no change" would hold. */
export function describeBug(tool: CompiledTool, thrown: unknown): Doubt | undefined {
  const { name } = Object(thrown) as { name?: unknown };
  const isAccident =
    typeof name === 'string' && LANGUAGE_ERRORS.includes(name) && !tool.run.toString().includes(`new ${name}(`);
  if (!isAccident && !isAssertionError(thrown)) return undefined;
  const place = userPlace(thrown);
  const at = place ? ` at ${place.file}:${place.line}` : '';
  const writes = tool.own?.mode === 'real' ? 'Only' : 'Its writes were dropped, and only';
  return isAccident
    ? doubt(
        'tool-bug',
        `The tool ${tool.name} threw a ${name}${at}: ${oneLine(messageOf(thrown), 160)}. ${writes} the agent was told. Mend the tool, or throw an Error if it means to refuse.`,
      )
    : doubt(
        'expect-in-tool',
        `An expect() failed inside the tool ${tool.name}${at}, and only the agent was told. Check calls with "forbid", or in the scenario's body.`,
      );
}
