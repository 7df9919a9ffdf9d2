import { isList, isRecord, type Json } from '../../../util/json/json';
import { parseJson } from '../../../util/json/parse-json';
import type { StreamEvent } from '../protocols/event-stream';
import { recordIn, recordsIn, stringIn, textIn, wordsIn } from '../protocols/loose';
import { SentWords, type Streamed } from './sent-words';

type Maybe = Json | undefined;

const OTHER_MODES =
  /^(messages\/)?metadata$|^(custom|debug|events|tasks|tools|checkpoints|lifecycle|interrupts|feedback|end)$/;

/** Reads LangGraph's streams. A tool's message makes no report, since its status is "success" unless someone sets it. */
export function readLangGraph(events: readonly StreamEvent[]): Streamed | undefined {
  const words = new SentWords();
  let earlier: Set<Maybe> | undefined;
  for (const event of events) {
    const [name, data] = modeOf(event);
    // A subgraph's path follows the mode.
    const [mode = ''] = name.split('|');
    if (mode === 'error') return { text: words.text, error: wordsIn(data) };
    if (OTHER_MODES.test(mode)) continue;
    const lists = listsIn(mode, data)?.map((list) => [list ?? []].flat().map(messageIn));
    if (!lists || lists.flat().some(({ role }) => role === '')) return undefined;
    // The first state is the one that the run began with, also where it resumes after an interrupt.
    earlier ??= new Set(mode === 'values' ? lists.flat().map(({ id, text }) => id ?? text) : []);
    for (const list of lists) {
      for (const { id, role, text } of list.slice(list.findLastIndex((each) => /^(human|user)/i.test(each.role)) + 1)) {
        if (!/^(ai|assistant)(message(chunk)?)?$/i.test(role) || earlier.has(id ?? text)) continue;
        if (mode === 'messages') words.append(id, text);
        else words.addWhole(id, text);
      }
    }
    for (const { value } of recordsIn(recordIn(data).__interrupt__)) words.addQuestion(value);
  }
  return words.text ? { text: words.text } : undefined;
}

/** The server names each event. Its client yields `{ event, data }`, and `graph.stream()` yields `[path?, mode?, data]`. */
function modeOf({ event, data: text }: StreamEvent): [mode: string, data: Maybe] {
  const value = parseJson(text);
  if (event) return [event, value];
  if (isRecord(value) && typeof value.event === 'string') return [value.event, value.data];
  const parts = isList(value) && !isRecord(value[0]) ? value : [value];
  const [mode, data] = [parts.at(-2), parts.at(-1)];
  if (typeof mode === 'string') return [mode, data];
  if (isList(data)) return [recordIn(data[1]).langgraph_node ? 'messages' : '', data];
  // With no mode to go by, only LangChain's own form of a message tells a graph's state from an app's events.
  if (isList(recordIn(data).messages)) return [text.includes('"langchain_core"') ? 'values' : '', data];
  return [Object.values(recordIn(data)).every((update) => typeof update === 'object') ? 'updates' : '', data];
}

/** The lists of messages in an event. `undefined` if the event lacks the form of its mode. */
function listsIn(mode: string, data: Maybe): Maybe[] | undefined {
  if (isList(data))
    return mode === 'messages' ? [[data[0] ?? null]] : mode.startsWith('messages/') ? [data] : undefined;
  if (!isRecord(data) || (mode !== 'values' && mode !== 'updates')) return undefined;
  return (mode === 'values' ? [data] : Object.values(data).flat()).map((state) => recordIn(state).messages);
}

/** A node may give a message as an object, as `[role, content]`, or as the user's bare text. */
function messageIn(value: Maybe): { id?: Json; role: string; text: string } {
  if (typeof value === 'string') return { role: 'user', text: value };
  if (isList(value)) return { role: stringIn(value[0]), text: textIn(value[1]) };
  const { kwargs, id: path } = recordIn(value);
  const { id, role, type, content } = recordIn(kwargs ?? value);
  return {
    id: id ?? undefined,
    role: stringIn(role ?? type ?? (isList(path) ? path.at(-1) : '')),
    text: textIn(content),
  };
}
