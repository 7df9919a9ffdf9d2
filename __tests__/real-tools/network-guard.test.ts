import nock from 'nock';
import { z } from 'zod';
import { realTools } from '../../src/adapters/ai';
import { defineWorld } from '../../src/index';
import { hookFetch } from '../../src/model/fetch-hook';
import { guardFor, networkGuards } from '../../src/world/network-guard';
import { play, provider } from '../model/stage';

// The name is reserved, and every request to it here is answered by a mock or stopped before it is sent.
const SHOP = 'https://shop.invalid';

nock.restore();

function fetching(url: string, options: object = {}) {
  const execute = () =>
    fetch(url).then(
      (response) => response.text(),
      () => 'It failed.',
    );
  const world: any = defineWorld({
    state: { hits: 0 },
    tools: realTools({ get: { inputSchema: z.object({}), execute } }, { real: 'all', ...options }),
  });
  const run = (changes = {}) => play({ world, agent: (given: any) => given.world.tools.get(), expect: { changes } });
  return { world, run };
}

test('a request that would leave the machine fails the run, although the tool catches the error', async () => {
  const { text } = await fetching(`${SHOP}/orders?key=hunter2`).run();
  expect(text).toMatch(
    /The real tool get tried to reach shop.invalid, and was refused.*allowHosts: \['shop.invalid'\]. {3}by call 1/,
  );
  expect(text).not.toContain('hunter2');
});

test('loopback is let through', async () => {
  provider.handler = () => ({});
  expect([(await fetching(provider.url.replace('/v1', '/')).run()).text, provider.takeCount()]).toEqual(['', 1]);
});

test('nock may answer it and keep its data in the world, but may not pass it on', async () => {
  const { world, run } = fetching(`${SHOP}/hit`);
  nock.activate();
  nock(SHOP, { allowUnmocked: true })
    .get('/hit')
    .reply(200, () => `${++world.current.state.hits}`);
  try {
    expect((await run({ hits: { becomes: 1 } })).text).toBe('');
    expect((await fetching(`${SHOP}/on`).run()).text).toContain('tried to reach shop.invalid');
  } finally {
    nock.restore();
  }
});

test('a mock of fetch may answer it', async () => {
  const mock = jest.spyOn(globalThis, 'fetch').mockResolvedValue(new Response('Mocked.'));
  const { text, runs } = await fetching(SHOP)
    .run()
    .finally(() => mock.mockRestore());
  expect([text, runs[0]?.calls[0]?.result]).toEqual(['', 'Mocked.']);
});

test.each([
  ['http://localhost:1/', true],
  ['http://[::1]/', true],
  ['data:text/plain,a', true],
  ['https://shop.invalid/a', true],
  ['https://ports.invalid:8443/', true],
  ['https://ports.invalid/', false],
  ['https://www.shop.invalid/', false],
  ['http://127.0.0.1.invalid/', false],
  ['http://other.invalid/localhost', false],
])('with two hosts allowed, %s is sent: %s', async (url, isSent) => {
  const network = jest.fn();
  const global = { fetch: network as typeof fetch };
  hookFetch(global);
  const guard = guardFor('get', ['Shop.invalid', 'ports.invalid:8443'], () => {});
  await networkGuards(global).run(guard, () => global.fetch(new Request(url)).catch(() => {}));
  expect(network).toHaveBeenCalledTimes(Number(isSent));
});

test('allowHosts takes hosts, not URLs', () => {
  expect(() => fetching(SHOP, { allowHosts: [SHOP] })).toThrow('"allowHosts" must be a list of hosts');
});
