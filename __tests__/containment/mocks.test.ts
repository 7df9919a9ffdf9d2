import fs from 'node:fs';
import nock from 'nock';
import { fetch as undiciFetch, getGlobalDispatcher, MockAgent, setGlobalDispatcher } from 'undici';
import { z } from 'zod';
import { realTools } from '../../src/sdk/ai';
import { defineWorld } from '../../src/index';
import { play } from '../model/stage';
import { acting, realService } from './support';

// The name is reserved, and every request to it here is answered by a mock or stopped before it is sent.
const SHOP = 'https://shop.invalid';
const real = realService();

nock.restore();

function fetching(url: string, options: object = {}) {
  async function execute() {
    try {
      return await (await fetch(url)).text();
    } catch {
      return 'It failed.';
    }
  }
  const world: any = defineWorld({
    state: { hits: 0 },
    tools: realTools({ get: { inputSchema: z.object({}), execute } }, { real: 'all', ...options }),
  });
  const run = (changes = {}) => play({ world, agent: (given: any) => given.world.tools.get(), expect: { changes } });
  return { world, run };
}

test('a refusal says what was tried, by which call and on which line, and what would allow it', async () => {
  const { text } = await fetching(`${SHOP}/orders?key=hunter2`).run();
  expect(text).toMatch(
    /The tool get tried to reach shop.invalid, which its world does not declare, and was refused. {3}by call 1/,
  );
  expect(text).toContain(
    "serviceStore({ host: 'shop.invalid' }), or to use the real one, allowHosts: ['shop.invalid']",
  );
  expect(text).toMatch(/mocks.test.ts:\d+/);
  expect(text).not.toContain('hunter2');
});

test("the allowHosts of realTools() are its tools', and not the agent's", async () => {
  const { world, run } = fetching(real.url, { allowHosts: [real.host] });
  expect((await run()).text).toBe('');
  const { text } = await play({ world, agent: () => fetch(real.url).catch(String), expect: { changes: {} } });
  expect([text, real.got]).toEqual([expect.stringContaining('The app tried to reach'), ['GET /']]);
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

test("undici's MockAgent may answer it, but may not pass it on", async () => {
  const [agent, before] = [new MockAgent(), getGlobalDispatcher()];
  agent.get(SHOP).intercept({ path: '/' }).reply(200, 'Mocked.').persist();
  const get = (url: string, send: any = fetch) => acting(async () => (await send(url, { dispatcher: agent })).text());
  try {
    expect([await get(SHOP), await get(SHOP, undiciFetch)]).toMatchObject(
      Array(2).fill({ text: '', result: 'Mocked.' }),
    );
    expect([(await get(real.url)).text, real.got]).toEqual([expect.stringContaining('was refused'), []]);
  } finally {
    setGlobalDispatcher(before);
    await agent.close();
  }
});

test('a mock of a function of fs may answer it, and is gone with no trace', async () => {
  const mock = jest.spyOn(fs, 'writeFileSync').mockImplementation(() => {});
  const write = () => acting(() => fs.writeFileSync(`${__filename}.new`, ''));
  expect((await write().finally(() => mock.mockRestore())).text).toBe('');
  expect([(await write()).status, fs.existsSync(`${__filename}.new`)]).toEqual(['failed', false]);
});

test.each([
  [{ allowHosts: [SHOP] }, '"allowHosts" must be a list of hosts'],
  [{ allowPaths: 'logs' }, '"allowPaths" must be a list of files and folders'],
  [{ allowPaths: ['logs/*.log'] }, 'with no "*" or "~"'],
  [{ allowPaths: ['~/logs'] }, 'with no "*" or "~"'],
  [{ allowPaths: [''] }, '"allowPaths" must be'],
  [{ allowCommands: ['git push'] }, 'a list of programs with no arguments'],
])('%j is refused', (options: object, message) => {
  expect(() => defineWorld({ state: {}, tools: () => ({}), ...options })).toThrow(message);
});
