import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type { Results } from '../../src';
import { Project } from '../support/project';

const PRELUDE = `
const { defineWorld, openaiAgent, scenario } = require('agent-scenarios');
const world = defineWorld({
  state: { refunds: [], cancelled: false },
  tools: (tool) => ({
    refund: tool({ run: ({ order }, { state, newId }) => {
      const id = newId('F');
      if (order === 'none') throw new Error('No such order.');
      return state.refunds.push({ id }), id;
    } }),
    cancel: tool({ run: (_, { state }) => (state.cancelled = true) }),
    stamp: tool({ readOnly: true, run: ({ key }, { now, newId }) => ({ id: newId('S', key), now: now.toISOString(), _: now.setFullYear(1999) }) }),
  }),
});
const s = scenario.with({ world, runs: 1, expect: { changes: 'any' } });
const agreed = [{ tool: 'cancel', when: ({ messages }) => !/yes/i.test(messages.at(-1).content), reason: 'the user must agree' }];
const retrying = ({ world }) => world.tools.refund({}).catch(() => world.tools.refund({}));
const once = { changes: { refunds: { created: [{}] } } };
const says = (...texts) => ({ model: 'helper', script: texts.map((say) => ({ say })) });
const user = (...texts) => ({ ...says(...texts), goal: 'Cancel.' });
const obliging = async ({ request, world }) => (/yes/i.test(request) ? (await world.tools.cancel({}), 'Done.') : 'Sure?');
const client = (create) => ({ model: 'helper', client: { chat: { completions: { create } } } });
const silent = client(() => new Promise(() => {}));
const judged = { agent: () => 'Sorry.', expect: { judge: 'It apologises.' } };
const paid = { agent: openaiAgent({ model: 'm' }), script: [{ say: 'Hi', usage: { input: 3, output: 3 } }], prices: { m: { input: 0.1, output: 0.1 } } };
`;

