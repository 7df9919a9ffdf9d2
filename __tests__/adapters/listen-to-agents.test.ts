import './fixtures/loopback-only';
import { z } from 'zod';
import { listenToSdks } from '../../src/sdk/listeners';
import { kindsOf, reportsOf } from './reports';

const CALL = { name: 'refund', callId: 'c1', args: '{"amount":9}' };
const REFUND = { type: 'function_call', callId: 'c1', name: 'refund', arguments: CALL.args };

/** An app whose model asks for this call and then replies. It loads the SDK only now. */
function appWith(toolOf: (sdk: any) => object, call: object = REFUND) {
  const sdk = require('@openai/agents');
  sdk.setTracingDisabled(true);
  const reply = { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: 'Done.' }] };
  const answers = [call, reply];
  async function getResponse() {
    await listenToSdks();
    return { usage: new sdk.Usage(), output: [answers.shift()] };
  }
  const agent = new sdk.Agent({ name: 'Desk', model: { getResponse }, tools: [toolOf(sdk)].flat() });
  return { sdk, agent, run: (input: unknown = 'Refund.') => sdk.run(agent, input) };
}

const refund = (options: object) => (sdk: any) =>
  sdk.tool({
    name: 'refund',
    description: '',
    parameters: z.object({ amount: z.number() }),
    execute: () => 1,
    ...options,
  });

test('no SDK is loaded for the listeners, and one that the app loads during its run is heard', async () => {
  const shell = (sdk: any) => sdk.shellTool({ needsApproval: true, shell: { run: jest.fn() } });
  const reports = await reportsOf(async () => {
    expect(Object.keys(require.cache).filter((path) => /@openai|@langchain/.test(path))).toEqual([]);
    const call = { type: 'shell_call', callId: 'c1', status: 'completed', action: { commands: ['ls'] } };
    expect((await appWith(shell, call).run()).interruptions).toHaveLength(1);
  });
  expect(reports).toEqual([{ kind: 'held', name: 'shell', callId: 'c1' }]);
});

test("a call's start is reported before its code runs, and an error is never reported as a result", async () => {
  let before: string[] = [];
  const reports = await reportsOf((sofar) => {
    function execute() {
      before = kindsOf(sofar);
      throw new Error('Down.');
    }
    return appWith(refund({ execute })).run();
  });
  expect([before, reports]).toEqual([['started'], [{ kind: 'started', ...CALL }]]);
});

test('a tool in a namespace has the name that the model used', async () => {
  const shop = (sdk: any) => sdk.toolNamespace({ name: 'shop', description: 'A shop', tools: [refund({})(sdk)] });
  expect(await reportsOf(() => appWith(shop, { ...REFUND, namespace: 'shop' }).run())).toMatchObject([
    { name: 'shop.refund' },
  ]);
});

test('a call that a guardrail rejects is not reported as started', async () => {
  const run = async () => ({ behavior: { type: 'rejectContent', message: 'No.' } });
  expect(await reportsOf(() => appWith(refund({ inputGuardrails: [{ name: 'cap', run }] })).run())).toEqual([]);
});

test.each([
  ['approve', ['held', 'started']],
  ['reject', ['held', 'denied']],
])('a call that waits, and that the app then tells its stored state to %s, is %j', async (decide, kinds) => {
  const reports = await reportsOf(async () => {
    const { sdk, agent, run } = appWith(refund({ needsApproval: true }));
    const first = await run();
    const state = await sdk.RunState.fromString(agent, first.state.toString());
    state[decide](state.getInterruptions()[0]);
    expect((await run(state)).finalOutput).toBe('Done.');
    expect(first.interruptions).toHaveLength(1);
  });
  expect([kindsOf(reports), reports]).toMatchObject([kinds, [CALL, CALL]]);
});

test.each<[string, (sdk: any, to: object) => object[], string[]]>([
  ['transfer_to_Billing', (_, to) => [to], ['transfer_to_Billing']],
  ['escalate', (sdk, to) => [sdk.handoff(to, { toolNameOverride: 'escalate' })], ['escalate']],
  ['escalate', (sdk, to) => [to, sdk.handoff(to, { toolNameOverride: 'escalate' })], []],
])('the handoff %s is reported as returned only where its name is certain', async (name, handoffsTo, names) => {
  const { sdk, agent, run } = appWith(() => [], { ...REFUND, name, arguments: '{}' });
  agent.handoffs = handoffsTo(sdk, new sdk.Agent({ name: 'Billing', model: agent.model }));
  expect(await reportsOf(() => run())).toEqual(names.map((name) => ({ kind: 'returned', name })));
});

test("the app's own hooks still fire", async () => {
  const { sdk, agent } = appWith(refund({}));
  const [runner, hook] = [new sdk.Runner(), jest.fn()];
  runner.on('agent_tool_start', hook);
  await reportsOf(() => runner.run(agent, 'Refund.'));
  expect(hook).toHaveBeenCalledTimes(1);
});
