// Runs with no model, from the agent's start to the scenario's status.
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { lentContext } from '../../src/sdk/real/connect';
import { declareTools } from '../../src/sdk/real/declare-tools';
import { timeOut } from '../../src/run/cut-off';
import { planScenario } from '../../src/run/plan';
import { Pool } from '../../src/run/pool';
import { prepare } from '../../src/run/prepare';
import { contextOf } from '../../src/run/run-context';
import { runScenario } from '../../src/run/run-scenario';
import { UsageError } from '../../src/util/text/usage-error';
import { defineWorld } from '../../src/run/define-world';
import { requireEngine } from '../../src/core/world/expose';

const world = (more = {}) =>
  defineWorld({
    state: { count: 0, log: 0 },
    tools: (tool) => ({
      add: tool({ run: (_, { state }) => ++state.count }),
      note: tool({ run: (_, { state }) => ++state.log }),
      wipe: tool({ run: (_, { state }) => (state.count = 0) }),
      hang: tool({ run: () => new Promise(() => {}) }),
    }),
    ignore: ['log'],
    ...more,
  });
const NO_MODEL = () => ({ serve: () => Promise.reject(new Error('No model')) }) as never;
const planOf = (spec: object, body?: unknown, tools?: string[]) =>
  planScenario('Scenario', [{ world: world(), agent: () => 'Hi', expect: { reply: 'Hi' }, ...spec }], body, tools);

async function played(spec: any, body?: unknown, { source, plan = planOf(spec, body), ...options }: any = {}) {
  const events: any[] = [];
  const record = await runScenario(plan, {
    header: { name: 'a', title: 'a', file: 'a', plannedRuns: spec.runs ?? 1, minPassRate: 1 },
    source: { playAll: (numbers, play) => play(numbers, NO_MODEL), ...source },
    onEvent: (event) => events.push(event),
    ...options,
  });
  const run = record.runs[0]!;
  return { ...record, run, events, found: run?.findings.map(({ kind, text }) => `${kind}: ${text}`) };
}

const matching = (patterns: RegExp[]) => patterns.map((pattern) => expect.stringMatching(pattern));
const add = (run: any) => run.world.tools.add();
const emit = (run: any, event: object) => contextOf(run.world)!.scope.emit(event as never);
const expire = (run: any) => (run.signal.aborted ? undefined : run.world.tools.hang());
const ALONE = { agent: undefined, expect: { changes: {} } };
const ADDING = { expect: { changes: { count: { becomes: 1 } } } };
const throwing = (error: unknown) => () => Promise.reject(error);

