import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import http2 from 'node:http2';
import { connect, type AddressInfo } from 'node:net';
import * as undici from 'undici';
import { defineWorld } from '../../src/index';
import { Provider } from './provider';
import { asForeign, loop, newClient, play, provider, recordingFile } from './stage';

const service = new Provider();
const keptAlive = new Agent({ keepAlive: true });
const pool = new undici.Agent();
beforeAll(() => service.start());
beforeEach(() => void ((service.handler = () => ({})), service.takeCount()));
afterAll(() => (keptAlive.destroy(), Promise.all([pool.destroy(), service.stop()])));

const POST = { method: 'POST', body: '{}' } as const;
const CLIENTS: Record<string, (url: string) => Promise<unknown>> = {
  fetch: async (url) => (await fetch(url, POST)).text(),
  undici: async (url) => (await undici.request(url, { ...POST, dispatcher: pool })).body.text(),
  'node:http': (url) =>
    new Promise((resolve, reject) => {
      request(url, { method: 'POST', agent: keptAlive }, (response) => response.resume().on('end', resolve))
        .on('error', reject)
        .end('{}');
    }),
};

/** This file's own server, by an address that is not known for loopback. */
const remote = (url: string) => url.replace('127.0.0.1', '[::ffff:127.0.0.1]');
const replay = (spec: object) => asForeign([service.url, provider.url], () => play(spec, 'replay'));
const record = (spec: object) => asForeign([service.url], () => play(spec, 'record'));
const also = (send: () => Promise<unknown>) => ({
  agent: (run: any) =>
    send()
      .catch(() => {})
      .then(() => loop()(run)),
});

describe.each(Object.entries(CLIENTS))('in a replay, by %s on a socket that is kept alive', (_, send) => {
  test.each([
    ['on loopback', () => `${service.url}/any/path`],
    ['elsewhere', () => remote(`${service.url}/any/path`)],
  ])('an unknown model API %s is not reached, and the run does not pass', async (_, url) => {
    const spec = { agent: () => send(url()).catch(() => 'Sorry.'), expect: { changes: {} } };
    await record(spec);
    expect(service.takeCount()).toBe(1);
    const { status, text } = await replay(spec);
    expect([status, text, service.takeCount()]).toEqual(['errored', expect.stringContaining('was not sent'), 0]);
  });

  test('a recorded agent may use a service on loopback if it did so then', async () => {
    const spec = also(() => send(service.url));
    await record(spec);
    expect([(await replay(spec)).text, service.takeCount()]).toEqual(['', 2]);
  });

  test('and not if it did not, unless the recording is too old to say', async () => {
    await record({});
    const spec = also(() => send(service.url));
    expect([(await replay(spec)).warnings, service.takeCount()]).toEqual([[expect.stringContaining('was refused')], 0]);
    writeFileSync(recordingFile(), readFileSync(recordingFile(), 'utf8').replace('"loopback": false,', ''));
    expect([(await replay(spec)).warnings, service.takeCount()]).toEqual([undefined, 1]);
  });

  test('a tool may use a service on loopback', async () => {
    const world = defineWorld({ state: {}, tools: (tool) => ({ ask: tool({ run: () => send(service.url) }) }) });
    const spec = { world, agent: (run: any) => run.world.tools.ask({}), expect: { calls: ['ask'] } };
    expect([(await replay(spec)).text, service.takeCount()]).toEqual(['', 1]);
  });
});

test("a client with undici's own fetch does not go live", async () => {
  await play({}, 'record');
  provider.takeCount();
  const agent = loop({ client: newClient({ fetch: undici.fetch as never, maxRetries: 0 }) });
  expect([(await replay({ agent })).status, provider.takeCount()]).toEqual(['errored', 0]);
});

test("an agent's raw connection to another machine is not made", async () => {
  await play({}, 'record');
  let ending: unknown;
  const { port } = new URL(service.url);
  const spec = also(() =>
    once(connect(Number(port), '::ffff:127.0.0.1'), 'connect').catch((error) => (ending = error)),
  );
  await replay(spec);
  expect(String(ending)).toContain('was not sent');
});

test('an agent that lets a refusal through has errored, and is told once', async () => {
  const { status, text } = await replay({ agent: () => CLIENTS.fetch!(service.url) });
  expect([status, text.match(/was not sent/g)]).toEqual(['errored', ['was not sent']]);
});

test('by HTTP/2, on a session that is open, only a tool or a recorded agent reaches a service', async () => {
  let count = 0;
  const server = http2.createServer((_, response) => void response.end(`${++count}`));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const session = http2.connect(url);
  await once(session, 'connect');
  const send = async () => once(session.request({ ':method': 'POST', ':path': '/ask' }).end().resume(), 'end');
  const run = (spec: object, mode: 'record' | 'replay') => asForeign([url], () => play(spec, mode));
  try {
    await run({}, 'record');
    expect([(await run(also(send), 'replay')).warnings, count]).toEqual([[expect.stringContaining('was refused')], 0]);
    await run(also(send), 'record');
    expect([(await run(also(send), 'replay')).warnings, count]).toEqual([undefined, 2]);
    const world = defineWorld({
      state: {},
      tools: (tool) => ({ ask: tool({ run: async () => void (await send()) }) }),
    });
    await run({ world, agent: (given: any) => given.world.tools.ask({}), expect: { calls: ['ask'] } }, 'replay');
    expect(count).toBe(3);
  } finally {
    session.destroy();
    server.close();
  }
});