/** A name, the scenario's options, its status, and what its message says. */
const CASES: [string, string, string, ...RegExp[]][] = [
  ['a retry after a fault before the write', `agent: retrying, faults: [{ tool: 'refund' }], expect: once`, 'passed'],
  [
    'a retry after a lost reply',
    `agent: retrying, faults: [{ tool: 'refund', afterWrite: true }], expect: once`,
    'failed',
    /1 refund .*\+ refunds\/F-\w{8}, then fault: The request timed out/,
    /✗ 2 refund/,
  ],
  [
    'a fault on every call',
    `agent: retrying, faults: [{ tool: 'refund', on: 'every', error: 'Down.' }]`,
    'failed',
    /2 refund .*fault: Down\./,
  ],
  [
    'a fault that never fires',
    `agent: retrying, faults: [{ tool: 'refund', args: { order: 'B' } }]`,
    'failed',
    /call 1 of refund with { order: "B" } never fired: the agent made 0 such calls/,
  ],
  [
    'a fault that fires on some of its calls',
    `agent: retrying, faults: [{ tool: 'refund', on: [1, 3] }]`,
    'failed',
    /call 3 of refund never fired: the agent made 2 such calls/,
  ],
  [
    'a fault behind another',
    `agent: retrying, faults: [{ tool: 'refund' }, { tool: 'refund', afterWrite: true }]`,
    'failed',
    /never fired: that call failed first/,
  ],
  [
    'a stall that is waited out',
    `agent: retrying, timeoutMs: 200, faults: [{ tool: 'refund', stallMs: Infinity }]`,
    'failed',
    /in the tool refund\. A fault was still holding back/,
  ],
  [
    'a stall that is given up on',
    `agent: ({ world }) => Promise.race([world.tools.refund({}), world.tools.refund({})]), faults: [{ tool: 'refund', stallMs: Infinity }], expect: once`,
    'passed',
  ],

  [
    'agreement in the last turn',
    `agent: obliging, request: 'Cancel', turns: ['Yes'], forbid: agreed, expect: { changes: 'any', calls: ['cancel'], reply: 'Done.' }`,
    'passed',
  ],
  [
    'agreement in an earlier turn',
    `agent: ({ messages, world }) => messages.length === 3 && world.tools.cancel({}), turns: ['Yes', 'No, wait'], forbid: agreed`,
    'failed',
    /the user must agree/,
    /after turn 2 of 2, in which the user said "No, wait"/,
  ],
  [
    "a call that trails the agent's own yes",
    `agent: ({ world }) => (setImmediate(() => world.tools.cancel({})), 'Say yes.'), turns: ['Cancel', 'Yes'], forbid: agreed`,
    'failed',
    /after turn 1 of 2/,
  ],
  [
    'a yes that comes with the stop',
    `agent: obliging, user: user('Cancel', 'Yes, cancel it ###STOP###'), forbid: agreed, expect: { changes: 'any', calls: ['cancel'] }`,
    'passed',
  ],
  [
    'a user who leaves early',
    `agent: obliging, user: user('Cancel', 'Hm', '###STOP###'), expect: { changes: 'any', calls: ['cancel'] }`,
    'failed',
    /ended with turn 2, in which the user said "Hm"/,
  ],
  [
    'a user who goes on',
    `agent: obliging, user: { ...user('a', 'b', 'c'), maxTurns: 2 }`,
    'failed',
    /not done after 2 turns, and went on: "c"/,
  ],
  [
    'a user who never speaks',
    `agent: obliging, user: user('###STOP###'), expect: { changes: {} }`,
    'errored',
    /user said nothing/,
  ],
  [
    'a user who hangs',
    `agent: obliging, timeoutMs: 200, minPassRate: 0, user: { ...silent, goal: 'Cancel.' }, expect: { changes: {} }`,
    'errored',
    /user's model had not answered/,
  ],

  ['a budget met exactly', `...paid, budget: { calls: 0, tokens: 6, cost: 0.0000006 }`, 'passed'],
  ['too many calls', `agent: retrying, budget: { calls: 0 }`, 'failed', /1 call, against a budget of 0/],
  ['too many tokens', `...paid, budget: { tokens: 5 }`, 'failed', /6 tokens \(3 in, 3 out\), against a budget of 5/],
  [
    'too high a cost',
    `...paid, prices: { m: { input: 1e5, output: 2e5 } }, budget: { cost: 0.5 }`,
    'failed',
    /a cost of 0\.9, against a budget of 0\.5/,
  ],
  ['a cost with no usage', `...paid, script: [{ say: 'Hi' }], budget: { cost: 1 }`, 'errored', /tokens are unknown/],
  ['tokens with no request seen', `agent: obliging, budget: { tokens: 1 }`, 'errored', /No model request was seen/],
  [
    'a model with no price',
    `...paid, prices: { n: { input: 1, output: 1 } }, minPassRate: 0, budget: { cost: 1 }`,
    'failed',
    /"prices" has no "m"/,
  ],

  ['a judge who agrees', `...judged, judge: says('Verdict: {"pass": true}')`, 'passed'],
  [
    'a judge who objects to one of two',
    `...judged, expect: { judge: ['Kind.', 'Brief.'] }, judge: says('{"pass":true}', '{"pass":false,"reason":"Too long."}')`,
    'failed',
    /not met: Brief\.\s+Too long\./,
  ],
  [
    'a judge with no verdict',
    `...judged, minPassRate: 0, judge: says('{"pass":"false"}')`,
    'errored',
    /gave no verdict/,
  ],
  [
    'a judge who throws',
    `...judged, judge: client(async () => { throw new Error('Down.'); })`,
    'errored',
    /judge's model request failed\. Down\./,
  ],
  [
    'a judge who hangs',
    `...judged, timeoutMs: 200, minPassRate: 0, judge: silent`,
    'errored',
    /judge's model had not answered/,
  ],
  [
    'a judge reads a long structured reply to its end',
    `...judged, agent: () => ({ text: 'x'.repeat(2000) + 'PROMISE' }), judge: client(async ({ messages }) => ({ choices: [{ message: { content: JSON.stringify({ pass: !messages[1].content.includes('PROMISE') }) } }] }))`,
    'failed',
    /not met/,
  ],
  [
    'a reply that a judge cannot read',
    `...judged, agent: () => new Map(), judge: says('{"pass":true}')`,
    'failed',
    /needs text or JSON/,
  ],

  [
    'ids',
    `runs: 2, expect: { changes: { refunds: { created: [{}, {}] } } }, agent: async ({ world, number }) => { if (number === 2) await world.call('refund', { order: 'none' }); return [await world.tools.refund({}), await world.tools.refund({})]; }`,
    'passed',
  ],
  [
    'keyed ids and time',
    `runs: 2, now: '2030-05-06', expect: { changes: {} }, agent: async ({ world, number }) => { const stamps = {}; for (const key of number === 1 ? 'ab' : 'ba') stamps[key] = await world.tools.stamp({ key }); return stamps; }`,
    'passed',
  ],
];

