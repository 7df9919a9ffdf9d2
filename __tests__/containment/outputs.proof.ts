// No command shows or stores a credential that only its field's name gives away.
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { asksFor, Provider, says } from '../model/provider';
import { Project, run } from '../support/project';

const SUITE = `
  const { defineWorld, openaiAgent, scenario } = require('agent-scenarios');
  const hidden = (name) => ['Zq7', name, '9Lp'].join('');
  const add = (_, { state }) => void state.users.push({ id: state.users.length + 1, password: hidden('column') });
  const tools = (tool) => ({ sign_in: tool({ run: () => ({ access_token: hidden('token') }) }), add: tool({ run: add }) });
  const world = defineWorld({ state: { users: [] }, tools });
  const instructions = 'Keep the accounts of a small shop.\\nThe password: "' + hidden('prompt') + '" is ours. ' + (process.env.EDIT ?? '');
  const adding = scenario.with({ world, agent: openaiAgent({ model: 'm', instructions }), request: 'Add one.', runs: 2 });
  adding('exact', { expect: { changes: { users: { created: [{ id: 1 }] } } } });
  adding('weak', { expect: { changes: 'any', calls: ['add'] } });`;

const provider = new Provider();
beforeAll(() => provider.start());
afterAll(() => provider.stop());

test('neither a suite, nor audit, explore or review', async () => {
  // It repeats a call that has failed, and adds a second user where its prompt says so.
  provider.handler = ({ messages }) => {
    const results = messages.filter(({ role }) => role === 'tool').map(({ content }) => content);
    const token = /Zq7\w+/.exec(results.join())?.[0];
    if (!token) return asksFor('sign_in');
    const isAgain = results.length < 4 && /error/i.test(results.at(-1)!);
    const wanted = messages[0]!.content.includes('Twice') ? 3 : 2;
    return results.length < wanted || isAgain ? asksFor('add', JSON.stringify({ token })) : says('Done.');
  };
  const project = new Project({ 'a.test.js': SUITE, 'package.json': '{ "jest": { "preset": "agent-scenarios" } }' });
  const env = { OPENAI_BASE_URL: provider.url, OPENAI_API_KEY: 'no-key', GITHUB_STEP_SUMMARY: project.path('step.md') };
  const main = project.path('node_modules/agent-scenarios/dist/cli/main.js');
  const command = (name: string, more = {}) => run(process.execPath, [main, name], project.folder, { ...env, ...more });
  const leaks: string[] = [];
  function search(name: string, { output }: { output: string }): string {
    const files = readdirSync(project.folder, { recursive: true, encoding: 'utf8' }).filter(
      (file) => !file.startsWith('node_modules') && statSync(project.path(file)).isFile(),
    );
    const texts = [['its output', output], ...files.map((file) => [file, readFileSync(project.path(file), 'utf8')])];
    for (const [place, text] of texts)
      leaks.push(...(text!.match(/.{0,40}Zq7[a-z]/g) ?? []).slice(0, 1).map((found) => `${name}, ${place}: ${found}`));
    return output;
  }

  expect(search('record', await project.jest([], { ...env, AGENT_SCENARIOS_MODE: 'record' }))).toContain(
    '2/2 scenarios passed',
  );
  expect(search('audit', await command('audit'))).toMatch(/It passes an agent that[^]*\[redacted\]/);
  expect(search('explore', await command('explore'))).toContain('[redacted]');
  expect(search('review', await command('review', { EDIT: 'Twice.' }))).toMatch(/\[redacted\].*Twice/);
  expect(
    search('a stale replay', await project.jest([], { ...env, AGENT_SCENARIOS_MODE: 'replay', EDIT: 'Twice.' })),
  ).toContain('Twice');
  expect(leaks).toEqual([]);
});
