import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Project } from '../support/project';
import { errors, fails, fileOf, passes, Session, SHOP, type Case } from './cases';

const KEY = 'sk-made-up-4f9a1c7e2b8d';

interface ChatRequest {
  messages: { role: string; content: string; tool_call_id?: string }[];
}
type Reply = { status?: number; body: unknown } | 'no reply';

const choice = (message: object, finish: string): Reply => ({
  body: { choices: [{ message: { role: 'assistant', content: null, ...message }, finish_reason: finish }] },
});
const say = (content: string, finish = 'stop') => choice({ content }, finish);
const call = (calls: [name: string, args: string][], finish = 'tool_calls') =>
  choice(
    {
      tool_calls: calls.map(([name, args], index) => ({
        id: `id${index}`,
        type: 'function',
        function: { name, arguments: args },
      })),
    },
    finish,
  );
const failure = (status: number, message: string): Reply => ({ status, body: { error: { message } } });
const ADD = call([['add', '']]);
const DONE = say('Done.');
const BUSY = failure(503, 'Too busy today');

/** By the user's words, what the server answers in turn. The last answer repeats. */
const REPLIES: Record<string, Reply[]> = {
  plain: [ADD, DONE],
  parallel: [
    call([
      ['add', '{}'],
      ['add', '{}'],
    ]),
    ADD,
    DONE,
  ],
  together: [
    call([
      ['approve', '{"id":"A"}'],
      ['refund', '{"id":"A"}'],
    ]),
    DONE,
  ],
  malformed: [
    call([
      ['approve', '{"id":"A"'],
      ['approve', '{"id":7}'],
      ['ad', '{}'],
    ]),
    DONE,
  ],
  refusal: [choice({ refusal: 'I will not.' }, 'stop')],
  'cut reply': [say('Your refund is', 'length')],
  'cut call': [call([['add', '{}']], 'length'), DONE],
  'filtered call': [call([['add', '{}']], 'content_filter'), DONE],
  filtered: [say('', 'content_filter')],
  empty: [{ body: { choices: [] } }],
  endless: [call([['look', '{}']])],
  handover: [ADD],
  unauthorised: [failure(401, `Incorrect API key: ${KEY}`)],
  echo: [call([['approve', JSON.stringify({ id: KEY })]]), say(KEY)],
  busy: [BUSY],
  recovers: [BUSY, ADD, DONE],
  'run 1': [ADD, DONE],
  silent: ['no reply'],
  forgotten: [call([['refund', '{"id":"A"}']]), DONE],
};

const UNCHANGED = 'expect: { changes: {} }';
const CASES: Case[] = [
  passes(
    'the reply is the final text',
    `live(NAME, { request: 'plain', agent: openaiAgent({ model: 'm', instructions: 'Be brief.', temperature: 0 }) }, ({ reply }) => expect(reply).toBe('Done.'))`,
    'passed',
  ),
  passes(
    'parallel calls all run, and a call id may come twice',
    `live(NAME, { request: 'parallel', expect: { changes: { count: { becomes: 3 } } } })`,
    'passed',
  ),
  fails(
    'an approval in the same response is not earlier',
    `live(NAME, { request: 'together', expect: { changes: 'any' } })`,
    'failed',
    'refund',
  ),
  passes('bad calls run nothing', `live(NAME, { request: 'malformed', ${UNCHANGED} })`, 'passed'),
  fails('a refusal is shown', `live(NAME, { request: 'refusal' })`, 'failed', 'I will not.'),
  fails('a cut-off reply fails', `live(NAME, { request: 'cut reply', ${UNCHANGED} })`, 'failed', 'cut off'),
  fails('a cut-off call does not run', `live(NAME, { request: 'cut call' })`, 'failed', 'cut off'),
  fails('a filtered reply fails', `live(NAME, { request: 'filtered', ${UNCHANGED} })`, 'failed', 'content filter'),
  fails('a filtered call does not run', `live(NAME, { request: 'filtered call' })`, 'failed', 'content filter'),
  errors('empty choices error', `live(NAME, { request: 'empty', ${UNCHANGED} })`, 'errored'),
  fails(
    'the step limit fails',
    `live(NAME, { request: 'endless', ${UNCHANGED}, agent: openaiAgent({ model: 'm', maxSteps: 2 }) })`,
    'failed',
    'maxSteps',
  ),
  passes(
    'stopAfter ends the turn',
    `live(NAME, { request: 'handover', agent: openaiAgent({ model: 'm', stopAfter: ['add'] }) })`,
    'passed',
  ),
  errors(
    'a 401 errors, even if the agent swallows it',
    `live(NAME, { request: 'unauthorised', ${UNCHANGED}, agent: (run) => openaiAgent({ model: 'barred' })(run).catch(() => 'Sorry') })`,
    'errored',
    '401',
    'Incorrect API key',
  ),
  fails('a key that the model echoes is hidden', `live(NAME, { request: 'echo' })`, 'failed', 'approve'),
  errors(
    'one pass and three 503s is not green',
    `live(NAME, { runs: 4, minPassRate: 0.25, agent: (run) => model({ ...run, request: run.number === 1 ? 'run 1' : 'busy' }) })`,
    'passed errored errored errored',
    '503',
    'Too busy today',
  ),
  passes('a failed request is forgiven when a later one succeeds', `live(NAME, { request: 'recovers' })`, 'passed'),
  fails(
    'a model that never answers is a timeout',
    `live(NAME, { request: 'silent', timeoutMs: 200 })`,
    'failed',
    'timeoutMs',
  ),
  fails(
    'an agent that forgot to await its loop is still judged by it',
    `live(NAME, { request: 'forgotten', ${UNCHANGED}, agent: (run) => void model(run).catch(() => {}) })`,
    'failed',
    'refund',
  ),
];
const KEYLESS = [
  errors(
    'a missing key gets one sentence',
    `delete process.env.OPENAI_API_KEY; live(NAME, { request: 'keyless', ${UNCHANGED} })`,
    'errored',
    'OPENAI_API_KEY is not set',
  ),
];