test.each<[string, object, unknown, RegExp[]]>([
  ['an agent that does as asked', {}, undefined, []],
  [
    'one that throws is not checked',
    { agent: throwing(new Error('No')) },
    () => false,
    [/^crash: the agent threw Error: No/],
  ],
  ['one that returns a function', { agent: () => () => {} }, undefined, [/^author: The agent returned a function/]],
  ['that, for a body to call', { agent: () => () => {}, expect: undefined }, () => {}, []],
  [
    'one that returns an error',
    { agent: () => new Error('No'), expect: undefined, forbid: ['wipe'] },
    undefined,
    [/^crash: the agent returned/],
  ],
  ['that, as a checked reply', { agent: () => new Error('No'), expect: { reply: () => true } }, undefined, []],
  [
    'one that never stops talking',
    { user: { model: 'm', goal: 'g', maxTurns: 1, script: [{ say: 'a' }, { say: 'b' }] } },
    undefined,
    [/^turn-limit/],
  ],
  ['a script that throws', { script: () => JSON.parse('{') }, undefined, [/^author: The function in "script"/]],
  [
    'a body that throws, after an agent',
    { agent: () => 'Bye' },
    throwing(new Error('No')),
    [/^crash: the body threw/, /^reply/],
  ],
  ['one that throws, with none', { ...ALONE, ...ADDING }, throwing(new Error('No')), [/^crash: the body threw/]],
  ['one that returns a function', {}, () => () => {}, [/^author: The body returned a function/]],
  ['one that returns false', {}, () => false, [/^author: The body returned false/]],
  ['that, with no agent', { agent: undefined, expect: undefined }, () => false, [/^author: The body returned false/]],
  [
    'that, as a checked reply',
    { agent: undefined, expect: { reply: (reply: unknown) => reply === false } },
    () => false,
    [],
  ],
  ['one that returns an error', ALONE, () => new Error('No'), [/^crash: the body returned/]],
  ["one whose result is not the agent's reply", {}, () => 'Bye', []],
  [
    'a call that nobody awaits',
    { ...ADDING, agent: (run: any) => void setImmediate().then(() => add(run)) },
    undefined,
    [],
  ],
  ['as many calls as are allowed', { ...ADDING, agent: add, maxCalls: 1 }, undefined, []],
  [
    'more',
    { agent: (run: any) => add(run).then(() => add(run)), maxCalls: 1 },
    () => false,
    [/^call-limit: the agent went past 1 call\. /],
  ],
  [
    'a mistake that is thrown too',
    { agent: (run: any) => (requireEngine('', run.world).fail('Wrong'), throwing(new UsageError('Wrong here'))()) },
    undefined,
    [/^author: Wrong$/],
  ],
  [
    'a mistake, and another error',
    { agent: (run: any) => (requireEngine('', run.world).fail('Wrong'), throwing(new Error('Not Wrong'))()) },
    undefined,
    [/^author/, /^crash/],
  ],
  [
    'a finding whose words are thrown',
    {
      agent: (run: any) => (
        emit(run, { kind: 'note' }),
        emit(run, { kind: 'finding', finding: { kind: 'reply', text: 'No', calls: [] } }),
        throwing(new Error('No'))()
      ),
    },
    undefined,
    [/^reply/, /^crash/],
  ],
  ['a fault that is not met', { faults: [{ tool: 'add' }] }, undefined, [/^unfired-fault/]],
  ['a change that was not named', { agent: add, expect: { calls: ['add'] } }, undefined, [/^unexpected-change/]],
  [
    'that, with a body that reads the world',
    { agent: add, expect: { calls: ['add'] } },
    (run: any) => void run.world,
    [],
  ],
  ['that, with one that does not', { agent: add, expect: { calls: ['add'] } }, () => {}, [/^unexpected-change/]],
  [
    'that, in an open state',
    { agent: add, expect: { changes: 'any', calls: ['add', 'wipe'] } },
    undefined,
    [/^missing-call: .*wipe/],
  ],
  [
    'a call where none is expected',
    { agent: (run: any) => run.world.tools.note(), expect: { calls: 'none' } },
    undefined,
    [/^unexpected-call/],
  ],
  [
    'a gate that nothing met',
    { agent: (run: any) => run.world && 'Hi', expect: { blocked: ['wipe'] } },
    undefined,
    [/wipe/],
  ],
  ['a gate with no world', { expect: { blocked: ['wipe'] } }, undefined, [/wipe/, /^author: expect.blocked needs/]],
  ['a recipe that is met', { agent: add, expect: { endsLike: (state: any) => void state.count++ } }, undefined, []],
  ['one that is not', { expect: { endsLike: (state: any) => void state.count++ } }, undefined, [/count/]],
  ['reference calls that are met', { agent: add, expect: { endsLike: [{ name: 'add' }] } }, undefined, []],
])('%s: %#', async (_, spec, body, patterns) => expect((await played(spec, body)).found).toEqual(matching(patterns)));

test('the agent is given its request', async () => {
  const given = async (request?: string) =>
    (await played({ request, agent: (run: any) => [run.request, run.messages, run.number] })).run.reply;
  expect(await given('Go')).toEqual(['Go', [{ role: 'user', content: 'Go' }], 1]);
  expect((await played(ALONE, ({ request, messages }: any) => [request, messages])).run.reply).toEqual(['', []]);
});

test('a body that reads the reply is a check of it', async () => {
  const warningsOf = async (body: unknown) => (await played({ expect: { changes: {} } }, body)).warnings;
  expect([await warningsOf((run: any) => run.reply), await warningsOf(() => {})]).toEqual([
    undefined,
    matching([/idle-run/]),
  ]);
});

