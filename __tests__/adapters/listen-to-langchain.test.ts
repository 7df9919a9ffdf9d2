import { asking, CLIENT, fakeProvider } from './in-process';
import { ToolMessage } from '@langchain/core/messages';
import { tool } from '@langchain/core/tools';
import { Command, interrupt, MemorySaver } from '@langchain/langgraph';
import { ChatOpenAI } from '@langchain/openai';
import { createAgent, humanInTheLoopMiddleware } from 'langchain';
import { z } from 'zod';
import { kindsOf, reportsOf } from './reports';

const schema = z.object({ n: z.number() });
const CALL = { name: 'act', callId: 'call_0', args: { n: 7 } };
const THREAD = { configurable: { thread_id: 't' } };

function appWith(func: (args: any, config: any) => unknown, middleware: any[] = []) {
  const { fetch } = fakeProvider(asking({ n: 7 }), { content: 'Done.' });
  const model = new ChatOpenAI({ model: 'm', apiKey: 'none', configuration: { ...CLIENT, fetch } });
  const tools = [tool(func, { name: 'act', schema })];
  const agent = createAgent({ model, tools, middleware, checkpointer: new MemorySaver() });
  return (input: any = { messages: [{ role: 'user', content: 'Act.' }] }) => agent.invoke(input, THREAD);
}

const message = (status: 'error') => new ToolMessage({ status, content: 'Down.', tool_call_id: 'call_0' });

test.each<[string, () => unknown, object]>([
  ['returns', () => 'Paid.', { kind: 'returned', result: 'Paid.' }],
  ['throws', () => Promise.reject(new Error('Down.')), { kind: 'threw', error: 'Down.' }],
  ['returns a failed message', () => message('error'), { kind: 'threw', error: 'Down.' }],
  ['returns a Command', () => new Command({ update: { messages: [message('error')] } }), { kind: 'started' }],
])('a tool that %s', async (_, func, report) => {
  expect(await reportsOf(() => appWith(func)())).toEqual([{ ...CALL, ...report }]);
});

test("a tool that the app's code invokes is no call of the model's, and a call that is handed on is one call", async () => {
  const inner = tool(() => 'Paid.', { name: 'inner', schema });
  async function func(args: any, config: any) {
    await inner.invoke(args, config);
    return inner.invoke(config.toolCall);
  }
  expect(await reportsOf(() => appWith(func)())).toEqual([{ kind: 'returned', ...CALL, result: 'Paid.' }]);
});

test('a tool that interrupts its graph is reported once, when it ends', async () => {
  const run = appWith(() => interrupt('Sure?'));
  expect(await reportsOf(() => run())).toEqual([]);
  expect(kindsOf(await reportsOf(() => run(new Command({ resume: 'Yes.' }))))).toEqual(['returned']);
});

test.each([
  [{}, { decisions: [{ type: 'approve' }] }, ['returned']],
  [{}, { decisions: [{ type: 'reject' }] }, []],
  [{ interruptMode: 'per_call' }, { type: 'approve' }, ['returned']],
])('humanInTheLoopMiddleware with %j holds a call, and after %j reports %j', async (options, resume, kinds) => {
  const run = appWith(() => 'Paid.', [humanInTheLoopMiddleware({ interruptOn: { act: true }, ...options })]);
  expect(await reportsOf(() => run())).toMatchObject([{ kind: 'held', name: 'act', args: { n: 7 } }]);
  expect(kindsOf(await reportsOf(() => run(new Command({ resume }))))).toEqual(kinds);
});
