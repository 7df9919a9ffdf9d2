import './fixtures/loopback-only';
import { defineWorld, type World } from 'agent-scenarios';

// Every request is answered by a script or by `fakeProvider`, so nothing need listen here.
export const CLIENT = { apiKey: 'none', baseURL: 'http://127.0.0.1:9/v1', maxRetries: 0 };

/** A world whose one tool, `act`, returns its arguments as they were validated. */
export function echoing(parameters?: object) {
  return defineWorld({ state: {}, tools: (tool) => ({ act: tool({ parameters, run: (args) => args }) }) });
}

export const logOf = (world: World) => world.calls.map(({ status, args }) => [status, args]);

/** A `fetch` that gives these Chat Completions messages in turn, and keeps what it was sent. No run sees its traffic. */
export function fakeProvider(...messages: object[]) {
  const requests: any[] = [];
  async function fetch(_: unknown, init?: RequestInit) {
    const message = { role: 'assistant', content: null, ...messages[requests.length] };
    requests.push(JSON.parse(init?.body as string));
    return Response.json({ id: `c${requests.length}`, choices: [{ index: 0, message, finish_reason: 'stop' }] });
  }
  return { fetch, requests };
}

export function asking(...calls: unknown[]): object {
  const asked = (args: unknown) => ({ name: 'act', arguments: JSON.stringify(args) });
  return { tool_calls: calls.map((args, at) => ({ id: `call_${at}`, type: 'function', function: asked(args) })) };
}