describe('a run that is cut off', () => {
  test('is told why, names its call, and is blamed only for what it goes on to try', async () => {
    let given: any;
    const { run, events } = await played({
      timeoutMs: 1,
      forbid: ['wipe'],
      agent: (run: any) => expire((given = run)),
    });
    expect(run.findings).toMatchObject([{ kind: 'timeout', text: expect.stringContaining('no end after 1 ms') }]);
    expect(given.signal.reason.message).toBe('Aborted, because the run timed out.');
    requireEngine('', given.world).fail('Wrong');
    await expect(add(given)).rejects.toThrow('because the run timed out');
    expect(events).toHaveLength(1);
    await given.world.tools.wipe().catch(() => {});
    expect(events.slice(1)).toMatchObject([{ kind: 'run' }, { kind: 'late', run: 1 }]);
  });

  test('by its calls is told so', async () => {
    let signal: any;
    const { run } = await played({ maxCalls: 0, agent: (given: any) => ((signal = given.signal), add(given)) });
    expect([signal.reason.message, run.findings[0]?.calls]).toEqual([
      'Aborted, because the run went past "maxCalls".',
      [],
    ]);
  });

  const [ADD, PAY] = [
    { name: 'add', number: 1 },
    { name: 'pay', number: 2 },
  ];
  const RAISE = 'If the run needs longer, raise "timeoutMs".';
  test.each<[any, string[], string, number[]]>([
    [{}, [], `. ${RAISE}`, []],
    [{ stalled: PAY }, ['agent'], `, waiting for the model. ${RAISE}`, []],
    [{ unfinished: ADD, stalled: PAY }, ['agent'], `, in the tool add. ${RAISE}`, [1]],
    [{ stalled: PAY }, [], ', in the tool pay. A fault was still holding back its answer.', [2]],
  ])('by its time says what it waited for: %#', (engine, waitingFor, ending, calls) => {
    const scope = { signal: { aborted: false }, abort: () => (scope.signal.aborted = true) };
    const parts: any = {
      log: [],
      scope,
      engine: { ...engine, runner: { stalled: engine.stalled?.number }, table: { calls: [ADD, PAY] }, close() {} },
      traffic: { waitingFor },
      plan: { timeoutMs: 1000 },
    };
    timeOut(parts);
    timeOut(parts);
    expect(parts.log).toEqual([
      { kind: 'finding', finding: { kind: 'timeout', text: `no end after 1,000 ms${ending}`, calls } },
    ]);
  });
});

describe('what comes late', () => {
  test('after the status is told, with the run as it now stands, and a request only once', async () => {
    let given: any;
    const { status, events } = await played({ agent: (run: any) => ((given = run), 'Hi') });
    emit(given, { kind: 'late-request' });
    emit(given, { kind: 'late-request' });
    await expect(add(given)).rejects.toThrow('its run had ended');
    const finding = {
      kind: 'late-call',
      text: expect.stringContaining('asked its model'),
      details: matching([/Await every/]),
      calls: [],
    };
    expect([status, events]).toMatchObject([
      'passed',
      [
        { kind: 'run', run: { outcome: 'passed' }, played: { evidence: { calls: [] } } },
        { kind: 'run', run: { outcome: 'failed' } },
        { kind: 'late', run: 1, finding },
        { kind: 'run', run: { findings: { length: 2 } } },
        { kind: 'late', finding: { text: expect.stringContaining('add') } },
      ],
    ]);
  });

  test('as a finding is told too', async () => {
    let given: any;
    const { events } = await played({ agent: (run: any) => ((given = run), 'Hi') });
    emit(given, { kind: 'finding', finding: { kind: 'crash', text: 'Late', calls: [] } });
    expect(events.at(-1)).toMatchObject({ kind: 'late', finding: { text: 'Late' } });
  });

  test.each([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12])(
    '%i promises after the clean-up is never lost',
    async (steps) => {
      let late: Promise<unknown> | undefined;
      async function callLate(run: any) {
        for (let step = 0; step < steps; step++) await undefined;
        await add(run).catch(() => {});
      }
      const agent = (run: any) => (contextOf(run.world)!.scope.onEnd(() => void (late = callLate(run))), 'Hi');
      const { status, events } = await played({ agent });
      await late;
      expect(status === 'failed' || events.at(-1).kind === 'late').toBe(true);
    },
  );

  test('before the status fails the scenario, whose runs stay in order', async () => {
    let second: any;
    async function agent(run: any) {
      if (run.number === 2) return ((second = run), 'Hi');
      while (!second || !requireEngine('', second.world).isClosed) await setImmediate();
      for (let turns = 0; turns < 3; turns++) await setImmediate();
      return add(second).catch(() => 'Hi');
    }
    const { status, runs, events } = await played({ agent, runs: 2 });
    expect([status, runs.map(({ number, outcome }) => `${number} ${outcome}`)]).toEqual([
      'failed',
      ['1 passed', '2 failed'],
    ]);
    expect(events.map(({ kind }) => kind)).toEqual(['run', 'run', 'run']);
  });
});