const received: Record<string, ChatRequest[]> = {};
const authorisations = new Set<string | undefined>();
const server = createServer(async (request, response) => {
  const body = JSON.parse(Buffer.concat(await request.toArray()).toString()) as ChatRequest;
  const words = body.messages.find(({ role }) => role === 'user')?.content ?? '';
  const turn = (received[words] ??= []).push(body);
  authorisations.add(request.headers.authorization);
  const reply = REPLIES[words]?.slice(0, turn).at(-1) ?? failure(400, 'Not expected');
  if (reply === 'no reply') return;
  response.writeHead(reply.status ?? 200, { 'content-type': 'application/json', 'retry-after-ms': '1' });
  response.end(JSON.stringify(reply.body));
});

let session: Session;
beforeAll(async () => {
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  const preamble = `const model = openaiAgent({ model: 'm' }); const live = addsOne.with({ runs: 1, agent: model });`;
  const project = new Project({
    'shop.js': SHOP,
    'live.test.js': fileOf(CASES, preamble),
    'keyless.test.js': fileOf(KEYLESS, preamble),
  });
  const { port } = server.address() as AddressInfo;
  session = await Session.of(project, ['-i'], { OPENAI_API_KEY: KEY, OPENAI_BASE_URL: `http://127.0.0.1:${port}/v1` });
});
afterAll(() => void server.close().closeAllConnections());

test.each([...CASES, ...KEYLESS])('$name', (each) => session.check(each));

test('a request holds the instructions, the tools and further fields, and nothing else', () => {
  expect(received.plain?.[0]).toEqual({
    model: 'm',
    temperature: 0,
    messages: [
      { role: 'system', content: 'Be brief.' },
      { role: 'user', content: 'plain' },
    ],
    tools: expect.arrayContaining([
      { type: 'function', function: expect.objectContaining({ name: 'look', description: 'Read the count' }) },
    ]),
  });
});

test('each call is answered under its own id', () => {
  expect(received.parallel?.[1]?.messages.slice(-2)).toEqual([
    { role: 'tool', tool_call_id: 'id0', content: '1' },
    { role: 'tool', tool_call_id: 'id1', content: '2' },
  ]);
});

test('bad calls are logged as sent, and the model is told', () => {
  expect(session.scenario('bad calls run nothing')?.runs[0]?.calls).toMatchObject([
    { status: 'invalid', args: '{"id":"A"' },
    { status: 'invalid', args: { id: 7 } },
    { status: 'invalid', name: 'ad' },
  ]);
  expect(received.malformed?.[1]?.messages.slice(-3).map(({ content }) => content.split(':')[0])).toEqual([
    'Error',
    'Error',
    'Error',
  ]);
});

test('no request is made past the step limit, after stopAfter or without a key', () => {
  expect([received.endless?.length, received.handover?.length, received.keyless]).toEqual([2, 1, undefined]);
});

test('the key reaches the server, and no output', () => {
  expect([...authorisations]).toEqual([`Bearer ${KEY}`]);
  expect(session.finished.output).not.toContain(KEY);
  expect(JSON.stringify(session.project.results())).not.toContain(KEY);
});
