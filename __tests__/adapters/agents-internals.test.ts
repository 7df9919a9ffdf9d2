import './fixtures/loopback-only';
import { dirname, join } from 'node:path';
import { z } from 'zod';

// Each test stands in for a later release of the OpenAI Agents SDK, in which one thing that is not public has changed.

const CORE = dirname(require.resolve('@openai/agents-core', { paths: [dirname(require.resolve('@openai/agents'))] }));

let mocked: string;
afterEach(() => jest.dontMock(mocked));

/** Loads the SDK and this package anew, with these exports of one of the SDK's files replaced. */
function releaseWith(file: string, edit: (actual: any) => object) {
  jest.resetModules();
  mocked = join(CORE, file);
  jest.doMock(mocked, () => ({ __esModule: true, ...jest.requireActual(mocked), ...edit(jest.requireActual(mocked)) }));
  const execute = jest.fn(() => Promise.reject(new Error('Down.')));
  const pay = require('@openai/agents').tool({ name: 'pay', description: '', parameters: z.object({}), execute });
  const declare = () => require('../../src/sdk/openai-agents').realTools([pay], { real: 'all' });
  async function call() {
    const { Engine } = require('../../src/core/world/engine');
    const { blueprintOf } = require('../../src/core/world/blueprint');
    const { defineWorld } = require('../../src/run/define-world');
    const engine = new Engine(blueprintOf(defineWorld({ state: {}, tools: declare() })));
    return (await engine.submit('pay', {})).record;
  }
  return { declare, call, execute };
}

test.each([
  ['utils/internal.js', 'prepareFunctionToolInput', "how a tool's arguments are parsed"],
  ['utils/internal.js', 'setFunctionToolPreparedInput', "how a tool's arguments are parsed"],
  ['utils/internal.js', 'hasDynamicFunctionToolApprovalPolicy', 'whether a tool has an approval gate'],
  ['agentToolSourceRegistry.js', 'getAgentToolSourceAgent', 'which agent is behind a tool'],
])('realTools() refuses a release whose %s lacks %s', (file, name, lack) => {
  const { declare } = releaseWith(file, () => ({ [name]: undefined }));
  expect(declare).toThrow(`this version of "@openai/agents" does not tell ${lack}`);
});

test('a thrown error is an error, whatever words the SDK has for it', async () => {
  const { call, execute } = releaseWith('tracing/index.js', ({ getCurrentSpan }) => ({
    getCurrentSpan: () => ({ setError: () => getCurrentSpan().setError({ message: 'In other words' }) }),
  }));
  expect(await call()).toMatchObject({ status: 'error', error: expect.stringContaining('error occurred') });
  expect(execute).toHaveBeenCalledTimes(1);
});

test('no real tool runs under a release that tells no span of a thrown error', async () => {
  const { call, execute } = releaseWith('tracing/index.js', () => ({ getCurrentSpan: () => undefined }));
  expect(await call()).toMatchObject({ status: 'error', error: expect.stringContaining('whether a tool has thrown') });
  expect(execute).not.toHaveBeenCalled();
});