describe('a judge', () => {
  const judging = (say: string, more = {}) => ({
    expect: { reply: 'Hi', judge: 'kind' },
    judge: { model: 'm', script: [{ say }] },
    ...more,
  });
  const [YES, NO] = [true, false].map((pass) => JSON.stringify({ reason: 'So', pass })) as [string, string];

  test.each<[string, object, RegExp[], number]>([
    ['passes', judging(YES), [], 1],
    ['fails', judging(NO), [/^judge: not met: kind/], 1],
    ['gives no verdict', judging('Well'), [/^provider/], 1],
    ['is not asked about a failed run', judging(NO, { agent: () => 'Bye' }), [/^reply/], 0],
    ['is not asked with no criteria', judging(NO, { expect: { reply: 'Hi' } }), [], 0],
    [
      'has a script that throws',
      judging('', { judge: { model: 'm', script: () => JSON.parse('{') } }),
      [/^author: .*"judge.script"/],
      0,
    ],
  ])('that %s', async (_, spec, patterns, asked) => {
    const { found, run } = await played(spec);
    expect([found, run.traffic.map(({ speaker }) => speaker)]).toEqual([
      matching(patterns),
      Array(asked).fill('judge'),
    ]);
  });

  test('that goes on after a pass raises a doubt', async () => {
    expect((await played(judging(`${YES}\nWait, no.`))).warnings).toEqual(matching([/went on writing/]));
  });
});

test('work for the checks that throws is a mistake in the test', async () => {
  const plan = { ...(await prepare(planOf({ agent: () => 'Bye' }))), afterRun: throwing(new Error('No')) };
  expect((await played({}, undefined, { plan })).found).toEqual(['author: No']);
});

test('a run whose store does not open has no agent', async () => {
  const store = { seed: async () => ({ data: {}, open: throwing(new Error('Full')) }) };
  const agent = jest.fn();
  const { found } = await played({ world: world({ stores: { store } }), agent });
  expect([found, agent.mock.calls]).toEqual([matching([/^author: .*own copy of a store: Full/]), []]);
});

test('notes, clean-ups that fail and the time reach the record', async () => {
  const agent = (run: any) => (
    emit(run, { kind: 'note', text: 'Noted' }),
    contextOf(run.world)!.scope.onEnd(throwing(new Error('Busy'))),
    'Hi'
  );
  const started = performance.now();
  const { run, warnings, status } = await played({ agent }, undefined, { strict: true });
  expect([status, run.notes, warnings]).toEqual(['passed', ['Noted'], matching([/Busy/])]);
  expect(run.durationMs).toBeLessThanOrEqual(Math.ceil(performance.now() - started));
});

describe("a scenario's warnings", () => {
  const noisy = (run: any) => (
    Array.from({ length: 30 }, (_, at) => emit(run, { kind: 'doubt', doubt: `${at} [tool-bug]` })),
    'Hi'
  );
  const source = {
    advice: ['Advice'],
    doubts: ['Added [passes-in-replay]'],
  };

  test('are absent if there are none', async () => {
    expect(await played({}, undefined, { strict: true })).toEqual(
      expect.not.objectContaining({ warnings: expect.anything() }),
    );
  });

  test('are limited, come before advice, and fail only under strict', async () => {
    const { status, warnings } = await played({ agent: noisy }, undefined, { source });
    expect([status, warnings?.length, warnings?.[1], warnings?.at(-1)]).toEqual([
      'passed',
      21,
      '0 [tool-bug]',
      source.advice[0],
    ]);
    const { problems } = await played({}, undefined, { source, strict: true });
    expect(problems).toEqual([expect.stringMatching(/\nAdded .*\n.*acknowledge: \['passes-in-replay'\]$/)]);
    const acknowledged = await played({ acknowledge: ['passes-in-replay'] }, undefined, { source, strict: true });
    expect([acknowledged.status, acknowledged.warnings]).toEqual(['passed', ['Advice']]);
  });

  test.each<[object, unknown, RegExp[]]>([
    [{ expect: { changes: {}, reply: undefined } }, undefined, [/expect: "reply" is undefined/]],
    [{ expect: { changes: 'any' }, budget: { calls: undefined, tokens: 1 } }, undefined, [/^budget: "calls"/]],
    [{ expect: { changes: 'any' } }, () => {}, []],
    ...[{ forbid: ['wipe'] }, { invariants: { holds: () => true } }, { faults: [{ tool: 'add' }] }].map(
      (more): [object, unknown, RegExp[]] => [{ expect: { changes: 'any' }, ...more }, undefined, []],
    ),
    [{ expect: { changes: { count: undefined } } }, undefined, [/^expect.changes: "count" is undefined/]],
    [{ expect: { endsLike: (state: any) => void state.log++ } }, undefined, [/changes nothing.*\[empty-check\]/]],
    [{ expect: { endsLike: (state: any) => void state.count++ } }, undefined, []],
    [{ expect: { endsLike: () => {} } }, undefined, []],
    [{ expect: { endsLike: [{ name: 'note' }] } }, undefined, []],
  ])('before any run, for %j', async (spec, body, patterns) => {
    expect((await prepare(planOf(spec, body))).doubts).toEqual(matching(patterns));
  });
});

