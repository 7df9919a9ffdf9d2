import { anthropicMessages } from './anthropic-messages';
import { bedrockConverse } from './bedrock-converse';
import { chatCompletions } from './chat-completions';
import { CLOUD_PROTOCOLS } from './clouds';
import { embeddings } from './embeddings';
import { gemini } from './gemini';
import { geminiInteractions } from './gemini-interactions';
import { OLLAMA_PROTOCOLS } from './ollama';
import type { Protocol } from './protocol';
import { responses } from './responses';
import { services } from './services';
import { vercelGateway } from './vercel-gateway';

/** A request belongs to the first protocol that reads it. */
export const PROTOCOLS: readonly Protocol[] = [
  chatCompletions,
  responses,
  anthropicMessages,
  vercelGateway,
  gemini,
  geminiInteractions,
  bedrockConverse,
  embeddings,
  ...OLLAMA_PROTOCOLS,
  ...CLOUD_PROTOCOLS,
  services,
];
