import type { OpenAI } from 'openai';
import type { OptionKind } from '../../util/json/check-options';
import { print } from '../../util/json/print';
import { messageOf } from '../../util/text/message-of';
import type { Speaker } from './exchange';
import type { Traffic } from './traffic';

/** By its shape, so that a client from another version of the SDK fits. */
export interface ChatClient {
  chat: { completions: { create(body: never, options: never): PromiseLike<unknown> } };
}

export const CHAT_CLIENT: OptionKind = [
  'an OpenAI client',
  (value) => typeof (value as Partial<ChatClient> | null)?.chat?.completions?.create === 'function',
];

/** Stands for each provider's key in a replay. */
export const PLACEHOLDER_KEY = 'placeholder-for-replay';

interface Asker {
  speaker: Speaker;
  client: ChatClient | undefined;
  /** Absent outside a scenario. */
  traffic: Traffic | undefined;
  signal: AbortSignal | undefined;
}

/** A function that asks for one chat completion. Its failure errors the run, whoever catches it. */
export function chatWith(asker: Asker): (request: object) => Promise<OpenAI.ChatCompletion.Choice> {
  const { speaker, traffic, signal } = asker;
  const client = (asker.client as OpenAI | undefined) ?? defaultClient(asker);
  return async (request) => {
    // A signal of its own, because the SDK leaves a listener on it. Node would never free one from `AbortSignal.any()`.
    const own = new AbortController();
    const abort = () => own.abort(signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
    try {
      const body = request as OpenAI.ChatCompletionCreateParamsNonStreaming;
      const send = () => client.chat.completions.create(body, { signal: own.signal });
      const completion = await (traffic ? traffic.within(speaker, send) : send());
      const choice = (completion as Partial<OpenAI.ChatCompletion> | null)?.choices?.[0];
      if (!choice?.message) throw new Error(`The response holds no answer: ${print(completion, 200)}`);
      return choice;
    } catch (error) {
      if (!signal?.aborted) traffic?.noteFailure(`The ${speaker}'s model request failed. ${messageOf(error)}`, speaker);
      throw error;
    } finally {
      signal?.removeEventListener('abort', abort);
    }
  };
}

/** The key in the environment, or a placeholder where no request reaches a provider. */
export function providerKey(variable: string, { speaker, traffic }: Pick<Asker, 'speaker' | 'traffic'>): string {
  const apiKey = traffic?.isOffline(speaker) ? 'no-key' : process.env[variable]?.trim();
  if (!apiKey) {
    const whom = speaker === 'agent' ? 'the scenario' : `the ${speaker}`;
    const message = `${variable} is not set: set it to reach a live model, or give ${whom} a "script".`;
    traffic?.noteFailure(message, speaker);
    throw new Error(message);
  }
  return apiKey;
}

function defaultClient({ speaker, traffic }: Asker): OpenAI {
  const apiKey = providerKey('OPENAI_API_KEY', { speaker, traffic });
  // Loaded on first use, since it is slow to load and many suites bring their own agent.
  const sdk = require('openai') as typeof import('openai');
  return new sdk.OpenAI({ apiKey, fetch: traffic?.fetchFor(speaker) });
}
