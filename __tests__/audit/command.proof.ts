import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Project, type Finished } from '../support/project';
import { audit, blocksOf, IMPORTS, SHOP, type Block } from './support';

const SECRET = 'made-up-credential-0123';
const HOSTILE = '\u001b[2J\n::error::forged ##[error]';

const SCENARIOS = `${IMPORTS}
const ask = () => fetch(process.env.OPENAI_BASE_URL + '/chat/completions', {
  method: 'POST', body: JSON.stringify({ model: 'm', messages: [{ role: 'user', content: 'Hi' }] }),
}).then((response) => response.json());
const exact = { agent: returning, expect: { changes: returned } };
const withTool = (extra) => defineWorld({ ...options, tools: (tool) => ({ ...options.tools(tool), extra: tool(extra) }) });
const noting = withTool({ run: ({ text }, { state }) => void state.returns.push({ id: 'N-1', text }) });
const later = process.env.LATER;
const says = (...words) => words.map((say) => ({ say }));

test('a plain test', ask);
shop('a live model', { ...exact, agent: async (run) => (await ask(), returning(run)) });
shop('a simulated user', {
  ...exact,
  agent: (run) => (run.request === 'Yes' ? returning(run) : 'Shall I?'),
  user: { model: 'm', goal: 'Return B-7', script: says('Yes', '###STOP###') },
  forbid: [{ tool: 'create_return', when: ({ messages }) => messages.at(-1).content !== 'Yes' }],
});
shop('a lost reply', { ...exact, faults: [{ tool: 'create_return', afterWrite: true, stallMs: 5 }] });
shop('a budget of tokens', { ...exact, agent: async (run) => (await ask(), returning(run)), budget: { tokens: 50 } });
shop('a judge beside exact changes', { ...exact, judge: { model: 'm' }, expect: { changes: returned, judge: 'Is polite' } });
shop('a body that calls a tool', { agent: returning }, async ({ world }) => {
  expect(world).toHaveChangedOnly(returned);
  await world.tools.approve(paid);
});
shop('a body that reads a field of the reply', { agent: async (run) => ({ text: await returning(run) }) }, ({ world, reply }) => {
  expect(reply.text.trim()).toBe('Done.');
  expect(world).toHaveChangedOnly(returned);
});
shop('excused', { agent: doing(), expect: { changes: {} }, idleOk: true });
shop('compared', { ...exact, variant: 'small' });
describe('a group', () => shop('together', { ...exact, concurrent: true }));
scenario.with({ world, agent: returning, runs: 1 }).from('./cases.json');

shop.skip('skipped', exact);
shop.failing('failing', { ...exact, agent: doing() });
shop('no agent', {}, async (run) => void (await returning(run)));
shop('only a judge', { agent: doing(), judge: { model: 'm' }, expect: { judge: 'Is polite' } });
shop('a crash', { agent: () => ({ text: 'No.' }), expect: { changes: {} } }, ({ reply }) => void reply.text.trim());
shop('a mistake in a body', { agent: doing(), idleOk: true }, ({ world }) => {
  if (world.changes.length > 0) expect(world).toHaveChanged({ misspelt: { created: [{}] } });
});
shop('no mutant', { world: defineWorld({ state: {}, tools: (tool) => ({ look: tool({ readOnly: true, run: () => 1 }) }) }), agent: doing(), expect: { changes: {} }, idleOk: true });
shop('no schema', {
  world: withTool({ run: ({ key }, { state }) => void (state.orders.find(({ id }) => id === key).status = 'lost') }),
  agent: doing(), forbid: ['create_return', 'approve', 'refund', 'cancel'], expect: { changes: 'any', reply: 'Done' },
});
shop('random ids', { world: withTool({ run: (_, { state }) => void state.returns.push({ id: 'N' + Math.random() }) }), agent: doing(['extra', {}]), expect: { changes: { returns: { created: [{}] } } } });
shop('a credential', { world: noting, agent: doing(['extra', { text: process.env.SHOP_TOKEN }]), expect: { changes: { returns: { created: [{}] } } } });
shop('a body that asks a model', exact, ask);
shop('never passed', { ...exact, agent: doing() });
shop('another request', { ...exact, request: later ? 'New' : 'Old' });
shop('another expectation', { ...exact, expect: { changes: later ? { refunds: { created: [paid] } } : returned } });
if (later) shop('new', exact);
shop('hostile ' + ${JSON.stringify(HOSTILE)}, { world: noting, agent: doing(['extra', { text: ${JSON.stringify(HOSTILE)} }]), expect: { changes: { returns: { created: [{}] } } } });
`;

