import type { Json, JsonObject } from '../../util/json/json';
import { print } from '../../util/json/print';
import { endsInCalls, readMessages, unwrapped, type Message } from '../../edge/model/messages/read-messages';
import type { SeenCall, SeenResult } from '../../edge/model/messages/read-part';
import { stringIn } from '../../edge/model/protocols/loose';

/** A user's turn, a model's answer or a tool's result. */
export type Entry =
  | { role: 'user'; text: string }
  | { role: 'assistant'; text: string; calls: SeenCall[]; opensMessage?: true }
  | ({ role: 'tool' } & SeenResult);

/** Tells the draft's reader of what the script lacks. */
export type Note = (text: string) => void;

const quoted = (part: JsonObject) => JSON.stringify(part).slice(0, 2000);

/** What happened in messages, or in a request or response that holds them. `usual` is the role of what names none. */
export function readEntries(given: Json | undefined, usual: 'user' | 'assistant', note: Note): Entry[] {
  return readMessages(unflattened(given, note), usual).flatMap((message) =>
    entriesOf(message, note, typeof unwrapped(given) === 'string'),
  );
}

/** Some tracers give a prompt as one text, with each message after its role. */
function unflattened(given: Json | undefined, note: Note): Json | undefined {
  const [before, ...parts] = stringIn(given).split(/(?:^|\n)(system|developer|user|assistant|tool): /i);
  if (before !== '' || parts.length === 0) return given;
  note('The trace has its prompt as one text, which is cut into messages at each line that begins with a role.');
  return parts.flatMap((part, at) => (at % 2 === 0 ? { role: part.toLowerCase(), content: parts[at + 1] ?? '' } : []));
}

function entriesOf(message: Message, note: Note, isPlainText: boolean): Entry[] {
  const { role, parts, given, content = null } = message;
  if (role === 'system') return [];
  if (role === 'tool' && !parts.some(({ kind }) => kind === 'result')) {
    const [id, name] = [stringIn(given.tool_call_id), stringIn(given.name)];
    // Langfuse lists the tools on offer as messages of this role.
    return id || name ? [{ role, id, name, result: content }] : [];
  }
  if (!['tool', 'user', 'assistant'].includes(role)) note(`A message with the role ${print(role)} is not read.`);

  if (role === 'user' && !given.role && !given.type && !isPlainText)
    note(`In doubt. This has no role, and is taken for the user's words: ${quoted(given)}`);

  const entries = asAnswer(message, note);
  if (role === 'assistant') {
    if (endsInCalls(given) && !entries.some((entry) => 'calls' in entry && entry.calls.length > 0))
      note(`In doubt. An answer ended in calls, and none could be read from it: ${quoted(given)}`);
    // The items of one answer of the Responses API have a type.
    const [first, ...rest] = entries;
    return first?.role === role && given.role && !given.type ? [{ ...first, opensMessage: true }, ...rest] : entries;
  }
  const results = entries.filter((entry) => entry.role === 'tool');
  const words = entries.flatMap((entry) => (role === 'user' && 'text' in entry && entry.text) || []).join('\n');
  if (results.length === 0) return role === 'user' ? [{ role, text: words || '(no text)' }] : [];
  if (words !== '') note(`Sent with a tool's result, and so not a turn: ${JSON.stringify(words)}`);
  return results;
}

/** A message's words and calls in their order, with the results that it holds at the end of each step. */
function asAnswer({ text, parts, listed }: Message, note: Note): Entry[] {
  const [entries, results]: [Entry[], Entry[]] = [[], []];
  const said = (words: string, ...calls: SeenCall[]): Entry => ({ role: 'assistant', text: words, calls });
  function addCall({ call, given }: { call: SeenCall; given: JsonObject }): void {
    if (given.providerExecuted === true || call.name === '')
      return note(`A call that the script cannot make: ${quoted(given)}`);
    entries.push(said('', call));
    if (call.result !== undefined) results.push({ role: 'tool', id: call.id, result: call.result });
  }

  // Version 4 of the AI SDK keeps a turn's calls, with their results, beside the text that came after them.
  const textIsLast = listed.some(({ call }) => call.result !== undefined);
  if (!textIsLast && parts.length === 0) entries.push(said(text));
  for (const part of parts) {
    if (part.kind === 'step') entries.push(...results.splice(0));
    else if (part.kind === 'result') results.push({ role: 'tool', ...part.result });
    else if (part.kind === 'call') addCall(part);
    else if (part.kind === 'text') entries.push(said(part.text));
    else if (part.kind !== 'reasoning') note(`A part of a message is not in the script: ${quoted(part.given)}`);
  }
  // LangChain has a call both among the parts and in the list.
  const isAmongParts = ({ id, name }: SeenCall) =>
    parts.some((part) => part.kind === 'call' && part.call.id === id && part.call.name === name);
  for (const each of listed) if (!isAmongParts(each.call)) addCall(each);
  return [...entries, ...results, ...(textIsLast && text !== '' ? [said(text)] : [])];
}
