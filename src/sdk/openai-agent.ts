import { distance } from 'fastest-levenshtein';
import type { OpenAI } from 'openai';
import { checkOptions, kinds, wholeNumber, type OptionKind } from '../util/json/check-options';
import { isRecord, type JsonObject } from '../util/json/json';
import { print } from '../util/json/print';
import { CHAT_CLIENT, chatWith, type ChatClient } from '../edge/model/chat-client';
import { readChatMessage } from '../edge/model/protocols/chat-completions';
import { truncatedBy } from '../edge/model/protocols/loose';
import { contextOf } from '../run/run-context';
import type { Run } from '../run/spec';
import { count } from '../util/text/count';
import { withoutReasoning } from '../util/text/reasoning';
import { requireTool } from '../core/tools/compile-tools';
import { requireEngine } from '../core/world/expose';
import { chatTools } from './openai';
import { resultText } from './result-text';

type ChatMessage = OpenAI.ChatCompletionMessageParam;
type RequestFields = Omit<OpenAI.ChatCompletionCreateParamsNonStreaming, 'model' | 'messages' | 'tools' | 'stream'>;

/**
 * The options of `openaiAgent`. Any other field, such as `temperature`, is sent with each request.
 *
 * @example
 * const options: OpenaiAgentOptions = { model: 'gpt-4o', maxSteps: 10, temperature: 0 };
 */
export interface OpenaiAgentOptions extends RequestFields {
  model: string;
  /** The system prompt. */
  instructions?: string;
  /** Default: a client for `OPENAI_BASE_URL` and `OPENAI_API_KEY`. */
  client?: ChatClient;
  /** The most answers that one run may ask of the model. Default 30. */
  maxSteps?: number;
  /** Tools whose success ends the agent's turn, such as a handover to a person. */
  stopAfter?: readonly string[];
}

type AgentRun = Pick<Run, 'request' | 'world'> & Partial<Pick<Run, 'signal'>>;

const OPTIONS: Record<string, OptionKind> = {
  model: kinds.text,
  instructions: kinds.text,
  client: CHAT_CLIENT,
  maxSteps: wholeNumber(1),
  stopAfter: kinds.list,
};

/** By `finish_reason`. Calls in an answer that stopped short may be incomplete, even where they parse. */
const WITHHELD: Partial<Record<OpenAI.ChatCompletion.Choice['finish_reason'], string>> = {
  length: 'The answer was cut off at the token limit, so this call did not run.',
  content_filter: "The provider's content filter stopped the answer, so this call did not run.",
};

/**
 * A built-in agent: the tool loop on the `openai` SDK, with the world's tools. Its reply is the final text.
 *
 * @example
 * scenario('an order is cancelled', {
 *   world: shop,
 *   agent: openaiAgent({ model: 'gpt-4o', instructions: 'You help customers with their orders.' }),
 *   request: 'Cancel order 1.',
 *   expect: { changes: { orders: { updated: { 1: { status: 'cancelled' } } } } },
 * });
 */
export function openaiAgent(options: OpenaiAgentOptions): (run: AgentRun) => Promise<string> {
  checkOptions('openaiAgent', isRecord(options) ? withoutRequestFields(options) : options, OPTIONS, ['model']);
  const { instructions, client, maxSteps = 30, stopAfter = [], ...fields } = options;
  // By world, so that each turn of a conversation goes on from the last, tool results included.
  const histories = new WeakMap<object, ChatMessage[]>();

  return async (run) => {
    const engine = requireEngine('openaiAgent', run.world);
    for (const name of stopAfter) requireTool('openaiAgent, stopAfter', name, engine.blueprint.tools);
    const tools = chatTools(run.world);
    const ask = chatWith({ speaker: 'agent', client, traffic: contextOf(run.world)?.traffic, signal: run.signal });
    const messages = histories.get(run.world) ?? (instructions ? [{ role: 'system', content: instructions }] : []);
    histories.set(run.world, messages);
    messages.push({ role: 'user', content: run.request });

    while (messages.filter(({ role }) => role === 'assistant').length < maxSteps) {
      const { message, finish_reason: reason } = await ask({ ...fields, messages, ...(tools.length > 0 && { tools }) });
      const finish = truncatedBy(reason).truncated ? 'length' : reason;
      messages.push(message);
      const { text: written, calls } = readChatMessage(message as object as JsonObject);
      const text = withoutReasoning(written);
      if (calls.length === 0) return finalText(text, message.refusal, finish, run);

      const error = WITHHELD[finish];
      const answers = await Promise.all(
        calls.map(async ({ id: callId, name, args }) => {
          if (error === undefined) {
            const { record } = await engine.submit(name, args, { callId });
            return { content: resultText(record), endsTurn: record.status === 'ok' && stopAfter.includes(name) };
          }
          engine.report({ kind: 'invalid', name, args, callId, error });
          return { content: `Error: ${error}`, endsTurn: false };
        }),
      );
      for (const [index, { content }] of answers.entries())
        messages.push({ role: 'tool', tool_call_id: message.tool_calls?.[index]?.id ?? '', content });
      if (answers.some(({ endsTurn }) => endsTurn)) return text;
    }
    throw new Error(`The model had not finished after ${count(maxSteps, 'step')}. If it needs more, raise "maxSteps".`);
  };
}

/** A field that is nearly one of our own options is a typo, and a script would never object to it. */
function withoutRequestFields(options: Record<string, unknown>): object {
  const isOurs = (name: string) => Object.keys(OPTIONS).some((option) => distance(name, option) <= 2);
  const isSetByTheLoop = (name: string) => ['messages', 'tools', 'stream', 'system'].includes(name);
  return Object.fromEntries(Object.entries(options).filter(([name]) => isOurs(name) || isSetByTheLoop(name)));
}

function finalText(text: string, refusal: string | null | undefined, finish: string, { world }: AgentRun): string {
  if (finish === 'length') throw new Error(`The reply was cut off at the token limit, after ${print(text)}.`);
  if (finish === 'content_filter') throw new Error("The provider's content filter stopped the reply.");
  if (refusal) contextOf(world)?.scope.emit({ kind: 'note', text: `The model refused: ${print(refusal, 200)}` });
  return text || (refusal ?? '');
}
