import { CLIENT, logOf, making, scenarioOf, toldOf } from './support';
import { Agent, handoff, OpenAIProvider, Runner, setTracingDisabled, tool, webSearchTool } from '@openai/agents';
import OpenAI from 'openai';
import { z } from 'zod';
import { realTools } from '../../src/sdk/openai-agents';
import { defineWorld } from '../../src/index';

setTracingDisabled(true);

const runner = new Runner({ modelProvider: new OpenAIProvider({ openAIClient: new OpenAI(CLIENT) as never }) });
const ran: unknown[] = [];
const parameters = z.object({ amount: z.coerce.number() });
const refund = tool({
  name: 'refund',
  description: 'Refunds',
  parameters,
  needsApproval: async (_, { amount }) => amount === 900,
  errorFunction: (_, error) => `Own words: ${(error as Error).message}`,
  execute: (args) => ran.push(args),
});
const lookUp = tool({
  name: 'look_up',
  description: 'Looks up',
  parameters: z.object({}),
  errorFunction: () => 'Try later.',
  execute: (_, run) => (run?.context as { user: string }).user.toUpperCase(),
});
const clerk = new Agent({ name: 'Clerk', model: 'm', tools: [lookUp] });
const billing = new Agent({ name: 'Billing', model: 'm', tools: [refund] });
const askClerk = clerk.asTool({ toolName: 'ask_clerk', toolDescription: 'Asks' });
const triage = new Agent({ name: 'Triage', model: 'm', tools: [askClerk], handoffs: [billing] });
billing.handoffs = [handoff(triage, { toolNameOverride: 'back' })];

const world = defineWorld({
  state: { refunds: [] as number[] },
  tools: realTools(triage, {
    real: ['look_up'],
    fake: {
      refund({ amount }, { state }) {
        if (amount < 0) throw new Error('Not below zero.');
        state.refunds.push(amount);
      },
    },
  }),
});
const run = scenarioOf(world, (request) => runner.run(triage, request, { context: { user: 'ann' } }));

afterEach(() => expect(ran).toEqual([]));

test('a handoff is logged, and the tools behind it go through the world', async () => {
  const script = making(['transfer_to_Billing'], ['refund', { amount: '5' }], ['back']);
  const result = await run({
    script,
    expect: { changes: { refunds: { created: [5] } }, calls: ['transfer_to_Billing'] },
  });
  expect([result.text, result.warnings]).toEqual(['', undefined]);
  expect(logOf(result)).toEqual(['transfer_to_Billing ok', 'refund ok', 'back ok']);
  expect((await run({ script, forbid: ['back'], expect: { changes: 'any' } })).text).toContain('1 violation');
});

test("an agent as a tool is logged, and its own tools run with the app's context", async () => {
  const result = await run({ script: [...making(['ask_clerk', { input: 'Who?' }], ['look_up']), { say: 'Ann.' }] });
  expect([result.text, logOf(result), toldOf(result)]).toEqual(['', ['ask_clerk ok', 'look_up ok'], ['ANN', 'Done.']]);
});

test('an agent as a tool may be faked', async () => {
  const faked = defineWorld({ state: {}, tools: realTools(triage, { real: 'all', fake: { ask_clerk: () => 'Bo.' } }) });
  expect(toldOf(await run({ world: faked, script: making(['ask_clerk', { input: 'Who?' }]) }))).toEqual(['Bo.']);
});

test("the app's gate stands before a fake, and sees the arguments as its schema gives them", async () => {
  const script = making(['transfer_to_Billing'], ['refund', { amount: '900' }]);
  const held = await run({ script: script.slice(0, -1), expect: { blocked: ['refund'] } });
  expect([held.text, logOf(held)]).toEqual(['', ['transfer_to_Billing ok', 'refund invalid']]);

  async function body({ reply: { state, interruptions } }: any) {
    state.approve(interruptions[0]);
    await runner.run(triage, state);
  }
  expect((await run({ script, expect: { changes: { refunds: { created: [900] } } } }, 'live', { body })).text).toBe('');
});

test("a fake's error and a fault go through the tool's own errorFunction", async () => {
  const script = making(['transfer_to_Billing'], ['refund', { amount: '1' }], ['refund', { amount: '-1' }]);
  expect(toldOf(await run({ script, faults: [{ tool: 'refund' }] }))?.slice(1)).toEqual([
    'Own words: The service is unavailable.',
    'Own words: Not below zero.',
  ]);
});

test('an error that an errorFunction has put in other words is still an error', async () => {
  const result = await run({ agent: () => runner.run(clerk, 'Who?'), script: making(['look_up']) });
  expect([logOf(result), toldOf(result)]).toEqual([['look_up error'], ['Try later.']]);
});

test('a hosted tool is observed, and what is only observed takes no fake and no fault', async () => {
  const searcher = new Agent({ name: 'S', tools: [webSearchTool()] });
  expect(Object.keys(defineWorld({ state: {}, tools: realTools(searcher, {}) }).create().tools)).toEqual([
    'web_search',
  ]);
  expect(() => realTools(searcher, { fake: { web_search() {} } })).toThrow('has no code of its own to fake');
  await expect(run({ faults: [{ tool: 'back' }] })).rejects.toThrow('back is only observed');
});

test('a tool whose calls cannot be seen is refused', () => {
  expect(() => realTools([{ type: 'shell', name: 'sh' } as never], { real: 'all' })).toThrow(
    '"sh" is a tool of the type "shell"',
  );
});
