import type { Json, JsonObject } from '../../../util/json/json';
import { print } from '../../../util/json/print';
import { parseJson } from '../../../util/json/parse-json';
import type { SdkReport } from '../../../core/calls/sdk-report';
import { PROTOCOLS } from '../protocols';
import type { StreamEvent } from '../protocols/event-stream';
import { asEventStream } from '../protocols/frames';
import { recordIn, stringIn, wordsIn } from '../protocols/loose';
import { CUT_STREAM } from '../protocols/protocol';
import { readAgUi } from './read-ag-ui';
import { readLangGraph } from './read-langgraph';
import type { Streamed } from './sent-words';

const UI_PART =
  /^((start|finish)(-step)?|reset-step|abort|error|file|custom|raw|message-metadata|steering-message|source(-\w+)?|(text|reasoning|tool|data)-.+)$/;

/** Reads the events of the Vercel AI SDK, AG-UI, LangGraph or a model's API. `undefined` for any others. */
export function readEvents(all: readonly StreamEvent[]): Streamed | undefined {
  const sent = all.filter(({ data }) => data.trim() !== '[DONE]');
  const events = sent.map(({ data }) => recordIn(parseJson(data)));
  return readUiParts(events) ?? readAgUi(events) ?? readLangGraph(sent) ?? readModelEvents(events);
}

function readUiParts(parts: readonly JsonObject[]): Streamed | undefined {
  if (!parts.every(({ type }) => UI_PART.test(stringIn(type)))) return undefined;
  const texts: string[] = [];
  const open = new Map<Json | undefined, number>();
  for (const part of parts) {
    const { type, id } = part;
    // Each step may use the same id again.
    if (type === 'text-end') open.delete(id);
    if (type !== 'text-delta') continue;
    const piece = part.delta ?? part.text ?? part.textDelta;
    if (typeof piece !== 'string') return undefined;
    const at = open.get(id) ?? texts.push('') - 1;
    open.set(id, at);
    texts[at] += piece;
  }
  // An app may have named its own events so, and put its words in one of them.
  if (texts.length === 0 && !parts.some(({ type }) => /^(start(-step)?|error)$/.test(stringIn(type)))) return undefined;
  const failure = parts.find(({ type }) => type === 'error');
  const count = (kind: string) => parts.filter(({ type }) => type === kind).length;
  const isCut =
    count('abort') > 0 || count('text-start') > count('text-end') || count('start-step') > count('finish-step');
  const error = failure ? wordsIn(failure.errorText ?? failure) : isCut ? CUT_STREAM : undefined;
  return { text: texts.join('\n'), reports: reportsIn(parts), error };
}

/** A stream names a call's tool and arguments once, and then refers to the call by its id. */
function reportsIn(parts: readonly JsonObject[]): SdkReport[] {
  const asked = new Map<string, { name: string; args?: Json }>();
  const invalid = new Set<string>();
  return parts.flatMap((part): SdkReport | [] => {
    const { type, toolName, input, errorText } = part;
    const callId = stringIn(part.toolCallId);
    if (typeof toolName === 'string') {
      asked.set(callId, { name: toolName, args: input });
      invalid.delete(callId);
    }
    const call = { name: '', ...asked.get(callId), callId };
    if (type === 'tool-output-available' && !part.preliminary)
      return { ...call, kind: 'returned', result: part.output };
    if (type === 'tool-approval-request' || type === 'tool-output-denied')
      return { ...call, kind: 'held', ...(type === 'tool-output-denied' && { denied: true }) };
    // The SDK follows an error of the input with an error of the output, though the tool has not run.
    if (type === 'tool-output-error' && !invalid.has(callId))
      return { ...call, kind: 'threw', error: stringIn(errorText) };
    if (type !== 'tool-input-error') return [];
    invalid.add(callId);
    return { ...call, kind: 'invalid', error: stringIn(errorText) };
  });
}

/** An app may pass on several answers, one after another. */
function readModelEvents(events: readonly JsonObject[]): Streamed | undefined {
  const answers: JsonObject[][] = [];
  for (const event of events) {
    const type = stringIn(event.type ?? event.event_type);
    const begins = ['message_start', 'response.created', 'interaction.created'].includes(type) || event.messageStart;
    if (begins || answers.length === 0) answers.push([]);
    answers.at(-1)?.push(event);
  }
  for (const protocol of PROTOCOLS.filter(({ isAside }) => !isAside)) {
    const read = answers.map((some) => protocol.decode(asEventStream(some)));
    const texts = read.map(({ text }) => text).filter(Boolean);
    // With no word of the answer in it, nothing shows that this is the API which it speaks.
    if (texts.length > 0 && read.every(({ error }) => error === undefined)) return { text: texts.join('\n') };
  }
  return undefined;
}

/** Reads the data stream of the Vercel AI SDK up to version 4. */
export function readDataLines(text: string): Streamed {
  const parts = text.split('\n').map((line) => [line[0], parseJson(line.slice(2))] as const);
  const coded = (code: string) => parts.flatMap(([each, value]) => (each === code ? [value] : []));
  const [failure] = coded('3');
  // The code 9 is a call, and the code a is its result.
  const toolParts = parts.flatMap(([code, value]): JsonObject[] => {
    const { toolCallId = '', toolName = '', args = null, result = null } = recordIn(value);
    if (code === '9') return [{ toolCallId, toolName, input: args }];
    return code === 'a' ? [{ type: 'tool-output-available', toolCallId, output: result }] : [];
  });
  return {
    text: coded('0').map(stringIn).join(''),
    reports: reportsIn(toolParts),
    ...(failure !== undefined && { error: stringIn(failure) || print(failure) }),
  };
}
