import type { Json, JsonObject } from '../../../util/json/json';
import { recordIn, recordsIn, stringIn, textIn } from '../protocols/loose';
import { CUT_STREAM } from '../protocols/protocol';
import { SentWords, type Streamed } from './sent-words';

const PLAIN = /^(RUN|STEP|TEXT_MESSAGE|TOOL_CALL|MESSAGES|REASONING|THINKING|SUBAGENT)_[A-Z_]+$/;
/** An app may have put its words in any of these. */
const APP_DATA = /^((STATE|ACTIVITY)_(SNAPSHOT|DELTA)|CUSTOM|RAW)$/;

/** Reads AG-UI's events. TOOL_CALL_RESULT makes no report, since a call that failed or never ran has one too. */
export function readAgUi(events: readonly JsonObject[]): Streamed | undefined {
  const types = events.map(({ type }) => stringIn(type));
  if (types.length === 0 || !types.every((type) => PLAIN.test(type) || APP_DATA.test(type))) return undefined;
  const words = new SentWords();
  const roles = new Map<Json | undefined, Json>();
  const given = new Set(recordsIn(recordIn(events[0]?.input).messages).map(({ id }) => id));
  let open: Json | undefined;
  for (const { type, messageId, role, delta, messages, name, value } of events) {
    if (stringIn(type).startsWith('TEXT_MESSAGE_')) {
      open = messageId ?? open;
      if (role) roles.set(open, role);
      if (typeof delta !== 'string' && type === 'TEXT_MESSAGE_CONTENT') return undefined;
      if ((roles.get(open) ?? 'assistant') === 'assistant') words.append(open, stringIn(delta));
    }
    const snapshot = type === 'MESSAGES_SNAPSHOT' ? recordsIn(messages) : [];
    for (const each of snapshot.slice(snapshot.findLastIndex((message) => message.role === 'user') + 1))
      if (each.role === 'assistant' && !given.has(each.id)) words.addWhole(each.id, textIn(each.content));
    // LangGraph's adapter tells of an interrupt in an event of its own.
    if (type === 'CUSTOM' && name === 'on_interrupt') words.addQuestion(value);
  }
  const failure = events.find(({ type }) => type === 'RUN_ERROR');
  if (failure) return { text: words.text, error: stringIn(failure.message) || JSON.stringify(failure) };
  const end = events[types.findLastIndex((type) => PLAIN.test(type))];
  const outcome = recordIn(end?.outcome);
  if (end?.type !== 'RUN_FINISHED' || outcome.type === 'cancelled') return { text: words.text, error: CUT_STREAM };
  for (const { message } of recordsIn(outcome.interrupts)) words.addQuestion(message);
  const hasOnlyCalls = types.some((type) => type.startsWith('TOOL_')) && types.every((type) => PLAIN.test(type));
  return words.text || (hasOnlyCalls && !end.result) ? { text: words.text } : undefined;
}
