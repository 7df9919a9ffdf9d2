// Needs a python3 that has fixtures/requirements.txt installed.
import { LLMock } from '@copilotkit/aimock';
import { projectWith, providerAt } from './support';

// Python starts anew for each run.
jest.setTimeout(400_000);

const project = projectWith('pydantic.ts');
const QUIET = { PYDANTIC_AI_NO_BANNER: '1', FASTMCP_CHECK_FOR_UPDATES: 'off', AGENT_SCENARIOS_STRICT: 'true' };

async function passesWith(env: Record<string, string>) {
  expect((await project.jest([], { ...QUIET, ...env })).output).toContain('6/6 scenarios passed');
  const apis = project.results().scenarios.map(({ runs }) => runs[0]!.traffic.map(({ api }) => api));
  const each = ['chat-completions', 'responses', 'anthropic-messages'].flatMap((api) => Array(2).fill([api, api]));
  expect(apis).toEqual(each);
}

test('a script answers Pydantic AI', () => passesWith({ ...providerAt('http://127.0.0.1:9'), SCRIPTED: '1' }));

test('Pydantic AI is recorded from a provider, and replays once that has stopped', async () => {
  const provider = new LLMock({ port: 0 });
  provider.on({ hasToolResult: true }, { content: 'Noted.' });
  provider.on({ userMessage: 'milk' }, { toolCalls: [{ name: 'add_note', arguments: '{"text":"milk"}' }] });
  const env = providerAt(await provider.start());
  await passesWith({ ...env, AGENT_SCENARIOS_MODE: 'record' }).finally(() => provider.stop());
  await passesWith({ ...env, AGENT_SCENARIOS_MODE: 'replay' });
});
