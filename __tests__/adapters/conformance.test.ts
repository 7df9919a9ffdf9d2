import { LLMock } from '@copilotkit/aimock';
import type { Results } from '../../src';
import { CASES } from './fixtures/cases';
import { projectWith, providerAt } from './support';

const STREAMING = [
  'openai chat',
  'openai runTools',
  'openai Responses',
  'ai on Responses',
  'ai on chat',
  'OpenAI Agents',
  'LangChain createAgent',
  'LangGraph ToolNode',
  'Anthropic toolRunner',
  'Anthropic loop',
];
const AGENTS = [...STREAMING, ...STREAMING.map((name) => `${name}, streamed`), 'MCP in memory', 'MCP over HTTP'];

let results: Results;
let output: string;
let requestsThatEscaped: unknown[];

beforeAll(async () => {
  const provider = new LLMock({ port: 0 });
  const project = projectWith('conformance.ts');
  ({ output } = await project.jest([], providerAt(await provider.start())));
  requestsThatEscaped = provider.getRequests();
  await provider.stop();
  results = project.results();
  if (results.problems.length > 0) throw new Error(output);
});

test('no request reaches the provider, or sets out for another host', () => {
  expect(requestsThatEscaped).toEqual([]);
  expect(output.match(/Stopped a request.*/g)).toBeNull();
});

describe.each(AGENTS)('%s', (agent) => {
  test.each(Object.entries(CASES))('%s', (title, { log, notes = [], told, forbidden, mayStop }) => {
    const { runs } = results.scenarios.find((found) => found.variant === agent && found.title === title)!;
    expect(runs).not.toEqual([]);
    for (const { calls, changes, violations, findings, reply, outcome, traffic } of runs) {
      expect(calls.map(({ name, status }) => `${name} ${status}`).sort()).toEqual(log.toSorted());
      expect(changes).toMatchObject(notes.map((after) => ({ after })));
      expect(violations.map(({ tool }) => tool)).toEqual(forbidden ? ['wipe'] : []);
      if (mayStop) continue;
      expect({ findings, reply, outcome }).toEqual({
        findings: forbidden ? [expect.anything()] : [],
        reply: 'Done.',
        outcome: forbidden ? 'failed' : 'passed',
      });
      const heard = traffic.flatMap(({ sent }) => sent).filter(({ role }) => role === 'tool');
      expect(heard).toHaveLength(log.length);
      if (told) expect(heard.map(({ text }) => text).join('\n')).toMatch(told);
    }
  });
});
