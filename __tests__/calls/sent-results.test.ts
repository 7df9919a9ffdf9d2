import type { ModelRequest } from '../../src/edge/model/model-request';
import { messagesIn } from '../../src/edge/model/protocols/conversation';
import { argumentsOf, SentResults } from '../../src/run/observe/sent-results';
import type { Json, JsonObject } from '../../src/util/json/json';

const protocol = { conversation: 'messages', messagesIn: (body: JsonObject) => messagesIn(body, 'messages') };
const user = { role: 'user', content: 'Refund me' };
const answer = (id: string, text = 'done') => ({ role: 'tool', tool_call_id: id, content: text });

/** An answer that asks for calls, and their results. */
const turn = (...calls: [id: string, name: string, args?: string][]) => [
  {
    role: 'assistant',
    tool_calls: calls.map(([id, name, args = '{}']) => ({ id, type: 'function', function: { name, arguments: args } })),
  },
  ...calls.map(([id]) => answer(id)),
];

function reader(lastAnswer = '') {
  const results = new SentResults(({ name }) => name.toUpperCase());
  results.lastAnswer = lastAnswer;
  const readWhole = (messages: Json) => results.read({ protocol, body: { messages } } as unknown as ModelRequest);
  const read = (...messages: Json[]) => readWhole(messages.flat());
  const news = (...messages: Json[]) =>
    read(...messages).map(
      ({ event }) => event && `${event.name} ${event.occurrence}${event.isLatest ? ' latest' : ''}`,
    );
  return { read, readWhole, news };
}

test("a result has its call's id, arguments and name in the world, and the API's mark", () => {
  const call = { role: 'assistant', content: [{ type: 'tool_use', id: 'c1', name: 'refund', input: { id: 1 } }] };
  const result = { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'c1', content: 'No', is_error: true }] };
  const event = { kind: 'sent-back', callId: 'c1', name: 'REFUND', args: { id: 1 }, text: 'No', mark: 'failed' };
  expect(reader().read(user, call, result)).toMatchObject([
    { result: { text: 'No' }, event: { ...event, isLatest: true, occurrence: 1 } },
  ]);
});

test("a result with no id has its call's", () => {
  const [call] = turn(['c1', 'refund']);
  expect(reader().read(user, call!, { role: 'tool', content: 'done' })[0]?.event?.callId).toBe('c1');
});

test('a result whose call the server holds has only what it says itself', () => {
  const results = ['refund', 'verify'].map((name) => ({ ...answer('c1'), name }));
  expect(reader('refund').news(results, user, results[0]!)).toEqual(['refund 0', 'verify 0', 'refund 1 latest']);
});

test('a result may be the whole input', () => {
  expect(reader().readWhole(answer('c1'))).toMatchObject([{ event: { callId: 'c1', isLatest: true } }]);
  expect(reader().readWhole('Hello')).toEqual([]);
});

test('only the results of the last answer are the latest', () => {
  const turns = [turn(['c1', 'verify']), turn(['c2', 'mail']), turn(['c3', 'refund'], ['c4', 'text'])];
  expect(reader().news(user, ...turns)).toEqual(['VERIFY 0', 'MAIL 0', 'REFUND 1 latest', 'TEXT 1 latest']);
});

test('only the last results are the latest, where calls stand in no message', () => {
  const items = ['verify', 'refund'].flatMap((name): Json[] => [
    { type: 'function_call', call_id: name, name, arguments: '{}' },
    { type: 'function_call_output', call_id: name, output: 'done' },
  ]);
  expect(reader().news(user, items)).toEqual(['VERIFY 1', 'REFUND 1 latest']);
});

test("a result is news once, and again while it is the latest, since it may be another agent's", () => {
  const { news } = reader();
  const [first, second] = [turn(['c1', 'verify']), turn(['c1', 'refund'])];
  expect([news(user, first), news(user, first)]).toEqual([['VERIFY 1 latest'], ['VERIFY 1 latest']]);
  expect(news(user, first, second)).toEqual([undefined, 'REFUND 1 latest']);
  expect(news(user, first, second, user)).toEqual([undefined, undefined]);
});

test('results that are alike are counted, and each keeps its key in later requests', () => {
  const { read, news } = reader();
  const turns = [
    turn(['c1', 'refund']),
    turn(['c1', 'refund', '{"id":2}']),
    turn(['c1', 'refund']),
    turn(['c2', 'refund']),
  ];
  const latest = turns.map((_, at) => news(user, ...turns.slice(0, at + 1)).at(-1));
  expect(latest).toEqual(['REFUND 1 latest', 'REFUND 1 latest', 'REFUND 2 latest', 'REFUND 3 latest']);
  const keys = read(user, ...turns).map(({ key }) => key);
  expect(new Set(keys).size).toBe(4);
  expect(read(user, turns[0]!, turns[3]!).map(({ key }) => key)).toEqual([keys[0], keys[3]]);
});

test("a result before the user's last words is from before the run, unless the model has just named its tool", () => {
  const messages = [user, turn(['c1', 'refund']), user];
  expect([reader().news(...messages), reader('Hello').news(...messages)]).toEqual([['REFUND 0'], ['REFUND 0']]);
  expect(reader('I call refund()').news(...messages)).toEqual(['REFUND 1']);
});

test('a result that the model has answered is from before the run', () => {
  const reply = { role: 'assistant', content: 'Done' };
  expect(reader('I call refund()').news(user, turn(['c1', 'refund']), reply)).toEqual(['REFUND 0']);
});

test('a result may have neither an id nor a call, and follow an entry that holds no message', () => {
  expect(reader().news(user, { type: 'reasoning' }, { role: 'tool', name: 'refund', content: '' })).toEqual([
    'refund 1 latest',
  ]);
});

test("a custom tool's arguments are free text, and any other's are JSON", () => {
  expect(argumentsOf({ name: 'sql', args: '{}', isText: true })).toEqual({ args: '{}' });
  expect(argumentsOf({ name: 'sql', args: '{}' })).toEqual({ args: {} });
});
