import { once } from 'node:events';
import { createServer } from 'node:http';
import { createServer as createHttp2Server, type ServerHttp2Session } from 'node:http2';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { replyTo, type Reply } from './wire';

/** Every provider at once, on loopback, over HTTP/1 and over the HTTP/2 that the AWS SDK speaks. */
export const cloud = { url: '', http2Url: '', paths: [] as string[], instead: undefined as Reply | undefined };

async function answer(request: any, response: any) {
  const body = await text(request);
  cloud.paths.push(request.url);
  const { type, chunks } = cloud.instead ?? replyTo(request.url, request.headers, body);
  response.writeHead(200, { 'content-type': type });
  // Cut in the middle of each event, as a network may.
  for (const chunk of chunks.map((each) => Buffer.from(each as string))) {
    for (const part of [chunk.subarray(0, 9), chunk.subarray(9)]) {
      response.write(part);
      await new Promise(setImmediate);
    }
  }
  response.end();
}

const [http1, http2] = [createServer(answer), createHttp2Server(answer)];
const sessions: ServerHttp2Session[] = [];
http2.on('session', (session) => sessions.push(session));

beforeAll(async () => {
  for (const [name, server] of [['url', http1] as const, ['http2Url', http2] as const]) {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    cloud[name] = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  }
});
beforeEach(() => void Object.assign(cloud, { paths: [], instead: undefined }));
afterAll(() => {
  http1.close().closeAllConnections();
  http2.close();
  for (const session of sessions) session.destroy();
});