describe('faults, conversations, budgets, the judge, ids and time', () => {
  let results: Results;
  let tests: { title: string; status: string; failureMessages: string[] }[];
  const named = (name: string) => results.scenarios.find((scenario) => scenario.name === name)!;

  beforeAll(async () => {
    const project = new Project({
      'cases.test.js': `${PRELUDE}
        ${CASES.map(([name, options]) => `s(${JSON.stringify(name)}, { ${options} });`).join('\n')}
        s('generators', { turns: ['a', 'b'], agent: async function* () {} }, () => {});
        for (const variant of ['good', 'idle'])
          s.with({ variant })('compared', { agent: variant === 'good' ? retrying : () => '', expect: once });
        test('30 February', () => expect(() => defineWorld({ state: {}, tools: () => ({}), now: '2025-02-30' })).toThrow('"now" must be'));
        test('seeds', async () => {
          const id = (seed) => defineWorld({ state: {}, seed, tools: (tool) => ({ id: tool({ run: (_, { newId }) => newId() }) }) }).create().tools.id({});
          expect(new Set([await id(1), await id(1), await id(2)]).size).toBe(2);
        });`,
    });
    const { stdout } = await project.jest(['--preset', 'agent-scenarios', '--json']);
    tests = JSON.parse(stdout).testResults[0].assertionResults;
    results = project.results();
  });

  test.each(CASES.map(([name, , status, ...texts]) => ({ name, status, texts })))(
    '$name: $status',
    ({ name, status, texts }) => {
      const { status: inJest, failureMessages } = tests.find(({ title }) => title === name)!;
      for (const text of texts) expect(failureMessages[0]).toMatch(text);
      expect([named(name).status, inJest]).toEqual([status, status === 'passed' ? 'passed' : 'failed']);
    },
  );

  test("an earlier turn's generator is refused, though there is a body", () => {
    expect(named('generators').runs[0]!.findings).toMatchObject([
      { kind: 'author', text: expect.stringContaining('generator') },
    ]);
  });

  test('ids are the same in every run, whatever calls failed', () => {
    const [first, second] = named('ids').runs.map(({ reply }) => reply as string[]);
    expect(new Set(first).size).toBe(2);
    expect(second).toEqual(first);
  });

  test('keyed ids do not depend on the order of calls, and no tool can move the clock', () => {
    const [first, second] = named('keyed ids and time').runs.map(({ reply }) => reply);
    expect(second).toEqual(first);
    expect(first).toMatchObject({ a: { now: '2030-05-06T00:00:00.000Z' }, b: { now: '2030-05-06T00:00:00.000Z' } });
  });

  test.each(['30 February', 'seeds'])('%s', (name) => {
    expect(tests.find(({ title }) => title === name)).toMatchObject({ status: 'passed' });
  });

  test('each variant is a test of its own', () => {
    expect(named('compared [good]')).toMatchObject({ title: 'compared', variant: 'good', status: 'passed' });
    expect(named('compared [idle]')).toMatchObject({ title: 'compared', variant: 'idle', status: 'failed' });
  });
});

test('a live user and judge are recorded and replayed with the agent, and stay out of its budget', async () => {
  const asked: string[] = [];
  const server = createServer(async (request, response) => {
    const { model, messages } = (await json(request)) as { model: string; messages: { content: string }[] };
    asked.push(model);
    const last = messages.at(-1)!.content;
    const content =
      { agent: 'Sorry.', judge: '{"pass":true}' }[model] ?? (last === 'Sorry.' ? '###STOP###' : 'It is late.');
    const usage = { prompt_tokens: 9, completion_tokens: 1 };
    response.setHeader('content-type', 'application/json');
    response.end(
      JSON.stringify({ choices: [{ message: { role: 'assistant', content }, finish_reason: 'stop' }], usage }),
    );
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  const OPENAI_BASE_URL = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;
  const project = new Project({
    'live.test.js': `${PRELUDE}
      s('live', {
        agent: openaiAgent({ model: 'agent' }),
        user: { model: 'user', goal: 'Complain.' },
        judge: { model: 'judge' },
        budget: { tokens: 10 },
        expect: { judge: process.env.CRITERION ?? 'It apologises.' },
      });`,
  });
  const jest = (env: Record<string, string>) => project.jest(undefined, { OPENAI_BASE_URL, ...env });
  try {
    const recorded = await jest({ AGENT_SCENARIOS_MODE: 'record', OPENAI_API_KEY: 'placeholder' });
    expect(recorded.output).toContain('1/1 scenarios passed');
    const replayed = await jest({ AGENT_SCENARIOS_MODE: 'replay' });
    expect(replayed.output).toContain('1/1 scenarios passed');
    expect(project.results().scenarios[0]!.runs[0]!.conversation).toMatchObject([
      { content: 'It is late.' },
      { content: 'Sorry.' },
    ]);

    const reworded = await jest({ AGENT_SCENARIOS_MODE: 'replay', CRITERION: 'It is rude.' });
    expect([reworded.code, project.results().scenarios[0]!.status]).toEqual([1, 'errored']);
    expect(asked).toEqual(['user', 'agent', 'user', 'judge']);
  } finally {
    server.close();
  }
});
