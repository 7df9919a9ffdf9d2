const { execFile } = require('node:child_process');
const { mkdirSync, rmSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { promisify } = require('node:util');
const { ESM_MODE, Project } = require('./support/project');

/** Adds this package to a project that has its SDKs already, which is when npm weighs the ranges of peers. */
async function installBeside(name, packages) {
  const cwd = join(process.env.MATRIX_FOLDER, name);
  rmSync(cwd, { recursive: true, force: true });
  mkdirSync(cwd);
  writeFileSync(join(cwd, 'package.json'), '{ "private": true }');
  const flags = ['--prefix', cwd, '--no-audit', '--no-fund'];
  const npm = (...args) => promisify(execFile)('npm', ['install', ...flags, ...args], { cwd });
  await npm('--save-exact', 'jest@30', ...packages);
  expect((await npm('../package.tgz')).stderr).not.toContain('ERESOLVE');
}

const HEAD = `
const { defineWorld, scenario } = require('agent-scenarios');
const world = defineWorld({
  state: {},
  tools: (tool) => ({ act: tool({ parameters: { properties: { n: { type: 'number' } } }, run: () => 'done' }) }),
});
const script = [{ calls: [{ name: 'act', args: { n: '7' } }] }, { calls: [{ name: 'act', args: { n: 7 } }] }, { say: 'Done.' }];
const statuses = (world) => world.calls.map(({ status }) => status);
`;

/** The options and body of a scenario for each adapter, in which the tool is called badly and then well. */
const USES = {
  ai: `{ script }, async ({ world }) => {
    const { generateText, stepCountIs } = require('ai');
    const tools = require('agent-scenarios/ai').aiTools(world);
    const experimental_repairToolCall = async ({ toolCall }) => ({ ...toolCall, input: '{"n":7}' });
    const model = require('@ai-sdk/openai').openai.chat('m');
    await generateText({ model, prompt: 'Act.', tools, stopWhen: stepCountIs(5), experimental_repairToolCall });
    expect(statuses(world)).toEqual(['ok', 'ok']);
  }`,
  agents: `{ script }, async ({ world }) => {
    const { Agent, run } = require('@openai/agents');
    const tools = require('agent-scenarios/openai-agents').agentsTools(world);
    await run(new Agent({ name: 'a', model: 'm', tools }), 'Act.');
    expect(statuses(world)).toEqual(['invalid', 'ok']);
  }`,
  langchain: `{}, async ({ world }) => {
    const [act] = require('agent-scenarios/langchain').langchainTools(world);
    await expect(act.invoke({ n: '7' })).rejects.toThrow('did not match expected schema');
    expect(await act.invoke({ type: 'tool_call', id: 'c', name: 'act', args: { n: 7 } })).toMatchObject({ content: 'done' });
    expect(statuses(world)).toEqual(['invalid', 'ok']);
    expect(require('@langchain/core/utils/function_calling').convertToOpenAIFunction(act).parameters).toHaveProperty('properties.n');
  }`,
  mcp: `{}, async ({ world }) => {
    const [ours, theirs] = require('@modelcontextprotocol/sdk/inMemory.js').InMemoryTransport.createLinkedPair();
    await require('agent-scenarios/mcp').mcpServer(world).connect(theirs);
    const client = new (require('@modelcontextprotocol/sdk/client/index.js').Client)({ name: 'c', version: '1' }, { capabilities: {} });
    await client.connect(ours);
    for (const n of ['7', 7]) await client.callTool({ name: 'act', arguments: { n } });
    expect(statuses(world)).toEqual(['invalid', 'ok']);
  }`,
  serve: `{}, async (run) => {
    const { mcpUrl } = await require('agent-scenarios/serve').serve(run);
    const headers = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
    for (const n of ['7', 7]) {
      const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'act', arguments: { n } } });
      await (await fetch(mcpUrl, { method: 'POST', headers, body })).text();
    }
    expect(statuses(run.world)).toEqual(['invalid', 'ok']);
  }`,
};

/** For each SDK, what `realTools` takes and an agent that calls `real` and then `faked`. */
const OWN_TOOLS = {
  ai: `
    const { generateText, stepCountIs, tool } = require('ai');
    const given = Object.fromEntries(NAMES.map((name) => [name, tool({ inputSchema: schema, execute: codeOf(name) })]));
    const model = require('@ai-sdk/openai').openai.chat('m');
    const agent = () => generateText({ model, prompt: 'Act.', tools: given, stopWhen: stepCountIs(5) }).then(() => 'Done.');`,
  'openai-agents': `
    const { Agent, run, tool } = require('@openai/agents');
    const tools = NAMES.map((name) => tool({ name, description: name, parameters: schema, execute: codeOf(name) }));
    const given = new Agent({ name: 'a', model: 'm', tools });
    const agent = () => run(given, 'Act.').then(() => 'Done.');`,
  langchain: `
    const given = NAMES.map((name) => require('@langchain/core/tools').tool(codeOf(name), { name, schema }));
    const agent = async () => { for (const tool of given) await tool.invoke({ n: 7 }); };`,
};

const owning = (entry) => `
const { defineWorld, scenario } = require('agent-scenarios');
const NAMES = ['real', 'faked'];
const schema = require('zod').z.object({ n: require('zod').z.number() });
const codeOf = (name) => async ({ n }) => String(world.current.state.ran.push(name + ' code ' + n));
${OWN_TOOLS[entry]}
const fake = { faked: ({ n }, { state }) => state.ran.push('fake ' + n) };
const world = defineWorld({ state: { ran: [] }, tools: require('agent-scenarios/${entry}').realTools(given, { real: ['real'], fake }) });
const script = ${entry === 'langchain' ? 'undefined' : "[...NAMES.map((name) => ({ calls: [{ name, args: { n: 7 } }] })), { say: 'Done.' }]"};
scenario('acts', { world, agent, script, expect: { changes: { ran: { created: ['real code 7', 'fake 7'] } } } });`;

const OFFLINE = {
  OPENAI_API_KEY: 'none',
  OPENAI_BASE_URL: 'http://127.0.0.1:9/v1',
  OPENAI_AGENTS_DISABLE_TRACING: '1',
};

// As an ES module, whose copy of zod is not the one that this package requires.
const describing = (entries) => `
import { defineWorld } from 'agent-scenarios';
import { chatTools } from 'agent-scenarios/openai';
test.each(${JSON.stringify(entries)})('%s', async (entry) => {
  const z = await import(entry);
  const isMini = entry.endsWith('mini');
  const parameters = z.object({ id: isMini ? z.string() : z.string().describe('The order'), n: z.optional(z.number()) });
  const world = defineWorld({ state: {}, tools: (tool) => ({ act: tool({ parameters, run() {} }) }) }).create();
  expect(chatTools(world)[0].function.parameters).toMatchObject({
    properties: { id: { type: 'string', ...(!isMini && { description: 'The order' }) }, n: { type: 'number' } },
    required: ['id'],
  });
});`;

describe.each([
  {
    name: 'last-sdks',
    packages: ['ai@6', '@ai-sdk/openai@3', '@openai/agents', '@langchain/core', '@modelcontextprotocol/sdk', 'zod'],
    refusals: {},
    zods: ['zod', 'zod/mini', 'zod/v3'],
  },
  {
    name: 'recent-sdks',
    packages: [
      'ai@5',
      '@ai-sdk/openai@2',
      '@openai/agents@0.19',
      '@langchain/core@1.1',
      '@modelcontextprotocol/sdk@1.25.0',
      'zod@4.1',
    ],
    refusals: {},
    zods: ['zod', 'zod/mini', 'zod/v3'],
  },
  {
    name: 'oldest-sdks',
    packages: ['ai@4', '@openai/agents@0.1', '@langchain/core@0.3.44', '@modelcontextprotocol/sdk@1.2', 'zod@3.25'],
    refusals: {
      ai: 'aiTools() needs version 5 or later of the package "ai".',
      serve: 'serve() needs version 1.25 or later of the package "@modelcontextprotocol/sdk".',
    },
    zods: ['zod', 'zod/v4', 'zod/v4-mini'],
  },
])('$name', ({ name, packages, refusals, zods }) => {
  beforeAll(() => installBeside(name, packages));

  test('each adapter works, or says which version it needs', async () => {
    const scenarios = Object.entries(USES).map(
      ([title, use]) => `scenario.with({ world, runs: 1 })('${title}', ${use});`,
    );
    const project = new Project(name, { 'a.test.js': HEAD + scenarios.join('\n') });
    const { statuses, output } = await project.jest(['--preset', 'agent-scenarios'], OFFLINE);
    const failed = Object.keys(USES).filter((title) => statuses[`a.test.js: ${title}`] !== 'passed');
    if (String(failed) !== String(Object.keys(refusals))) throw new Error(output);
    for (const sentence of Object.values(refusals)) expect(output).toContain(sentence);
  });

  test("the app's own tools run for real, or are faked", async () => {
    const entries = Object.keys(OWN_TOOLS).filter((entry) => !(entry in refusals));
    const project = new Project(name, Object.fromEntries(entries.map((entry) => [`${entry}.test.js`, owning(entry)])));
    const { code, output } = await project.jest(['--preset', 'agent-scenarios'], OFFLINE);
    expect(code === 0 || output).toBe(true);
  });

  test('its zod is described', async () => {
    const project = new Project(name, { 'a.test.mjs': describing(zods) });
    const { code, output } = await project.jest(['--preset', 'agent-scenarios'], ESM_MODE);
    expect(code === 0 || output).toBe(true);
  });
});

test('an adapter whose SDK is too old or missing loads, and says what it needs when it is used', async () => {
  await installBeside('unfit-sdks', ['@langchain/core@0.3.43', 'zod@3.24']);
  const project = new Project('unfit-sdks', {
    'a.test.js': `${HEAD}
      test.each([
        ['langchain', 'langchainTools', '0.3.44 or later of the package "@langchain/core"'],
        ['openai-agents', 'agentsTools', '0.1 or later of the package "@openai/agents"'],
        ['mcp', 'mcpServer', '1.2 or later of the package "@modelcontextprotocol/sdk"'],
      ])('%s', (entry, name, needed) => {
        const adapter = require('agent-scenarios/' + entry)[name];
        expect(() => adapter(world.create())).toThrow(name + '() needs version ' + needed);
      });`,
  });
  const { code, output } = await project.jest(['--preset', 'agent-scenarios']);
  expect(code === 0 || output).toBe(true);
});
