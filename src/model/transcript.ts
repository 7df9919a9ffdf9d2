import { isList, isRecord, type JsonObject } from '../json/json';
import { print } from '../json/print';
import { UsageError } from '../text/usage-error';
import { readChatMessage } from './protocols/chat-completions';
import { argumentsIn, isReasoning, recordsIn, stringIn, textIn } from './protocols/loose';
import type { RawCall } from './script';

type RecordedStep = { say?: string; calls?: RawCall[] };

const OTHER_ROLES = ['system', 'developer', 'user', 'human', 'tool', 'function'];
/** Parts of an answer that are neither its words nor a call for the agent to make. */
const SILENT_PART = /^(file|image|source|data-|step-start$|tool-(result|approval-request)$)|_tool_(use|result)$/;
/** Fields that other formats keep calls in. */
const CALLS_FIELD = /tool.?(calls?|invocations?|uses?)$|function.?calls?$/i;

/** Makes a script from recorded messages of OpenAI's chat, Anthropic or the Vercel AI SDK: a step for each answer. */
export function transcript(messages: readonly object[]): RecordedStep[] {
  if (!isList(messages)) throw refusal(`it got ${print(messages)}`);
  return messages.flatMap((given, index) => {
    if (!isRecord(given) || !('role' in given)) throw refusal(`message ${index} is ${print(given)}`);
    const message = given as JsonObject;
    if (OTHER_ROLES.includes(stringIn(message.role))) return [];
    if (message.role !== 'assistant') throw refusal(`message ${index} has the role ${print(message.role)}`);
    return stepsOf(message, (what) => refusal(`message ${index} has ${what}`));
  });
}

function refusal(found: string): UsageError {
  return new UsageError(
    `transcript() takes a list of OpenAI chat messages, each with a "role", or those of Anthropic or the Vercel AI SDK, but ${found}.`,
  );
}

function stepsOf(message: JsonObject, refuse: (what: string) => UsageError): RecordedStep[] {
  const { tool_calls: _calls, function_call: _call, content, parts, ...rest } = message;
  const unread = Object.entries(rest).find(
    ([field, value]) => CALLS_FIELD.test(field) && recordsIn([value].flat()).length,
  );
  if (unread) throw refuse(`calls in ${print(unread[0])}, which is not read`);
  if (isRecord(content)) throw refuse(`the content ${print(content)}`);

  // A message of the Vercel AI SDK's user interface holds all the answers of a turn.
  const answers: JsonObject[][] = [[]];
  for (const part of recordsIn(parts ?? content)) {
    if (part.type === 'step-start' && answers.at(-1)?.length) answers.push([]);
    else if (part.type !== 'step-start') answers.at(-1)?.push(part);
  }
  const chat = readChatMessage(message);
  return answers.map((answer) => {
    const text = parts ? textIn(answer) : chat.text;
    const calls = [...chat.calls, ...answer.flatMap((part) => callIn(part, refuse))].map(({ name, args }) => ({
      name,
      args,
    }));
    return { ...(text !== '' && { say: text }), ...(calls.length > 0 && { calls }) };
  });
}

function callIn(part: JsonObject, refuse: (what: string) => UsageError): RawCall[] {
  const type = stringIn(part.type);
  if (isReasoning(part) || SILENT_PART.test(type) || part.providerExecuted === true) return [];
  if (typeof (part.text ?? part.refusal) === 'string') return [];
  const isUiCall = type.startsWith('tool-') && type !== 'tool-call' && 'toolCallId' in part;
  const isCall = ['tool_use', 'tool-call', 'dynamic-tool'].includes(type);
  const name = isUiCall ? type.slice('tool-'.length) : isCall ? stringIn(part.name ?? part.toolName) : '';
  if (name === '') throw refuse(`a part that is not known: ${print(part)}`);
  return [{ name, args: argumentsIn(part.input ?? part.args ?? part.rawInput) }];
}
