import { Provider, says } from '../model/provider';
import { Project } from '../support/project';
import { leaving } from '../hosts/left-behind';
import { IMPORTS, SHOP } from './cases';

test('a call that comes after the report was written turns that report red', async () => {
  const work =
    "process.getBuiltinModule('node:fs').watchFile('agent-scenarios-report/summary.md', { interval: 20 }, ({ size }) => { if (size) { process.getBuiltinModule('node:fs').unwatchFile('agent-scenarios-report/summary.md'); refund(run); } });";
  const project = new Project({ 'shop.js': SHOP, 'a.test.js': IMPORTS + leaving(work).replace('NAME', "'late'") });
  const { code } = await project.jest();
  expect([code, project.results().problems]).toEqual([1, [expect.stringContaining('after the end')]]);
  expect(project.read('agent-scenarios-report/summary.md')).toContain('Agent scenarios: failed');
});

test('strict is on unless the environment says otherwise, and with no reporter a doubt is still shown', async () => {
  const project = new Project({
    'shop.js': SHOP,
    'a.test.js': `${IMPORTS} addsOne('idle', { agent: idle, expect: { changes: {} } });`,
  });
  const lax = await project.jest([], { AGENT_SCENARIOS_STRICT: 'false' });
  expect([lax.code, lax.output]).toEqual([0, expect.stringMatching(/Doubt, in idle:\n.*asked no model/)]);
  const strict = await project.jest();
  expect([strict.code, project.results().scenarios]).toMatchObject([
    1,
    [{ status: 'failed', warnings: { length: 1 } }],
  ]);
});

test('a Jest that passes leaves the saved run of another that failed meanwhile', async () => {
  const test = `${IMPORTS}
    const fs = require('node:fs');
    const waitFor = async (file) => { while (!fs.existsSync(file)) await sleep(20); };
    const ask = openaiAgent({ model: 'm' });
    addsOne('adds', { runs: 1, async agent(run) {
      if (!process.env.PASSES) return waitFor('started').then(() => ask(run));
      fs.writeFileSync('started', '');
      await waitFor('other has ended');
      await add(run);
    } });`;
  const provider = new Provider();
  provider.handler = () => says('No.');
  await provider.start();
  const project = new Project({ 'shop.js': SHOP, 'a.test.js': test });
  const passing = project.jest(undefined, { PASSES: '1', SHOP_ALLOWS: '{ "allowPaths": ["started"] }' });
  const { output } = await project.jest(undefined, { OPENAI_BASE_URL: provider.url, OPENAI_API_KEY: 'no-key' });
  provider.stop();
  project.write({ 'other has ended': '' });
  expect((await passing).code).toBe(0);
  expect(project.read(/AGENT_SCENARIOS_REPLAY=(\S+):1/.exec(output)?.[1] ?? '')).toContain('No.');
});
