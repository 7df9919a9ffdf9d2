import { dirname } from 'node:path';
import { PLACEHOLDER_KEY } from '../../edge/model/chat-client';
import { settingsIfValid } from '../../run/settings';

const KEY_VARIABLES = [
  'OPENAI_API_KEY',
  'ANTHROPIC_API_KEY',
  'AZURE_OPENAI_API_KEY',
  'OPENROUTER_API_KEY',
  'GROQ_API_KEY',
  'AI_GATEWAY_API_KEY',
  'GOOGLE_API_KEY',
  'GOOGLE_GENERATIVE_AI_API_KEY',
  'ANTHROPIC_FOUNDRY_API_KEY',
  // Unlike AWS's other credentials, it reaches no client but Bedrock's.
  'AWS_BEARER_TOKEN_BEDROCK',
];

/** In a replay no key is needed, but a client that is made at module level throws without one. Returns what takes them away. */
export function setPlaceholderKeys(testPath: string, env: NodeJS.ProcessEnv): () => void {
  const isReplay = settingsIfValid(dirname(testPath))?.mode === 'replay';
  const absent = KEY_VARIABLES.filter((name) => isReplay && !env[name]);
  for (const name of absent) env[name] = PLACEHOLDER_KEY;
  return () => absent.forEach((name) => delete env[name]);
}
