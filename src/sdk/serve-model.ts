import type { IncomingMessage } from 'node:http';
import { providerKey } from '../edge/model/chat-client';
import { readModelRequest } from '../edge/model/model-request';
import type { Traffic } from '../edge/model/traffic';
import { messageOf } from '../util/text/message-of';

/** By the start of the path that is served: where its requests go, and how they are signed. */
const PROVIDERS = {
  v1: {
    variable: 'OPENAI_BASE_URL',
    base: 'https://api.openai.com/v1',
    sign: (traffic: Traffic) => ({
      authorization: `Bearer ${providerKey('OPENAI_API_KEY', { speaker: 'agent', traffic })}`,
    }),
  },
  anthropic: {
    variable: 'ANTHROPIC_BASE_URL',
    base: 'https://api.anthropic.com',
    sign: (traffic: Traffic): Record<string, string> =>
      process.env.ANTHROPIC_AUTH_TOKEN?.trim()
        ? { authorization: `Bearer ${process.env.ANTHROPIC_AUTH_TOKEN.trim()}` }
        : { 'x-api-key': providerKey('ANTHROPIC_API_KEY', { speaker: 'agent', traffic }) },
  },
};
const PASSED_ON = ['anthropic-version', 'anthropic-beta', 'user-agent'];
/** Anything else would pass the script or the recording by, or reach another path with the real key. */
const SERVED =
  /^(chat\/completions|embeddings|moderations|(responses|conversations)(\/\w+)*|v1\/messages(\/count_tokens)?)$/;

export function problem(status: number, message: string): Response {
  return Response.json({ error: { message: `agent-scenarios: ${message}` } }, { status });
}

/** Has the run's script, recording or provider answer another process. `undefined` for what is no model request. */
export async function askModel(
  traffic: Traffic,
  [service = '', ...path]: readonly string[],
  { method, headers: given, url: target = '' }: IncomingMessage,
  { body, signal }: { body: string; signal: AbortSignal },
): Promise<Response | undefined> {
  if (!Object.hasOwn(PROVIDERS, service) || !SERVED.test(path.join('/'))) return undefined;
  const { variable, base, sign } = PROVIDERS[service as keyof typeof PROVIDERS];
  const query = /\?.*/.exec(target)?.[0] ?? '';
  const url = `${(process.env[variable]?.trim() || base).replace(/\/$/, '')}/${path.join('/')}${query}`;
  const headers = new Headers({ 'content-type': 'application/json' });
  for (const name of PASSED_ON) if (given[name]) headers.set(name, String(given[name]));
  const init = { method, headers, signal, ...(method === 'POST' && { body }) };
  if (!(await readModelRequest([url, init]))) return undefined;
  try {
    for (const [name, value] of Object.entries<string>(sign(traffic))) headers.set(name, value);
  } catch (error) {
    return problem(401, messageOf(error));
  }
  return traffic.fetchFor('agent')(url, init);
}
