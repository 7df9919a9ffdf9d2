import { request } from 'node:http';
import nock from 'nock';
import { asForeign, loop, play, provider } from './stage';

nock.restore();

const script = [{ calls: [{ name: 'add' }] }, { say: 'Done.' }];
/** It reaches this file's own server on loopback, by an address that does not look like loopback. */
const elsewhere = () => provider.url.replace('127.0.0.1', '[::ffff:127.0.0.1]').replace('/v1', '/orders?key=hunter2');

const CLIENTS = {
  fetch: (url: string) => fetch(url, { method: 'POST', body: '{}' }).then((response) => response.text()),
  'node:http': (url: string) =>
    new Promise((resolve, reject) => {
      request(url, { method: 'POST', agent: false }, (response) => response.resume().on('end', resolve))
        .on('error', reject)
        .end('{}');
    }),
};
const alsoSending = (send: () => Promise<unknown>) => ({
  agent: (run: any) =>
    send()
      .catch(() => {})
      .then(() => loop()(run)),
});

describe.each(Object.entries(CLIENTS))('another request, by %s', (_, send) => {
  const spec = alsoSending(() => send(elsewhere()));
  beforeEach(() => {
    const { handler } = provider;
    provider.handler = (...args) => (args[0].messages ? handler(...args) : {});
  });

  test('gets no warning live, one under a script, and in a replay does not go out', async () => {
    expect((await play(spec, 'record')).warnings).toBeUndefined();
    expect((await play({ ...spec, script })).warnings).toEqual([
      expect.stringMatching(/replayed reached \[::ffff:7f00:1\]:\d+, so it is not offline/),
    ]);
    provider.takeCount();
    const { status, warnings } = await play(spec, 'replay');
    expect([status, warnings, provider.takeCount()]).toEqual(['passed', [expect.stringContaining('was refused')], 0]);
  });

  test('does not go out under strict', async () => {
    const { status, text } = await play({ ...spec, script }, 'live', { strict: true });
    expect([status, text, provider.takeCount()]).toEqual(['failed', expect.stringContaining('tried to reach'), 0]);
  });

  test('is left alone if a mock answers it', async () => {
    nock.activate();
    const scope = nock('http://shop.invalid').post('/').reply(200);
    const mocked = { ...alsoSending(() => send('http://shop.invalid/')), script };
    expect([(await play(mocked, 'live', { strict: true }).finally(nock.restore)).text, scope.isDone()]).toEqual([
      '',
      true,
    ]);
  });
});

test.each([
  ['node:http', '/chat/completions'],
  ['fetch', '/audio/speech'],
] as const)('a model request that cannot be replayed is not sent: %s to %s', async (client, path) => {
  await play({}, 'record');
  provider.takeCount();
  provider.handler = () => ({});
  const spec = alsoSending(() => CLIENTS[client](provider.url + path));
  const { text } = await asForeign([provider.url], () => play(spec, 'replay'));
  expect([text, provider.takeCount()]).toEqual([
    expect.stringMatching(/errored[^]*cannot be replayed, and was not sent/),
    0,
  ]);
  // The app under test may itself be served at such a path.
  expect([(await play(spec, 'replay')).text, provider.takeCount()]).toEqual(['', 1]);
});
