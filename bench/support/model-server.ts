import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

export interface ChatRequest {
  messages: { role: string; content: string }[];
}

type Step = { say: string } | { calls: { name: string; args: object }[] };

/** Lets a request in, and gives what to call as it leaves. `undefined` makes it an HTTP 429. */
export type Admit = () => (() => void) | undefined;

/** A Chat Completions server on loopback, and the variables that lead a client to it. */
export async function startModel(answer: (request: ChatRequest) => Step, latencyMs = 0, admit: Admit = () => () => {}) {
  let requests = 0;
  const server = createServer(async (request, response) => {
    const leave = admit();
    if (!leave) return void response.writeHead(429).end(JSON.stringify({ error: { message: 'Rate limit reached' } }));
    const id = ++requests;
    const step = answer((await json(request)) as ChatRequest);
    const calls = ('calls' in step ? step.calls : []).map(({ name, args }, index) => ({
      id: `call_${id}_${index}`,
      type: 'function',
      function: { name, arguments: JSON.stringify(args) },
    }));
    const message = {
      role: 'assistant',
      ...('say' in step ? { content: step.say } : { content: null, tool_calls: calls }),
    };
    const choices = [{ index: 0, message, finish_reason: 'say' in step ? 'stop' : 'tool_calls' }];
    if (latencyMs > 0) await sleep(latencyMs);
    leave();
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ id: `chatcmpl-${id}`, object: 'chat.completion', model: 'loopback', choices }));
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const { port } = server.address() as AddressInfo;
  return {
    env: { OPENAI_BASE_URL: `http://127.0.0.1:${port}/v1`, OPENAI_API_KEY: 'key-for-loopback' },
    requests: () => requests,
    close: () => void server.close(),
  };
}