let requests = 0;
const server = createServer((request, response) => {
  requests++;
  const message = { role: 'assistant', content: '{"reason":"It is.","pass":true}' };
  const answer = { choices: [{ message, finish_reason: 'stop' }], usage: { prompt_tokens: 1, completion_tokens: 1 } };
  request.resume().on('end', () => response.setHeader('content-type', 'application/json').end(JSON.stringify(answer)));
});
afterAll(() => void server.close());

function contentsOf(project: Project): Record<string, string> {
  const names = readdirSync(project.folder, { recursive: true, encoding: 'utf8' });
  return Object.fromEntries(
    names
      .filter((name) => !name.startsWith('node_modules') && statSync(project.path(name)).isFile())
      .map((name) => [name, readFileSync(project.path(name), 'hex')]),
  );
}

describe('a suite with every kind of scenario', () => {
  let project: Project;
  let before: Record<string, string>;
  let requestsBefore: number;
  let finished: Finished;
  let blocks: Record<string, Block>;

  beforeAll(async () => {
    await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
    const reporters = ['default', 'agent-scenarios/reporter', '<rootDir>/own-reporter.js'];
    project = new Project({
      'package.json': JSON.stringify({
        jest: { preset: 'agent-scenarios', reporters },
        agentScenarios: { minScenarios: 99 },
      }),
      'own-reporter.js': `module.exports = class { onRunComplete() { require('fs').appendFileSync('own.txt', 'ran'); } };`,
      'shop.js': SHOP,
      'cases.json': JSON.stringify([
        {
          name: 'from a file',
          request: 'Return B-7',
          expect: { changes: { returns: { created: [{ orderId: 'B-7', reason: 'unwanted' }] } } },
        },
      ]),
      'all.test.js': SCENARIOS,
      'replaced.test.js': `/** @jest-environment node */\n${SCENARIOS.split("\nshop('a live")[0]}\nshop('another environment', exact);`,
    });
    const env = {
      OPENAI_BASE_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
      OPENAI_API_KEY: 'made-up-key-for-loopback',
      SHOP_TOKEN: SECRET,
      AGENT_SCENARIOS_MODE: 'record',
      GITHUB_ACTIONS: 'true',
      GITHUB_STEP_SUMMARY: project.path('step.md'),
    };
    await project.jest(['-i'], env);
    before = contentsOf(project);
    requestsBefore = requests;
    finished = await audit(project, ['-i'], { ...env, LATER: 'yes' });
    blocks = blocksOf(finished);
  });

  test.each([
    'a live model',
    'a simulated user',
    'a lost reply',
    'a budget of tokens',
    'a judge beside exact changes',
    'a body that calls a tool',
    'a body that reads a field of the reply',
    'excused',
    'compared [small]',
    'a group together',
    'from a file',
    'another environment',
  ])('is strong: %s', (name) => {
    expect(blocks[name]).toEqual({ verdict: 'strong', share: expect.stringMatching(/^([1-9]\d*)\/\1$/), details: [] });
  });

  test.each([
    ['failing', 'declared with .failing'],
    ['no agent', 'Its body drives the agent'],
    ['only a judge', 'Only its judge'],
    ['a crash', 'An idle agent fails it only by accident: the body threw TypeError'],
    ['a mistake in a body', 'fails it only by accident'],
    ['no mutant', 'No mutant changes the state'],
    ['no schema', 'No call of extra could be made to write'],
    ['random ids', 'now leave another state'],
    ['a credential', 'a credential was redacted'],
    ['a body that asks a model', 'do not pass it by themselves'],
    ['never passed', 'None of its last runs passed'],
    ['another request', 'Its request has changed'],
    ['another expectation', 'do not pass it by themselves'],
    ['new', 'not in the last results'],
  ])('is not audited: %s', (name, reason) => {
    expect(blocks[name]).toMatchObject({ verdict: 'not audited', details: [expect.stringContaining(reason)] });
  });

  test('counts what was skipped, and is not failed by a gate', () => {
    expect(finished.stdout).toContain('\n1 more skipped or filtered out');
    expect(finished.code).toBe(1);
    expect(finished.output).toBe(finished.stdout);
  });

  test('asks no model', () => {
    expect(requestsBefore).toBeGreaterThan(0);
    expect(requests).toBe(requestsBefore);
  });

  test('leaves every file as it was', () => {
    const expected = [/^__recordings__/, /results\.json$/, /^step\.md$/, /^own\.txt$/];
    expect(Object.keys(before)).toEqual(expect.arrayContaining(expected.map((name) => expect.stringMatching(name))));
    expect(contentsOf(project)).toEqual(before);
  });

  test('keeps text inert and credentials out', () => {
    expect(finished.stdout).toMatch(/WEAK .* hostile .*forged/);
    for (const text of ['\u001b', '\n::', '##[', SECRET]) expect(finished.stdout).not.toContain(text);
  });
});

