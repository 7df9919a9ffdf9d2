import { Readable } from 'node:stream';
import { AIMessage, HumanMessage } from '@langchain/core/messages';
import { FakeListChatModel } from '@langchain/core/utils/testing';
import { MessagesAnnotation, StateGraph } from '@langchain/langgraph';
import { readReply } from '../../src/run/read-reply';
import { play } from '../model/stage';

const read = (reply: unknown) => readReply(reply, new AbortController().signal);
const NO_WORDS = "has none of the assistant's words";

describe('AG-UI', () => {
  const sse = (...events: object[]) => new Response(events.map((each) => `data: ${JSON.stringify(each)}\n\n`).join(''));
  const [started, finished] = [{ type: 'RUN_STARTED' }, { type: 'RUN_FINISHED' }];
  const run = (...events: object[]) => sse(started, ...events, finished);
  const start = (messageId: string, role?: string) => ({ type: 'TEXT_MESSAGE_START', messageId, role });
  const content = (messageId: string, delta: unknown) => ({ type: 'TEXT_MESSAGE_CONTENT', messageId, delta });
  const chunk = (delta: string, more = {}) => ({ type: 'TEXT_MESSAGE_CHUNK', delta, ...more });
  const said = (id: string, text: string, role = 'assistant') => ({ id, role, content: text });
  const snapshot = (...messages: object[]) => ({
    type: 'MESSAGES_SNAPSHOT',
    messages: [said('0', 'Old'), said('1', 'Hi', 'user'), ...messages],
  });
  const call = { type: 'TOOL_CALL_START', toolCallId: 'c', toolCallName: 'refund' };
  const result = { type: 'TOOL_CALL_RESULT', toolCallId: 'c', content: 'Fix the errors and try again.' };
  const thoughts = ['REASONING_MESSAGE_CONTENT', 'THINKING_TEXT_MESSAGE_CONTENT'].map((type) => ({
    type,
    delta: 'Hm',
  }));

  test.each<[string, Response, string]>([
    [
      'messages by turns',
      run(start('a'), start('b'), content('a', 'O'), content('b', 'Two'), content('a', 'ne')),
      'One\nTwo',
    ],
    ['chunks', run(chunk('O', { messageId: 'a' }), chunk('ne'), chunk('Two', { messageId: 'b' })), 'One\nTwo'],
    [
      'other roles',
      run(
        start('u', 'user'),
        content('u', 'Hi'),
        chunk('x', { messageId: 's', role: 'system' }),
        chunk('y'),
        content('a', 'One'),
      ),
      'One',
    ],
    ['reasoning and results', run(...thoughts, call, result, content('a', 'One')), 'One'],
    ['a snapshot alone', run(snapshot(said('t', 'Paid', 'tool'), said('a', 'One'))), 'One'],
    [
      'a snapshot of what was streamed',
      run(content('a', 'One'), snapshot(said('z', 'One'), said('b', 'Two'))),
      'One\nTwo',
    ],
    ['a message that is rewritten', run(content('a', 'PIN 12'), snapshot(said('a', 'PIN **'))), 'PIN 12\nPIN **'],
    [
      'a resumed run',
      sse(
        { ...started, input: { messages: [said('a', 'One')] } },
        snapshot(said('a', 'One'), said('b', 'Two')),
        finished,
      ),
      'Two',
    ],
    [
      'an interrupt',
      sse(started, { ...finished, outcome: { type: 'interrupt', interrupts: [{ message: 'Sure?' }] } }),
      'Sure?',
    ],
    ["LangGraph's interrupt", run({ type: 'CUSTOM', name: 'on_interrupt', value: 'Sure?' }), 'Sure?'],
    ["only a call of the front end's tool", run(call), ''],
  ])('reads %s, and reports no call', async (_, response, text) => {
    expect(await read(response)).toEqual({ text });
  });

  test.each<[string, Response, string]>([
    ['an error', sse(started, content('a', 'I'), { type: 'RUN_ERROR', message: 'Oops.' }), 'Oops.'],
    ['no end', sse(started, content('a', 'I')), 'ended before'],
    ['a second run with no end', sse(started, content('a', 'I'), finished, started), 'ended before'],
    [
      'a cancelled run',
      sse(started, content('a', 'I'), { ...finished, outcome: { type: 'cancelled' } }),
      'ended before',
    ],
    ['words in the state', run(call, { type: 'STATE_SNAPSHOT', snapshot: { answer: 'refund' } }), NO_WORDS],
    ['words in the result', sse(started, call, { ...finished, result: 'refund' }), NO_WORDS],
    ['only earlier turns', run(snapshot()), NO_WORDS],
    ['a piece that is no text', run(content('a', 'I'), content('a', { text: 'refund' })), NO_WORDS],
    ["an event of the app's own", run(content('a', 'I'), { type: 'TOKEN', text: 'refund' }), NO_WORDS],
    [
      'protobuf',
      new Response('\0\0\0\x02re', { headers: { 'content-type': 'application/vnd.ag-ui.event+proto' } }),
      NO_WORDS,
    ],
  ])('a check of absence does not pass with %s', async (_, response, words) => {
    const { text } = await play({ agent: () => response, expect: { reply: { not: 'refund' } } });
    expect(text).toContain(words);
  });
});

