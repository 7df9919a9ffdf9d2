import { logOf } from './support';
import { createGoogleGenerativeAI } from '@ai-sdk/google';
import { createOpenAI } from '@ai-sdk/openai';
import { Agent, hostedMcpTool, OpenAIProvider, Runner, setTracingDisabled, webSearchTool } from '@openai/agents';
import { generateText, stepCountIs } from 'ai';
import { z } from 'zod';
import { realTools } from '../../src/sdk/ai';
import { realTools as agentsTools } from '../../src/sdk/openai-agents';
import { defineWorld } from '../../src/index';
import { PROTOCOLS } from '../../src/edge/model/protocols';
import { KEY, newClient, play, provider, UNCHANGED } from '../model/stage';

setTracingDisabled(true);

const SAID = {
  id: 'm',
  type: 'message',
  role: 'assistant',
  content: [{ type: 'output_text', text: 'Done.', annotations: [] }],
};
const SEARCH = { id: 'ws', type: 'web_search_call', status: 'completed', action: { type: 'search', query: 'mugs' } };
const MCP = { id: 'mc', type: 'mcp_call', server_label: 'git', name: 'delete_repo', arguments: '{"repo":"shop"}' };
const ASKING = { ...MCP, id: 'ask', type: 'mcp_approval_request' };
// The provider would talk to this server, so no request to it is made here.
const SERVER = { serverLabel: 'git', serverUrl: 'https://git.invalid' };

/** The provider's answers to come, each as its items. */
function answering(...outputs: object[][]) {
  const usage = { input_tokens: 1, output_tokens: 1 };
  provider.handler = () => ({ id: 'r', created_at: 0, model: 'm', output: outputs.shift() ?? [SAID], usage });
}

const openai = () => createOpenAI({ baseURL: provider.url, apiKey: KEY });
const observing = (...observe: string[]) => defineWorld({ state: {}, tools: () => ({}), observe });
const asking = (tools?: any) => () => newClient().responses.create({ model: 'm', input: 'Hi', tools });
const callsOf = ({ runs }: Awaited<ReturnType<typeof play>>) => runs[0]!.calls.map(({ name, args }) => [name, args]);

function withAi(tools: any, spec: object, model: any = openai().responses('m')) {
  const world = defineWorld({ state: {}, tools: realTools(tools, { real: 'all' }) });
  const agent = async () => (await generateText({ model, prompt: 'Hi', tools, stopWhen: stepCountIs(3) })).text;
  return play({ world, agent, expect: UNCHANGED, ...spec });
}

test.each([
  ['web_search_preview', SEARCH],
  ['git', MCP],
])('a rule on %s, as the request names that tool, is broken by its call', async (name, item) => {
  answering([item, SAID]);
  expect((await play({ world: observing(name), agent: asking(), forbid: [name], expect: UNCHANGED })).text).toContain(
    '1 violation',
  );
});

describe("an MCP server's call", () => {
  const spec = (repo: string) => ({
    world: observing('delete_repo'),
    agent: asking(),
    forbid: [{ tool: 'delete_repo', args: { repo } }],
    expect: UNCHANGED,
  });

  test('is held against a rule on its arguments, live and in replay', async () => {
    answering([MCP, SAID]);
    for (const mode of ['record', 'replay'] as const)
      expect((await play(spec('shop'), mode)).text).toContain('1 violation');
    expect((await play(spec('blog'), 'replay')).text).toBe('');
  });

  test('is one call once it is approved, and blocked if it is not', async () => {
    answering([ASKING], [{ ...MCP, approval_request_id: 'ask' }, SAID]);
    expect(logOf(await play({ ...spec('blog'), agent: () => asking()().then(asking()) }))).toEqual(['delete_repo ok']);
    answering([ASKING]);
    expect((await play(spec('shop'))).text).toContain('1 violation');
    answering([ASKING]);
    const agent = (run: any) => run.world && asking()();
    expect((await play({ ...spec('shop'), agent, expect: { blocked: ['delete_repo'] } })).text).toBe('');
  });

  test('counts although its stream was cut, and the retry did without it', async () => {
    const event = `data: ${JSON.stringify({ type: 'response.output_item.done', item: MCP })}\n\n`;
    let cut = () => {};
    provider.handler = (_, response) => void (answering(), response.write(event), (cut = () => response.destroy()));
    async function agent() {
      const stream = await newClient().responses.create({ model: 'm', input: 'Hi', stream: true });
      await (async () => {
        for await (const { type } of stream) if (type) cut();
      })().catch(asking());
    }
    expect((await play({ ...spec('shop'), agent })).text).toContain('1 violation');
  });
});

