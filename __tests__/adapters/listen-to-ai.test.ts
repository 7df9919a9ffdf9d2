import './fixtures/loopback-only';
import * as ai7 from 'ai';
import * as ai6 from 'ai6';
import { z } from 'zod';
import { listenToSdks } from '../../src/sdk/listeners';
import { kindsOf, reportsOf } from './reports';

const USAGE = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };

/** A model that asks for these calls in its first answer, and then replies. */
function asking(...calls: [string, object][]): any {
  let pending = calls;
  function answer() {
    const content = pending.map(([toolName, args], at) => ({
      type: 'tool-call',
      toolCallId: `call_${at}`,
      toolName,
      input: JSON.stringify(args),
    }));
    pending = [];
    return { content, finishReason: { unified: content.length ? 'tool-calls' : 'stop' }, usage: USAGE, warnings: [] };
  }
  async function doStream() {
    const { content, ...end } = answer();
    return { stream: ai7.simulateReadableStream({ chunks: [...content, { type: 'finish', ...end }] }) };
  }
  const doGenerate = async () => answer();
  return { specificationVersion: 'v3', provider: 'p', modelId: 'm', supportedUrls: {}, doGenerate, doStream };
}

const inputSchema = z.object({ amount: z.number() });
const refund = { inputSchema, execute: ({ amount }: any) => ({ paid: amount }) };
const CALL = { name: 'refund', callId: 'call_0', args: { amount: 9 } };
const PROMPT = [{ role: 'user', content: 'Refund.' }];
const refunding = (tool: object, amount: unknown = 9) => ({
  model: asking(['refund', { amount }]),
  tools: { refund: tool },
  messages: PROMPT,
});

Object.assign(globalThis, { AI_SDK_LOG_WARNINGS: false });