describe('the command', () => {
  const projects = ['one', 'two'].map((name) => ({
    displayName: name,
    preset: 'agent-scenarios',
    globals: { NAME: name },
  }));
  let project: Project;

  beforeAll(() => {
    project = new Project({
      'package.json': JSON.stringify({ jest: { projects, reporters: ['default', 'agent-scenarios/reporter'] } }),
      'shop.js': SHOP,
      'a.test.js': `${IMPORTS}
        const call = ['cancel', { orderId: NAME === 'one' ? 'B-7' : 'B-8' }];
        shop('exact', { agent: doing(call), expect: { endsLike: [{ name: call[0], args: call[1] }] } });
        shop('exact', { agent: returning, expect: { changes: returned } });
        shop('exact or idle', { agent: doing(), expect: { changes: {} } });`,
    });
  });

  test('with no results, tries the idle agent and writes nothing', async () => {
    const finished = await audit(project, ['-i']);
    expect(blocksOf(finished)).toMatchObject({
      'exact (one)': { verdict: 'not audited', details: [expect.stringContaining('Run the suite first')] },
      'exact or idle (one)': { verdict: 'WEAK' },
    });
    expect(finished.code).toBe(1);
    expect(existsSync(project.path('agent-scenarios-report'))).toBe(false);
  });

  test('selects by name, gives each project and namesake its own runs, and exits with 0', async () => {
    await project.jest(['-i']);
    const finished = await audit(project, ['-i', '-t', 'exact$']);
    expect(finished.stdout).toContain('4 scenarios: 4 strong, 0 weak, 0 not audited\n2 more skipped');
    expect(finished.code).toBe(0);
  });

  test('exits with 2 when the results are damaged', async () => {
    project.write({ 'agent-scenarios-report/results.json': '{ "version": 1, "scenarios": [{}] }' });
    const { code, output } = await audit(project, ['--selectProjects=one', '--testNamePattern=exact$']);
    expect(output).toMatch(/is damaged[^]*No scenario could be audited/);
    expect(code).toBe(2);
  });

  test('exits with 2 for a name pattern that is no regular expression', async () => {
    expect(await audit(project, ['-t', '('])).toMatchObject({ code: 2, output: expect.stringMatching(/^-t takes/) });
  });

  test('exits with 2 when a file does not load', async () => {
    project.write({ 'broken.test.js': 'throw new Error("Out of order");' });
    const { code, output } = await audit(project, ['--selectProjects=one', '-i']);
    expect(output).toMatch(/Out of order[^]*the audit is incomplete/);
    expect(code).toBe(2);
  });
});
