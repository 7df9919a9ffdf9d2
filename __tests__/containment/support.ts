import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { ownServers } from '../../src/edge/servers';
import { defineWorld } from '../../src/index';
import { play } from '../model/stage';

/** Plays a run whose one fake does this, and swallows any error. */
export async function acting(act: (run: any) => unknown, options: object = {}, spec: object = {}, mode?: any) {
  let given: unknown;
  const run = () => (async () => act(given))().then((result) => result ?? null, String);
  const world = defineWorld({ state: {}, tools: (tool) => ({ act: tool({ run }) }), ...options });
  const agent = (each: any) => (given = each).world.tools.act();
  const played = await play({ world, agent, expect: { changes: 'any', calls: ['act'] }, ...spec }, mode);
  return { ...played, result: played.runs[0]?.calls[0]?.result };
}

/** Stands for a real service: the test made it, and the gate does not take it for the test's. */
export function realService() {
  const service = { host: '', url: '', port: 0, got: [] as string[], answer: '{}' };
  const server = createServer(({ method, url }, response) => {
    service.got.push(`${method} ${url}`);
    response.end(service.answer);
  });
  beforeAll(async () => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    service.port = (server.address() as AddressInfo).port;
    service.url = `http://${(service.host = `127.0.0.1:${service.port}`)}`;
    for (const own of ownServers()) if (own.address.endsWith(service.host)) ownServers().delete(own);
  });
  beforeEach(() => void Object.assign(service, { got: [], answer: '{}' }));
  afterAll(() => void server.close().closeAllConnections());
  return service;
}
