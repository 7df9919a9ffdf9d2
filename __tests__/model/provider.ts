import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';

export interface ChatRequest {
  model: string;
  messages: { role: string; content: string }[];
}

/** What it returns is sent as JSON. If it returns nothing, the response is its own business. */
export type Handler = (request: ChatRequest, response: ServerResponse, incoming: IncomingMessage) => object | void;

let callsMade = 0;

export const says = (content: string) => completion({ content });
export const asksFor = (name: string, args = '{}', id = `call_${++callsMade}`) =>
  completion({ content: null, tool_calls: [{ id, type: 'function', function: { name, arguments: args } }] });

function completion(message: object) {
  const choice = { index: 0, message: { role: 'assistant', ...message }, finish_reason: 'stop' };
  return { choices: [choice], usage: { prompt_tokens: 7, completion_tokens: 3 } };
}

/** A model that makes one call, and then says that it is done. */
export const calling =
  (name: string, args?: string): Handler =>
  ({ messages }) =>
    messages.at(-1)?.role === 'tool' ? says('Done.') : asksFor(name, args);

export const failing =
  (
    status: number,
    message: string,
    code?: string,
    headers: Record<string, string> = { 'retry-after-ms': '1' },
  ): Handler =>
  (_, response) =>
    void response.writeHead(status, headers).end(JSON.stringify({ error: { message, code } }));

/** A model's server on loopback. */
export class Provider {
  handler: Handler = calling('add');
  url = '';
  private requests = 0;
  private readonly server = createServer(async (incoming, response) => {
    const body = Buffer.concat(await incoming.toArray()).toString();
    this.requests++;
    const answer = this.handler(JSON.parse(body || '{}'), response, incoming);
    if (answer) response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(answer));
  });

  async start(): Promise<void> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    this.url = `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/v1`;
  }

  stop(): void {
    this.server.close().closeAllConnections();
  }

  /** How many requests have come since this was last asked. */
  takeCount(): number {
    const { requests } = this;
    this.requests = 0;
    return requests;
  }
}