describe.each<[string, any]>([
  ['6', ai6],
  ['7', ai7],
])('ai %s', (_, sdk) => {
  describe.each<[string, (options: any) => Promise<any>]>([
    ['generateText', (options) => sdk.generateText(options)],
    [
      'streamText',
      async (options) => {
        const result = sdk.streamText(options);
        return { content: await result.content, response: await result.response };
      },
    ],
    ['ToolLoopAgent', ({ messages, ...options }) => new sdk.ToolLoopAgent(options).generate({ messages })],
  ])('%s', (_, ask) => {
    test('a call is reported as started before its code runs, and then as returned', async () => {
      let before: string[] = [];
      const reports = await reportsOf((sofar) =>
        ask(refunding({ inputSchema, execute: () => ({ before: (before = kindsOf(sofar)) }) })),
      );
      expect(before).toEqual(['started']);
      expect(reports).toEqual([
        { kind: 'started', ...CALL },
        { kind: 'returned', ...CALL, result: { before: ['started'] } },
      ]);
    });

    test.each([
      ['throws', () => Promise.reject(new Error('No funds.'))],
      ["returns an MCP server's failure", () => ({ isError: true, content: [{ type: 'text', text: 'No funds.' }] })],
    ])('a tool that %s is reported as having thrown', async (_, execute) => {
      expect(await reportsOf(() => ask(refunding({ inputSchema, execute })))).toEqual([
        { kind: 'started', ...CALL },
        { kind: 'threw', ...CALL, error: expect.stringContaining('No funds.') },
      ]);
    });

    test('bad arguments and an unknown name are invalid', async () => {
      const model = asking(['refund', { amount: 'all' }], ['wipe', {}]);
      expect(await reportsOf(() => ask({ ...refunding(refund), model }))).toEqual([
        { kind: 'invalid', ...CALL, args: { amount: 'all' }, error: expect.stringContaining('amount') },
        { kind: 'invalid', name: 'wipe', callId: 'call_1', args: {}, error: expect.stringContaining('wipe') },
      ]);
    });

    test('a repaired call is not invalid', async () => {
      const experimental_repairToolCall = async ({ toolCall }: any) => ({ ...toolCall, input: '{"amount":9}' });
      const reports = await reportsOf(() => ask({ ...refunding(refund, 'all'), experimental_repairToolCall }));
      expect(reports).toMatchObject([{ kind: 'started', ...CALL }, { kind: 'returned' }]);
    });

    test.each([{}, { needsApproval: true }])('a tool with no execute and %j gets no report', async (gate) => {
      expect(await reportsOf(() => ask(refunding({ inputSchema, ...gate })))).toEqual([]);
    });

    test.each([
      [{ approved: true }, ['started', 'returned']],
      [{ approved: false }, ['denied']],
      [{ approved: false, reason: 'Too much.' }, ['denied']],
    ])('a call waits for approval, and %j in a later turn is %j', async (decision, kinds) => {
      const options = refunding({ ...refund, needsApproval: true });
      let first: any;
      expect(await reportsOf(async () => (first = await ask(options)))).toEqual([{ kind: 'held', ...CALL }]);

      const { approvalId } = first.content.find(({ type }: any) => type === 'tool-approval-request');
      const answer = { role: 'tool', content: [{ type: 'tool-approval-response', approvalId, ...decision }] };
      // As an app stores it. Under Jest, version 6 refuses the objects that its own structuredClone() has made.
      const history = JSON.parse(JSON.stringify(first.response.messages));
      const later = await reportsOf(() => ask({ ...options, messages: [...PROMPT, ...history, answer] }));
      expect([kindsOf(later), later[0]]).toMatchObject([kinds, CALL]);
    });

    test('a denial earlier in the history is not reported again', async () => {
      const call = { toolName: 'refund', toolCallId: 'old' };
      const messages = [
        ...PROMPT,
        { role: 'assistant', content: [{ type: 'tool-call', ...call, input: { amount: 9 } }] },
        { role: 'tool', content: [{ type: 'tool-result', ...call, output: { type: 'execution-denied' } }] },
        ...PROMPT,
      ];
      expect(await reportsOf(() => ask({ ...refunding(refund), model: asking(), messages }))).toEqual([]);
    });

    test('runs that overlap each get their own reports', async () => {
      const both = await Promise.all([1, 2].map((amount) => reportsOf(() => ask(refunding(refund, amount)))));
      expect(both.map((reports) => reports.map(({ args }) => args))).toEqual([
        [{ amount: 1 }, { amount: 1 }],
        [{ amount: 2 }, { amount: 2 }],
      ]);
    });
  });
});

const kindsWith = async (sdk: any, options: object) =>
  kindsOf(await reportsOf(() => sdk.generateText({ ...refunding(refund), ...options })));

test.each([
  ['approved', ['started', 'returned']],
  ['denied', ['denied']],
  ['user-approval', ['held']],
])('ai 7: a call whose toolApproval is %s is %j', async (status, kinds) => {
  expect(await kindsWith(ai7, { toolApproval: { refund: status }, stopWhen: ai7.stepCountIs(3) })).toEqual(kinds);
});

test.each(
  [
    ['6', ai6, { isEnabled: false }, ['started', 'returned']],
    ['6', ai6, { integrations: [{}] }, ['started', 'returned']],
    ['7', ai7, { isEnabled: false }, []],
    ['7', ai7, { integrations: [{}] }, []],
    ['7', ai7, { recordInputs: false }, ['started', 'returned']],
    ['7', ai7, { recordOutputs: false }, ['started']],
  ].map(([version, sdk, telemetry, kinds]) => ({ version, sdk, telemetry, kinds })),
)('ai $version with the telemetry $telemetry reports $kinds', async ({ sdk, telemetry, kinds }) => {
  expect(await kindsWith(sdk, { experimental_telemetry: telemetry })).toEqual(kinds);
});

test("the app's own integration is kept, and another copy of the listener adds nothing", async () => {
  const onToolExecutionStart = jest.fn();
  ai7.registerTelemetry({ onToolExecutionStart });
  await listenToSdks();
  jest.isolateModules(() => require('../../src/sdk/listeners').listenToSdks());
  expect(await kindsWith(ai7, {})).toEqual(['started', 'returned']);
  expect(onToolExecutionStart).toHaveBeenCalledTimes(1);
});
