import { files } from '../../util/json/json-file';
import { isAssertionError } from '../../util/text/assertion-error';
import { doubt } from '../../util/text/doubt';
import { messageOf } from '../../util/text/message-of';
import { oneLine } from '../../util/text/one-line';
import { userPlace } from '../../util/text/stack';
import { isUsageError } from '../../util/text/usage-error';
import type { WorldEvent } from '../world/events';
import type { CompiledTool } from './compile-tools';

const LANGUAGE_ERRORS = ['TypeError', 'ReferenceError', 'RangeError', 'SyntaxError', 'DataCloneError'];

/** Most of what a tool throws is its answer. Only the agent hears of the rest, and "no change" would then hold. */
export function eventsForThrown(tool: CompiledTool, call: number, thrown: unknown): WorldEvent[] {
  const message = messageOf(thrown);
  const { name = '', cause } = (thrown ?? {}) as Partial<Error>;
  if (isUsageError(thrown)) return [{ kind: 'failure', failure: { kind: 'tool-mistake', message, call } }];
  const place = isAssertionError(thrown) || LANGUAGE_ERRORS.includes(name) ? userPlace(thrown) : undefined;
  const at = place ? ` at ${place.file}:${place.line}` : '';
  // An app's own error may have the fields of a failed expect().
  if (isAssertionError(thrown) && (tool.own?.mode ?? 'fake') === 'fake') {
    const text = `An expect() failed inside the tool ${tool.name}${at}, and only the agent was told. Check calls with "forbid", or in the scenario's body.`;
    return [{ kind: 'failure', failure: { kind: 'setup-mistake', message: text, call } }];
  }
  const isMeant = () => [tool.run.toString(), lineAt(place)].some((source) => source.includes(`${name}(`));
  if (isAssertionError(thrown) || (LANGUAGE_ERRORS.includes(name) && !isMeant())) {
    const writes = tool.own?.mode === 'real' ? 'Only' : 'Its writes were dropped, and only';
    const text = `The tool ${tool.name} threw a ${name}${at}: ${oneLine(message, 160).replace(/\.$/, '')}. ${writes} the agent was told. Mend the tool, or throw an Error if it means to refuse.`;
    return [{ kind: 'doubt', doubt: doubt('tool-bug', text) }];
  }
  // An ORM's error says only that a query failed.
  if (tool.own?.mode !== 'real' || cause === undefined || message.includes(messageOf(cause))) return [];
  return [{ kind: 'note', text: `Call ${call}, ${tool.name}, failed because: ${oneLine(messageOf(cause), 300)}` }];
}

/** The line that made an error shows whether the tool's author did, as in a helper that the tool calls. */
function lineAt(place: ReturnType<typeof userPlace>): string {
  if (!place || !files.existsSync(place.file)) return '';
  return files.readFileSync(place.file, 'utf8').split('\n')[place.line - 1] ?? '';
}
