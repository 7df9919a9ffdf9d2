import { isList, isRecord, type JsonObject } from '../../util/json/json';
import { print } from '../../util/json/print';
import { UsageError } from '../../util/text/usage-error';
import { readMessage, type Message } from './messages/read-messages';
import { readPart, type Part, type SeenCall } from './messages/read-part';
import { readChatMessage } from './protocols/chat-completions';
import { argumentsIn, recordsIn, stringIn, textIn } from './protocols/loose';
import type { RawCall } from './script';

type RecordedStep = { say?: string; calls?: RawCall[] };

const OTHER_ROLES = ['system', 'developer', 'user', 'human', 'tool', 'function'];
const CHAT_FIELDS = ['tool_calls', 'function_call'];

/**
 * Makes a script from recorded messages of OpenAI's chat, Anthropic or the Vercel AI SDK: a step for each answer.
 *
 * @example
 * const script = transcript([
 *   { role: 'user', content: 'Refund order 1.' },
 *   { role: 'assistant', content: [{ type: 'tool_use', id: 'a', name: 'refund', input: { id: 1 } }] },
 *   { role: 'assistant', content: 'Done.' },
 * ]);
 * // [{ calls: [{ name: 'refund', args: '{"id":1}' }] }, { say: 'Done.' }]
 */
export function transcript(messages: readonly object[]): RecordedStep[] {
  if (!isList(messages)) throw refusal(`it got ${print(messages)}`);
  return messages.flatMap((given, index) => {
    if (!isRecord(given) || !('role' in given)) throw refusal(`message ${index} is ${print(given)}`);
    const message = given as JsonObject;
    if (OTHER_ROLES.includes(stringIn(message.role))) return [];
    if (message.role !== 'assistant') throw refusal(`message ${index} has the role ${print(message.role)}`);
    return stepsOf(readMessage(message, 'assistant'), (what) => refusal(`message ${index} has ${what}`));
  });
}

function refusal(found: string): UsageError {
  return new UsageError(
    `transcript() takes a list of OpenAI chat messages, each with a "role", or those of Anthropic or the Vercel AI SDK, but ${found}.`,
  );
}

/** A draft notes what it cannot read. A script is run as it is, so here that is refused. */
function stepsOf({ given, listed }: Message, refuse: (what: string) => UsageError): RecordedStep[] {
  const unread = listed.find(({ field }) => !CHAT_FIELDS.includes(field) && typeof given[field] === 'object');
  if (unread) throw refuse(`calls in ${print(unread.field)}, which is not read`);
  if (isRecord(given.content)) throw refuse(`the content ${print(given.content)}`);

  // A message of the Vercel AI SDK's user interface holds all the answers of a turn.
  const answers: Part[][] = [[]];
  for (const part of recordsIn(given.parts ?? given.content).map(readPart)) {
    if (part.kind !== 'step') answers.at(-1)?.push(part);
    else if (answers.at(-1)?.length) answers.push([]);
  }
  const chat = readChatMessage(given);
  return answers.map((answer) => {
    const text = given.parts ? textIn(answer.map((part) => part.given)) : chat.text;
    const calls = [...chat.calls, ...answer.flatMap((part) => callIn(part, refuse))].map(({ name, args }) => ({
      name,
      args: argumentsIn(args),
    }));
    return { ...(text !== '' && { say: text }), ...(calls.length > 0 && { calls }) };
  });
}

function callIn(part: Part, refuse: (what: string) => UsageError): SeenCall[] {
  if (part.given.providerExecuted === true) return [];
  if (part.dialect !== 'common' || (part.kind === 'call' && part.call.name === ''))
    throw refuse(`a part that is not known: ${print(part.given)}`);
  return part.kind === 'call' ? [part.call] : [];
}