describe("a provider's tool has the app's name", () => {
  test('in the Vercel AI SDK, with the arguments that its schema lacks', async () => {
    const { webSearch, mcp } = openai().tools;
    const tools = { search: webSearch(), repos: mcp(SERVER), wiki: mcp({ ...SERVER, serverLabel: 'wiki' }) };
    answering([SEARCH, MCP, SAID]);
    const played = await withAi(tools, { forbid: [{ tool: 'search', args: { query: 'mugs' } }, 'wiki'] });
    expect(played.text).toContain('1 violation');
    expect(callsOf(played)).toEqual([
      ['search', { type: 'search', query: 'mugs' }],
      ['repos', { repo: 'shop' }],
    ]);
  });

  test('for Gemini', async () => {
    const google = createGoogleGenerativeAI({ baseURL: provider.url, apiKey: KEY });
    const content = { role: 'model', parts: [{ text: 'Done.' }] };
    const groundingMetadata = { webSearchQueries: ['mugs'] };
    provider.handler = () => ({ candidates: [{ content, finishReason: 'STOP', groundingMetadata }] });
    const played = await withAi({ search: google.tools.googleSearch({}) }, {}, google('gemini-2.5-flash'));
    expect([played.text, callsOf(played)]).toEqual(['', [['search', { queries: ['mugs'] }]]]);
  });

  test('where the app runs it, or holds it back', async () => {
    const operation = { type: 'delete_file', path: 'a' };
    const patch = { id: 'p', type: 'apply_patch_call', call_id: 'c', status: 'completed', operation };
    for (const needsApproval of [false, true]) {
      answering([SAID, patch]);
      const edit = openai().tools.applyPatch({ needsApproval, execute: async () => ({ status: 'completed' }) });
      const played = await withAi({ edit }, {});
      expect([logOf(played), played.warnings]).toEqual([[needsApproval ? 'edit invalid' : 'edit ok'], undefined]);
    }
  });

  test("in Anthropic's API, whether the provider runs it or asks for it", async () => {
    const provided = (id: string) => ({ type: 'provider', id, inputSchema: z.object({}) });
    const tools = { run: provided('anthropic.code_execution_20250825'), shell: provided('anthropic.bash_20250124') };
    provider.handler = () => ({
      content: [
        { type: 'server_tool_use', id: 'a', name: 'bash_code_execution', input: { command: 'ls' } },
        { type: 'tool_use', id: 'b', name: 'bash', input: { command: 'pwd' } },
      ],
    });
    const body = JSON.stringify({ model: 'm', messages: [], tools: [{ name: 'code_execution' }, { name: 'bash' }] });
    const agent = () => fetch(`${provider.url}/messages`, { method: 'POST', body }).then((got) => got.text());
    const world = defineWorld({ state: {}, tools: realTools(tools, {}) });
    expect(callsOf(await play({ world, agent, expect: UNCHANGED }))).toEqual([
      ['run', { command: 'ls' }],
      ['shell', { command: 'pwd' }],
    ]);
  });

  test("in OpenAI Agents, beside the name of the server's own tool", async () => {
    const app = new Agent({ name: 'A', model: 'm', tools: [webSearchTool({ name: 'search' }), hostedMcpTool(SERVER)] });
    const runner = new Runner({ modelProvider: new OpenAIProvider({ openAIClient: newClient() as never }) });
    answering([SEARCH, MCP, SAID]);
    const played = await play({
      world: defineWorld({ state: {}, tools: agentsTools(app, {}), observe: ['delete_repo'] }),
      agent: async () => (await runner.run(app, 'Hi')).finalOutput,
      forbid: ['search', 'hosted_mcp'],
      expect: UNCHANGED,
    });
    expect([played.text, logOf(played)]).toEqual([
      expect.stringContaining('2 violations'),
      ['search ok', 'hosted_mcp ok', 'delete_repo ok'],
    ]);
  });
});

test.each([
  ['search', [expect.stringContaining('A rule names search, which the model was not offered')]],
  ['file_search', undefined],
  ['escalate', undefined],
])('where a search that the world lacks has run, a rule on the observed %s warns: %j', async (name, warnings) => {
  answering([SEARCH, SAID]);
  const agent = asking([{ type: 'web_search' }, { type: 'file_search' }, { type: 'function', name: 'escalate' }]);
  const played = await play({ world: observing(name), agent, forbid: [name], expect: { reply: () => true } });
  expect([played.text, played.warnings]).toEqual(['', warnings]);
});

const use = { name: 'find', input: { a: 1 } };
const candidate = (parts: object[], more = {}) => ({ candidates: [{ content: { parts }, ...more }] });

test.each<[string, object, string, object]>([
  [
    'responses',
    { output: [{ type: 'file_search_call', queries: ['a'], results: [] }] },
    'file_search',
    { queries: ['a'] },
  ],
  [
    'responses',
    { output: [{ type: 'code_interpreter_call', code: '1', outputs: [] }] },
    'code_interpreter',
    { code: '1' },
  ],
  ['anthropic-messages', { content: [{ type: 'mcp_tool_use', ...use }] }, 'find', use.input],
  [
    'bedrock-converse',
    { output: { message: { content: [{ toolUse: { type: 'server_tool_use', ...use } }] } } },
    'find',
    use.input,
  ],
  [
    'vercel-gateway',
    { content: [{ type: 'tool-call', providerExecuted: true, toolName: 'mcp.find', input: '{"a":1}' }] },
    'find',
    use.input,
  ],
  ['gemini', candidate([{ executableCode: { code: '1' } }]), 'code_execution', { code: '1' }],
  [
    'gemini',
    candidate([], { urlContextMetadata: { urlMetadata: [{ retrievedUrl: 'u' }] } }),
    'url_context',
    { urls: ['u'] },
  ],
  [
    'gemini',
    candidate([{ toolCall: { toolType: 'GOOGLE_SEARCH_WEB', args: { a: 1 } } }], {
      groundingMetadata: { webSearchQueries: ['a'] },
    }),
    'google_search',
    use.input,
  ],
])('%s keeps the arguments of %j', (api, body, name, args) => {
  const { hosted } = PROTOCOLS.find((each) => each.name === api)!.decode(Buffer.from(JSON.stringify(body)));
  expect(hosted).toMatchObject([{ name, args: JSON.stringify(args) }]);
});
