import { mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { calling, failing, Provider, says } from '../model/provider';
import { Project, REPOSITORY, run } from '../support/project';
import { IMPORTS, SHOP } from './cases';

const TITLE = 'it\'s  "$(echo x)" `y` ../[a-z]* \\ !! 返品\nnext';
const AGENT = `
const OpenAI = require('openai');
const client = new OpenAI();
const agent = async ({ request, world }) => {
  const { choices } = await client.chat.completions.create({ model: 'm', messages: [{ role: 'user', content: request }] });
  for (const { function: call } of choices[0].message.tool_calls) await world.call(call.name, call.arguments);
};
`;
const fileWith = (request: string, more = '') => `${IMPORTS}${AGENT}
describe('the desk', () => addsOne(${JSON.stringify(TITLE)}, { agent, request: '${request}' }));
addsOne('steady', { agent, request: 'Add', runs: 1 });
${more}`;

const provider = new Provider();
beforeAll(() => provider.start());
afterAll(() => provider.stop());
const live = () => ({ OPENAI_BASE_URL: provider.url, OPENAI_API_KEY: 'sk-test-0123456789abcdef' });

test('the commands that messages print work when pasted into a shell', async () => {
  const file = "my tests/it's (a).test.js";
  const project = new Project({
    'my tests/shop.js': SHOP,
    [file]: fileWith('Add', "addsOne('renamed', { agent, runs: 1 }); addsOne('skipped', { agent, runs: 1 });"),
  });
  mkdirSync(project.path('node_modules/.bin'));
  symlinkSync(join(REPOSITORY, 'node_modules/jest/bin/jest.js'), project.path('node_modules/.bin/jest'));
  const paste = (output: string, purpose: string, env: Record<string, string>) =>
    run('sh', ['-c', new RegExp(`${purpose}: (.*)`).exec(output)?.[1] ?? 'exit 9'], project.folder, env);
  const jest = (mode: string, env: Record<string, string>) =>
    project.jest(['--preset', 'agent-scenarios'], { AGENT_SCENARIOS_MODE: mode, AGENT_SCENARIOS_RUNS: '4', ...env });
  const noKey = { OPENAI_BASE_URL: provider.url };

  provider.handler = calling('refund', '{"id":"A"}');
  const recorded = await jest('record', live());
  expect([recorded.code, provider.takeCount()]).toEqual([1, 7]);

  const replayed = await paste(recorded.output, 'To replay it offline', noKey);
  expect(replayed.output).toMatch(/Failed 1 of 1 run[^]*1 violation[^]*1 failed, 3 skipped/);

  project.write({ [file]: fileWith('Add one', "addsOne.skip('skipped', { agent }); addsOne('silent', {});") });
  const missed = await jest('replay', noKey);
  expect([missed.code, provider.takeCount()]).toEqual([1, 0]);
  expect(missed.output).toContain('+ "Add one"');
  expect(missed.output).toMatch(/Unused recordings, which can be deleted:\n.*renamed-\w+\.json\n/);
  expect(project.results().unusedRecordings).toHaveLength(1);

  provider.handler = calling('add');
  const refreshed = await paste(missed.output, 'To record it anew', live());
  expect([refreshed.code, provider.takeCount()]).toEqual([0, 4]);
  expect(readdirSync(project.path("my tests/__recordings__/it's (a).test.js"))).toHaveLength(4);
});

test('after a bad key, no worker asks again', async () => {
  const file = `${IMPORTS}${AGENT} addsOne('one', { agent, runs: 1 }); addsOne('two', { agent, runs: 1 }); addsOne('silent', {});`;
  const project = new Project({ 'shop.js': SHOP, 'a.test.js': file, 'b.test.js': file, 'c.test.js': file });
  provider.takeCount();
  provider.handler = (...args) => failing(401, `Wrong key: ${args[2].headers.authorization}`)(...args);
  const env = { ...live(), AGENT_SCENARIOS_MODE: 'record' };
  const { output } = await project.jest(['--preset', 'agent-scenarios', '--maxWorkers=2'], env);
  // The first request of each worker may be on its way before either has its answer.
  expect(provider.takeCount()).toBeLessThanOrEqual(2);
  expect(project.results().summary).toMatchObject({ errored: 6, passed: 3 });
  expect(output).toContain('HTTP 401: Wrong key: Bearer [redacted]');
  expect(output).toContain('no more requests are sent with this key');
  expect(output + project.read('agent-scenarios-report/results.json')).not.toContain('0123456789abcdef');
});

test('msw keeps its own URLs and may be the model, while it listens and after', async () => {
  const project = new Project({
    'shop.js': SHOP,
    'a.test.js': `${IMPORTS}${AGENT}
      const { http, HttpResponse } = require('msw');
      const url = process.env.OPENAI_BASE_URL;
      const server = require('msw/node').setupServer(
        http.get(url + '/weather', () => HttpResponse.text('Fine')),
        http.post(url + '/chat/completions', () => HttpResponse.json(${JSON.stringify(says('From msw.'))})),
      );
      describe('listening', () => {
        beforeAll(() => server.listen({ onUnhandledRequest: 'error' }));
        afterAll(() => server.close());
        addsOne('scripted', { agent, script: [{ calls: [{ name: 'add' }] }] }, async () => {
          expect(await (await fetch(url + '/weather')).text()).toBe('Fine');
        });
        addsOne('mocked', { agent: openaiAgent({ model: 'm' }), expect: { reply: 'From msw.' } });
      });
      addsOne('after', { agent });`,
  });
  provider.takeCount();
  provider.handler = calling('add');
  const { output } = await project.jest(undefined, live());
  expect(output).toContain('3/3 scenarios passed');
  const requests = project.results().scenarios.flatMap(({ runs }) => runs.map(({ traffic }) => traffic.length));
  expect([requests, provider.takeCount()]).toEqual([Array(9).fill(1), 3]);
});
