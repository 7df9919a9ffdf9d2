import { anthropicMessages } from './anthropic-messages';
import { chatCompletions } from './chat-completions';
import type { Protocol } from './protocol';
import { responses } from './responses';

export const PROTOCOLS: readonly Protocol[] = [chatCompletions, responses, anthropicMessages];