describe('LangGraph', () => {
  type Event = [name: string, data: unknown];
  const sse = (...events: Event[]) =>
    new Response(
      [['metadata', { run_id: 'r' }], ...events]
        .map(([name, data]) => `event: ${name}\r\ndata: ${JSON.stringify(data)}\r\n\r\n`)
        .join(''),
    );
  const ai = (id: string, content: unknown) => ({ type: 'ai', id, content });
  const history = [
    { type: 'human', id: 'h', content: 'Hi' },
    ai('old', 'Old'),
    { type: 'human', id: 'i', content: 'Go' },
  ];
  const tool = { type: 'tool', id: 't', content: 'Paid', tool_call_id: 'c', status: 'success' };
  const piece = (content: unknown, name = 'messages'): Event => [
    name,
    [{ type: 'AIMessageChunk', id: 'a', content }, {}],
  ];
  const values = (...messages: object[]): Event => ['values', { messages: [...history, ...messages] }];
  const update = (messages: unknown): Event => ['updates', { node: { messages } }];
  const partial = (text: string): Event => ['messages/partial', [ai('a', text)]];
  const done = ai('a', 'Done');

  test.each<[string, Event[], string]>([
    ['values', [values(), values(ai('b', 'Wait')), values(ai('b', 'Wait'), tool, done)], 'Wait\nDone'],
    ['a resumed run', [values(ai('b', 'Wait')), values(ai('b', 'Wait'), tool, done)], 'Done'],
    ['updates', [update([tool]), ['updates', { idle: null }], update(done)], 'Done'],
    [
      'updates as a node wrote them',
      [update([['assistant', 'One']]), update([{ role: 'assistant', content: 'Two' }]), update('Hi')],
      'One\nTwo',
    ],
    ['two updates by one node', [['updates', { node: [{ n: 1 }, { messages: [done] }] }]], 'Done'],
    [
      'a subgraph',
      [piece('Do', 'messages|inner:1'), piece('ne', 'messages|inner:1'), update([...history, done])],
      'Done',
    ],
    [
      'content blocks',
      [piece([{ type: 'thinking', thinking: 'Hm' }]), piece([{ type: 'text', text: 'Done' }])],
      'Done',
    ],
    [
      'partial messages',
      [['messages/complete', history], partial('Do'), partial('Done'), ['messages/complete', [done, tool]]],
      'Done',
    ],
    [
      'every mode at once',
      [values(), partial('Do'), piece('Do'), partial('Done'), piece('ne'), ['custom', 1], update([done]), values(done)],
      'Done',
    ],
    ['interrupts', [['updates', { __interrupt__: [{ value: 'Sure?' }, { value: { pay: 1 } }] }]], 'Sure?\n{"pay":1}'],
  ])('reads %s from the server and from its client, and reports no call', async (_, events, text) => {
    expect(await read(sse(...events))).toEqual({ text });
    expect(await read(Readable.from(events.map(([event, data]) => ({ event, data }))))).toEqual({ text });
  });

  test.each<[string, unknown, string]>([
    ['an error', sse(piece('I'), ['error', { error: 'RuntimeError', message: 'Oops.' }]), 'Oops.'],
    ["an error from the server's client", Readable.from([{ event: 'error', data: { message: 'Oops.' } }]), 'Oops.'],
    ['only earlier turns', sse(values(), values(tool)), NO_WORDS],
    ['words elsewhere in the state', sse(['updates', { node: { answer: 'refund' } }]), NO_WORDS],
    ["an event of the app's own", sse(piece('I'), ['token', 'refund']), NO_WORDS],
    ['a message of no known form', sse(piece('I'), update([{ text: 'refund' }])), NO_WORDS],
    [
      'an event that is cut',
      new Response(`event: messages\ndata: ${JSON.stringify(piece('I')[1])}\n\nevent: messages\ndata: [{"ty`),
      NO_WORDS,
    ],
    [
      'pieces in the form of a state',
      Readable.from(['I', 'ref', 'und'].map((text) => ({ messages: [ai(text, text)] }))),
      NO_WORDS,
    ],
  ])('a check of absence does not pass with %s', async (_, reply, words) => {
    const { text } = await play({ agent: () => reply, expect: { reply: { not: 'refund' } } });
    expect(text).toContain(words);
  });

  const modes = ['values', 'updates', 'messages'] as const;
  test.each([...modes, [...modes]].map((mode) => [mode]))('reads graph.stream() in the mode %s', async (streamMode) => {
    const model = new FakeListChatModel({ responses: ['Done'] });
    const inner = new StateGraph(MessagesAnnotation)
      .addNode('agent', async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
      .addEdge('__start__', 'agent')
      .compile();
    const outer = new StateGraph(MessagesAnnotation).addNode('inner', inner).addEdge('__start__', 'inner').compile();
    const input = () => ({ messages: [new HumanMessage('Hi'), new AIMessage('Old'), new HumanMessage('Go')] });
    expect(await read(await inner.stream(input(), { streamMode }))).toEqual({ text: 'Done' });
    expect(await read(await outer.stream(input(), { streamMode, subgraphs: true }))).toEqual({ text: 'Done' });
  });
});