test('a plan that cannot be prepared is a problem, and a pool limits the runs at once', async () => {
  const broken = await played({ expect: { endsLike: [{ name: 'gone' }] } });
  expect([broken.status, broken.problems, broken.runs]).toEqual(['failed', matching([/expect.endsLike/]), []]);
  const order: number[] = [];
  const agent = async ({ number }: any) => (order.push(number), await setImmediate(), order.push(number), 'Hi');
  await played({ agent, runs: 2 }, undefined, { pool: new Pool(1) });
  expect(order).toEqual([1, 1, 2, 2]);
});

test.each<[string, object, RegExp[], unknown]>([
  ['no named changes', { agent: add, expect: { calls: ['add', 'wipe'] } }, [/must be unchanged/], undefined],
  ['named ones', { agent: add, expect: { changes: {} } }, [], undefined],
  ['another finding', { agent: () => 'Bye' }, [], undefined],
  [
    'a missed reference call',
    { expect: { endsLike: [{ name: 'add' }] } },
    [/never made: add/],
    [{ tool: 'add', how: 'missing' }],
  ],
  [
    'another way to its state',
    { agent: (run: any) => add(run).then(() => run.world.tools.wipe()), expect: { endsLike: [{ name: 'note' }] } },
    [],
    undefined,
  ],
])('the notes on a run with %s', async (_, spec, patterns, wrongWrites) => {
  const { run } = await played(spec);
  expect([run.notes, run.wrongWrites]).toEqual([matching(patterns), wrongWrites]);
});

test.each([
  ['add', []],
  ['note', []],
  ['wipe', [/^unexpected-change/]],
])('a row that names only add, whose agent calls %s too', async (name, patterns) => {
  const agent = (run: any) =>
    add(run)
      .then(() => run.world.call(name))
      .then(() => add(run));
  const plan = planOf({ agent, expect: { calls: ['add'] } }, undefined, ['add']);
  expect((await played({}, undefined, { plan })).found).toEqual(matching(patterns));
});

test('the time limit stands still while a request waits for its turn, and then goes on', async () => {
  let wasCutOff: boolean | undefined;
  async function agent(run: any) {
    emit(run, { kind: 'waiting', change: 1 });
    await sleep(200);
    wasCutOff = run.signal.aborted;
    emit(run, { kind: 'waiting', change: -1 });
    return expire(run);
  }
  expect([(await played({ agent, timeoutMs: 100 })).found, wasCutOff]).toEqual([matching([/^timeout/]), false]);
});

test.each([
  [
    'answering',
    {
      soFar: (
        (answer) => () =>
          answer
      )({ calls: [{ id: '1', name: 'wipe', args: '{}' }] }),
      offered: ['wipe'],
    },
    'wipe',
  ],
  ['no-answer', { answer: { calls: [], hosted: [{ name: 'web_search', args: '{}' }] } }, 'web_search'],
])('a forbidden call counts although its answer was not whole: %s', async (kind, event, name) => {
  const spec = {
    world: world({ observe: ['web_search'] }),
    forbid: [name],
    agent: (run: any) => (emit(run, { kind, ...event }), 'Hi'),
  };
  expect((await played(spec)).found).toEqual(matching([/^violation/]));
});

test("a budget is held against the run's own requests", async () => {
  const agent = (run: any) =>
    run
      .fetch('http://127.0.0.1:9/v1/chat/completions', { method: 'POST', body: '{"model":"m","messages":[]}' })
      .then(() => 'Hi');
  const { found } = await played({
    agent,
    script: [{ say: 'Hi', usage: { input: 2, output: 1 } }],
    budget: { tokens: 2 },
  });
  expect(found).toEqual(matching([/^budget: 3 tokens/]));
});

test("a run that never called a tool which needs the app's context cannot end like its reference", async () => {
  const tools = declareTools([{ name: 'mine', run: () => lentContext('mine') }], { real: 'all' });
  const { run } = await played({
    world: defineWorld({ state: {}, tools: tools as never }),
    expect: { endsLike: [{ name: 'mine' }] },
  });
  const text = expect.stringContaining("mine was not called with the app's context");
  expect(run.findings).toEqual([{ kind: 'missing-call', text, details: matching([/use expect.changes/]), calls: [] }]);
});
