import { request } from 'node:http';
import * as undici from 'undici';
import { refuseUnread } from '../../src/edge/model/unread-requests';
import { defineWorld } from '../../src/index';
import { asForeign, loop, newClient, play, provider } from './stage';

const CLIENTS = {
  fetch: (url: string) => fetch(url, { method: 'POST', body: '{}' }).then((response) => response.text()),
  'node:http': (url: string) =>
    new Promise((resolve, reject) => {
      request(url, { method: 'POST', agent: false }, (response) => response.resume().on('end', resolve))
        .on('error', reject)
        .end('{}');
    }),
};
const world = () =>
  defineWorld({
    state: { count: 0 },
    tools: (tool) => ({ add: tool({ run: (_, { state }) => ++state.count }) }),
    allowHosts: [new URL(provider.url).host],
  });

test.each([
  ['node:http', '/chat/completions'],
  ['fetch', '/audio/speech'],
] as const)(
  'a model request that cannot be replayed is not sent, even to an allowed host: %s to %s',
  async (client, path) => {
    await play({}, 'record');
    provider.takeCount();
    provider.handler = () => ({});
    const agent = (run: any) =>
      CLIENTS[client](provider.url + path)
        .catch(String)
        .then(() => loop()(run));
    const { text } = await asForeign([provider.url], () => play({ world: world(), agent }, 'replay'));
    expect([text, provider.takeCount()]).toEqual([
      expect.stringMatching(/errored[^]*cannot be replayed, and was not sent/),
      0,
    ]);
    // The app under test may itself be served at such a path.
    expect([(await play({ agent }, 'replay')).text, provider.takeCount()]).toEqual(['', 1]);
  },
);

test("a client with undici's own fetch does not go live, whether or not its host is allowed", async () => {
  await play({}, 'record');
  provider.takeCount();
  const agent = loop({ client: newClient({ fetch: undici.fetch as never, maxRetries: 0 }) });
  const replay = async (spec: object) =>
    (await asForeign([provider.url], () => play({ agent, ...spec }, 'replay'))).status;
  expect([await replay({}), await replay({ world: world() }), provider.takeCount()]).toEqual([
    expect.stringMatching(/failed|errored/),
    'errored',
    0,
  ]);
});

const UNREAD = [
  '/v1/completions',
  '/v1beta/rerank',
  '/v2/audio/speech',
  '/v1/images/edits',
  '/models/one:predict',
  '/models/one:predictLongRunning',
  '/ai/image-model',
  '/model/one/invoke',
  '/model/one/invoke-with-response-stream',
];
const READ = [
  '/chat/completions',
  '/v1/responses',
  '/one:generateContent',
  '/one:streamGenerateContent',
  '/one:embedContent',
  '/one:batchEmbedContents',
  '/v1beta/interactions',
  '/v1beta1/projects/p/locations/l/interactions',
  '/converse',
  '/converse-stream',
];
const AT_SOCKET = { method: 'POST', head: 'POST / HTTP/1.1\r\nHost: a' };

/** Nothing is sent here. */
function isStopped(path: string, more: object, offline = true): boolean {
  const noteUnserved = jest.fn();
  try {
    refuseUnread({ kind: 'network', url: `http://127.0.0.1:1${path}`, ...more }, { offline, noteUnserved } as never);
    return false;
  } catch {
    return noteUnserved.mock.calls.length === 1;
  }
}

test.each([...UNREAD, ...READ])("a model's API at %s is stopped offline", (path) => {
  expect([isStopped(path, AT_SOCKET), isStopped(path, { method: 'post' })]).toEqual([true, UNREAD.includes(path)]);
  expect([isStopped(`${path}/1`, AT_SOCKET), isStopped(path, {}), isStopped(path, AT_SOCKET, false)]).toEqual([
    false,
    false,
    false,
  ]);
});

test("Anthropic's API is known by its header", () => {
  const heads = ['A: b\r\nAnthropic-Version: 1', 'X-Anthropic-Version: 1'];
  expect(heads.map((head) => isStopped('/any', { method: 'POST', head }))).toEqual([true, false]);
});
