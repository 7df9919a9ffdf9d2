import { isList, type JsonObject } from '../../../util/json/json';
import { INVOKE_PATH, withModelIn } from './address';
import { anthropicMessages } from './anthropic-messages';
import { bedrockConverse } from './bedrock-converse';
import { bedrockText } from './bedrock-text';
import { chatCompletions } from './chat-completions';
import { eventsIn, writeEvents } from './frames';
import { recordsIn } from './loose';
import type { Protocol } from './protocol';

// Bedrock's InvokeModel and Vertex's rawPredict carry each maker's own bodies, with the model in the address.

type Fits = (body: JsonObject) => boolean;

const PREDICT_PATH = /\/models\/(?!count-tokens)([^/]+):(?:rawPredict|(streamRawPredict))$/;

function carried(name: string, path: RegExp, bodies: Protocol, fits: Fits): Protocol {
  return { ...bodies, name, path, readRequest: (body, url) => (fits(body) ? withModelIn(path, body, url) : undefined) };
}

function onBedrock(family: string, bodies: Protocol, fits: Fits): Protocol {
  return {
    ...carried(`bedrock-invoke-${family}`, INVOKE_PATH, bodies, fits),
    framing: 'aws',
    encode(answer, request, id) {
      const bytes = bodies.encode(answer, request, id);
      const chunks = eventsIn(bytes)?.flatMap(({ data }) => (data === '[DONE]' ? [] : { event: 'chunk', data }));
      return chunks ? writeEvents(chunks, 'aws') : bytes;
    },
  };
}

const isAnthropic: Fits = (body) => 'anthropic_version' in body && isList(body.messages);
/** Nova's parts, like those of Converse, have no type. */
const isNova: Fits = ({ messages }) =>
  recordsIn(messages).some(({ content }) => recordsIn(content).some(({ type }) => type === undefined));
const isChat: Fits = ({ messages }) => isList(messages);
const isText: Fits = ({ prompt, inputText, message }) => typeof (prompt ?? inputText ?? message) === 'string';

/** The first protocol that fits a body is taken. */
export const CLOUD_PROTOCOLS: readonly Protocol[] = [
  onBedrock('anthropic', anthropicMessages, isAnthropic),
  onBedrock('nova', bedrockConverse, isNova),
  onBedrock('chat', chatCompletions, isChat),
  onBedrock('text', bedrockText, isText),
  carried('vertex-anthropic', PREDICT_PATH, anthropicMessages, isAnthropic),
  carried('vertex-chat', PREDICT_PATH, chatCompletions, isChat),
];
