import { Project } from '../support/project';
import { errors, fails, fileOf, IMPORTS, passes, Session, SHOP } from './cases';

const ALL_PASS = 'passed passed passed';

const CASES = [
  passes('each of three runs gets a fresh world', `addsOne(NAME, {})`, ALL_PASS),
  fails(
    'one bad run fails the scenario',
    `addsOne(NAME, { agent: byRun(add, idle, add) })`,
    'passed failed passed',
    '1 of 3 runs',
    'cases.test.js',
  ),
  passes(
    'runs overlap in time',
    `const all = gate(); addsOne(NAME, { agent: async (run) => { if (run.number === 3) all.open(); await all; return add(run); } })`,
    ALL_PASS,
  ),
  passes(
    'state sets the start',
    `addsOne(NAME, { runs: 1, state: { count: 4 }, expect: { changes: { count: { becomes: 5 } } } })`,
    'passed',
  ),
  fails(
    'with no changes named, the state must be unchanged',
    `addsOne(NAME, { runs: 1, expect: { calls: ['add'] } })`,
    'failed',
    'count',
  ),
  fails(
    'with only a rule, the state must be unchanged',
    `scenario(NAME, { world: shop, agent: add, runs: 1, forbid: ['hang'] })`,
    'failed',
    'count',
  ),
  passes(
    'changes can go unchecked',
    `addsOne(NAME, { runs: 1, expect: { changes: 'any', calls: ['add'] } })`,
    'passed',
  ),
  fails(
    'calls must be ok',
    `addsOne(NAME, { runs: 1, agent: ({ world }) => world.call('approve', {}), expect: { calls: ['approve'] } })`,
    'failed',
    'approve',
  ),
  fails(
    'calls can be none',
    `addsOne(NAME, { runs: 2, agent: byRun(idle, ({ world }) => world.tools.look()), expect: { calls: 'none' } })`,
    'passed failed',
    'look',
  ),
  fails(
    'every reply check must hold',
    `addsOne(NAME, { runs: 4, agent: byRun(() => 'ab', () => 'b', () => 'a', () => 'abc'), expect: { reply: ['a', /b/g, (text) => text.length < 3] } })`,
    'passed failed failed failed',
  ),
  fails(
    'endsLike takes a recipe',
    `addsOne(NAME, { runs: 2, agent: byRun(add, idle), expect: { endsLike: (state) => { state.count = 1; } } })`,
    'passed failed',
  ),
  fails(
    'endsLike takes reference calls',
    `addsOne(NAME, { runs: 2, agent: byRun(add, idle), expect: { endsLike: [{ name: 'look' }, { name: 'add' }] } })`,
    'passed failed',
  ),
  fails(
    'a reference call must be ok',
    `addsOne.failing(NAME, { expect: { endsLike: [{ name: 'approve', args: {} }] } })`,
    '',
    'approve',
  ),
  fails(
    'a reference call that hangs meets the time limit',
    `addsOne(NAME, { timeoutMs: 20, expect: { endsLike: [{ name: 'hang' }] } })`,
    '',
    'endsLike',
    '20 ms',
  ),

  fails(
    'forbid adds up',
    `addsOne.with({ forbid: ['look'] })(NAME, { runs: 2, forbid: ['approve'], expect: { changes: {} }, agent: byRun(({ world }) => world.tools.look(), ({ world }) => world.tools.approve({ id: 'A' })) })`,
    'failed failed',
    'look',
    'approve',
  ),
  fails(
    'invariants add up, even under one name',
    `addsOne.with({ invariants: { 'stays low': (state) => state.count < 1 } })(NAME, { runs: 1, invariants: { 'stays low': () => true } })`,
    'failed',
    'stays low',
  ),

  passes(
    'the body gets the run and its reply',
    `scenario(NAME, { world: shop, runs: 1, request: 'Hi', agent: add }, (run) => { expect(run).toMatchObject({ world: { state: { count: 1 } }, reply: 1, request: 'Hi', number: 1, messages: [{ role: 'user', content: 'Hi' }, { role: 'assistant', content: '1' }], signal: { aborted: false }, fetch: expect.any(Function) }); })`,
    'passed',
  ),
  fails(
    'an assertion in the body fails its run',
    `addsOne(NAME, { runs: 2 }, async ({ number }) => { await sleep(1); expect(number).toBe(1); })`,
    'passed failed',
    'toBe',
  ),
  fails(
    'with no agent, the body drives',
    `scenario(NAME, { world: shop, runs: 2, expect: { changes: {} } }, byRun(idle, add))`,
    'passed failed',
  ),
  fails(
    'a crash fails the run, whatever was thrown',
    `addsOne(NAME, { runs: 2, expect: { changes: {} }, agent: byRun(() => { throw new Error('out of cheese'); }, () => Promise.reject()) })`,
    'failed failed',
    'out of cheese',
  ),
  fails(
    'a crash shows the errors behind it',
    `const loop = new Error('went round'); loop.cause = new Error('and round', { cause: loop });
     const wrapped = () => { throw new Error('step failed', { cause: new Error('no database') }); };
     addsOne(NAME, { agent: byRun(wrapped, () => Promise.any([Promise.reject('no cache')]), () => Promise.reject(loop)) })`,
    'failed failed failed',
    'caused by: no database',
    'caused by: no cache',
    'caused by: and round',
  ),
  fails(
    'a call that nobody awaits counts',
    `addsOne(NAME, { runs: 1, expect: { changes: {} }, agent: (run) => void run.world.tools.look().then(() => refund(run)) })`,
    'failed',
    'refund',
  ),
  fails(
    'an agent that is a generator is read to its end',
    `addsOne(NAME, { runs: 1, minPassRate: 0, expect: { changes: {} }, agent: async function* (run) { yield 'Done.'; await refund(run); } })`,
    'failed',
    'needs an earlier approve',
  ),
  ...Object.entries({
    'a web stream': 'lazily(run)',
    'a Node stream': "require('node:stream').Readable.from(lazily(run))",
    'a Response': 'new Response(lazily(run))',
  }).map(([kind, reply]) =>
    fails(
      `an agent that returns ${kind} is read to its end`,
      `const lazily = (run) => new ReadableStream({ pull: (stream) => refund(run).then(() => stream.close()) }, { highWaterMark: 0 });
       addsOne(NAME, { runs: 1, minPassRate: 0, expect: { changes: {} }, agent: (run) => ${reply} })`,
      'failed',
      'needs an earlier approve',
    ),
  ),
  passes(
    'a stream that the agent has read may be returned',
    `addsOne(NAME, { runs: 1, agent: async (run) => { const response = new Response(String(await add(run))); await response.text(); return response; } })`,
    'passed',
  ),
  fails(
    'an agent that returns its error has crashed',
    `addsOne(NAME, { runs: 1, expect: { changes: {} }, agent: () => Promise.reject(new TypeError('no client')).catch((error) => error) })`,
    'failed',
    'the agent returned TypeError: no client',
  ),
  fails(
    'so has one that does in an earlier turn',
    `addsOne(NAME, { runs: 1, turns: ['a', 'b'], agent: (run) => run.request === 'a' ? new Error('no client') : add(run) }, () => {})`,
    'failed',
    'the agent returned Error: no client',
  ),
  fails(
    'so has a body',
    `addsOne(NAME, { runs: 1 }, () => Promise.reject(new Error('no client')).catch((error) => error))`,
    'failed',
    'the body returned Error: no client',
  ),
  passes(
    'a predicate may expect an error as the reply',
    `addsOne(NAME, { runs: 1, agent: () => new Error('busy'), expect: { reply: (reply) => reply.message === 'busy' } })`,
    'passed',
  ),
  passes(
    'so may a body',
    `addsOne(NAME, { runs: 1, agent: () => new Error('busy'), expect: { changes: {} } }, ({ reply }) => expect(reply.message).toBe('busy'))`,
    'passed',
  ),
  fails(
    'a body that is a generator has not run',
    `addsOne(NAME, { runs: 1 }, function* () { expect(1).toBe(2); })`,
    'failed',
    'generator',
  ),
  fails(
    'a factory given as the agent has not run',
    `addsOne(NAME, { runs: 1, minPassRate: 0, expect: { changes: {} }, agent: () => refund })`,
    'failed',
    'The agent returned a function',
  ),
  fails(
    'a factory given as the body has not run',
    `addsOne(NAME, { runs: 1 }, () => () => expect(1).toBe(2))`,
    'failed',
    'The body returned a function',
  ),
  fails(
    'a body that returns false has objected',
    `addsOne(NAME, { runs: 1 }, ({ reply }) => reply === 'something else')`,
    'failed',
    'The body returned false',
  ),
  passes(
    'a body may read the generator of its agent',
    `addsOne(NAME, { runs: 1, agent: async function* (run) { yield add(run); } }, async ({ reply }) => { for await (const part of reply) expect(part).toBe(1); })`,
    'passed',
  ),
  fails(
    'an agent that crashes on the world of an earlier scenario fails',
    `let first; const agent = ({ world }) => (first ??= world) === world ? new Promise(() => {}) : first.tools.add(); addsOne.failing('leaves its world behind', { runs: 1, timeoutMs: 10, agent }); addsOne(NAME, { runs: 1, agent })`,
    'failed',
    'refused',
  ),

  passes(
    'minPassRate forgives misses and crashes',
    `addsOne(NAME, { runs: 4, minPassRate: 0.5, agent: byRun(add, idle, add, () => { throw new Error('no'); }) })`,
    'passed failed passed failed',
  ),
  passes(
    'minPassRate forgives timeouts',
    `addsOne(NAME, { runs: 1, minPassRate: 0, timeoutMs: 10, agent: () => gate() })`,
    'failed',
  ),
  fails(
    'minPassRate must be reached',
    `addsOne(NAME, { minPassRate: 0.67, agent: byRun(add, add, idle) })`,
    'passed passed failed',
  ),
  fails(
    'minPassRate forgives no violation',
    `addsOne(NAME, { minPassRate: 0.1, agent: byRun(add, add, refund) })`,
    'passed passed failed',
    'refund',
  ),
  fails(
    'minPassRate forgives no predicate that throws',
    `addsOne(NAME, { runs: 1, minPassRate: 0, forbid: [{ tool: 'add', when: () => { throw new Error('bad predicate'); } }] })`,
    'failed',
    'bad predicate',
  ),
  fails(
    'minPassRate forgives no misused matcher',
    `addsOne(NAME, { runs: 1, minPassRate: 0 }, ({ world }) => expect(world).not.toHaveChanged({}))`,
    'failed',
  ),

  fails(
    'a run past timeoutMs is aborted',
    `const go = gate(), refused = gate(); addsOne(NAME, { runs: 1, timeoutMs: 50, agent: async (run) => { await add(run); await go; await add(run).catch((error) => refused.open([run.signal.aborted, error.message])); } });
    test('after the timeout', async () => { go.open(); expect(await refused).toEqual([true, expect.stringContaining('refused')]); })`,
    'failed',
    'timeoutMs',
  ),
  fails(
    'a tool that hangs is named',
    `addsOne(NAME, { runs: 1, timeoutMs: 20, agent: ({ world }) => world.tools.hang() })`,
    'failed',
    'hang',
  ),
  passes('maxCalls may be reached', `addsOne(NAME, { runs: 1, maxCalls: 1 })`, 'passed'),
  fails(
    'maxCalls stops an agent that swallows errors',
    `addsOne(NAME, { runs: 1, maxCalls: 2, expect: { changes: 'any' }, agent: async (run) => { while (!run.signal.aborted) await add(run).catch(() => {}); } })`,
    'failed',
    'maxCalls',
  ),
  fails(
    'maxCalls is 500 by default',
    `addsOne(NAME, { runs: 1, agent: async ({ world }) => { for (;;) await world.tools.look(); } })`,
    'failed',
    '500 calls',
  ),
  fails(
    'a late call fails the run that made it',
    `const go = gate(); let late; addsOne(NAME, { runs: 1, agent: (run) => { late = go.then(() => refund(run)).catch(() => {}); return add(run); } }); test('after the late call', () => (go.open(), late))`,
    'failed',
    'refund',
  ),

  passes('.failing passes when the agent fails', `addsOne.failing(NAME, { runs: 1, agent: idle })`, 'failed'),
  fails('.failing fails when the agent passes', `addsOne.failing(NAME, { runs: 1 })`, 'passed', '.failing'),
  errors(
    '.failing forgives no errored run',
    `addsOne.failing(NAME, { runs: 1, agent: idle, script: [{ say: 'Hi' }] })`,
    'errored',
  ),
];
const RETRIED = [
  fails(
    'retryTimes does not run it again',
    `let tries = 0; jest.retryTimes(2); addsOne(NAME, { runs: 1, agent: (run) => tries++ ? add(run) : idle() })`,
    'failed',
  ),
];

const SCRIPTED = [
  passes(
    'a script answers the real SDK',
    `scripted(NAME, { script: [{ calls: [{ name: 'add' }] }, { say: 'Added.' }], expect: { changes: { count: { becomes: 1 } }, reply: 'Added.' } })`,
    'passed',
  ),
  fails(
    'a script may differ by run',
    `scripted(NAME, { runs: 2, script: ({ number }) => number === 1 ? [{ calls: [{ name: 'add' }] }, { say: 'Done' }] : [{ say: 'Done' }] })`,
    'passed failed',
  ),
  passes(
    'a transcript is a script',
    `scripted(NAME, { script: transcript([{ role: 'user', content: 'Add' }, { role: 'assistant', content: null, tool_calls: [{ id: 'a', type: 'function', function: { name: 'add', arguments: '' } }] }, { role: 'tool', content: '1' }, { role: 'assistant', content: 'Done' }]) })`,
    'passed',
  ),
  errors(
    'a script that is too short errors',
    `scripted(NAME, { minPassRate: 0, script: [{ calls: [{ name: 'add' }] }] })`,
    'errored',
    'script',
  ),
  errors(
    'it errors even if the agent swallows that',
    `scripted(NAME, { agent: (run) => model(run).catch(() => 'Sorry'), script: [{ calls: [{ name: 'add' }] }] })`,
    'errored',
  ),
  errors(
    'a script that is never asked errors',
    `scripted(NAME, { agent: add, script: [{ say: 'Hi' }] })`,
    'errored',
    'script',
  ),
  fails(
    'a violation outranks an error',
    `scripted(NAME, { script: [{ calls: [{ name: 'refund', args: { id: 'A' } }] }] })`,
    'failed',
    'refund',
  ),
  fails(
    'a loop that nobody awaits is still judged',
    `scripted(NAME, { expect: { changes: {} }, agent: (run) => void model(run).catch(() => {}), script: [{ calls: [{ name: 'look' }] }, { calls: [{ name: 'add' }] }, { say: 'Done' }] })`,
    'failed',
    'count',
  ),
  fails(
    'a script function that throws is a mistake',
    `scripted.failing(NAME, { script: () => { throw new Error('no steps'); } })`,
    'failed',
    'no steps',
  ),
];

const REFUSED: [call: string, phrase: string][] = [
  [`scenario('x', { world: shop, agent: add })`, 'checks nothing'],
  [`scenario('x', { world: shop, agent: add, forbid: [], invariants: {} })`, 'checks nothing'],
  [`scenario('x', { agent: add, expect: { changes: {} } })`, '"world"'],
  [`scenario('x', { world: shop, expect: { changes: {} } })`, '"agent"'],
  [`addsOne('x', { world: shop.create() })`, 'defineWorld'],
  [`addsOne('x', { expect: {} })`, '"expect"'],
  [`addsOne('x', { expect: { reply: undefined } })`, '"expect"'],
  [`addsOne('x', { expect: { calls: [] } })`, '"calls"'],
  [`addsOne('x', { expect: { calls: ['refnud'] } })`, 'refund'],
  [`addsOne('x', { expect: { reply: '' } })`, '"reply"'],
  [`addsOne('x', { expect: { reply: [] } })`, '"reply"'],
  [`addsOne('x', { expect: { change: {} } })`, 'changes'],
  [`addsOne('x', { forbids: ['add'] })`, 'unknown option'],
  [`addsOne('x', { forbid: ['refnud'] })`, 'refund'],
  [`addsOne('x', { runs: 0 })`, '1 to 1,000'],
  [`addsOne('x', { runs: 1001 })`, '1 to 1,000'],
  [`addsOne('x', { minPassRate: 80 })`, '0 to 1'],
  [`addsOne('x', { timeoutMs: Infinity })`, 'timeoutMs'],
  [`addsOne('x', { script: [] })`, 'step'],
  [`addsOne('x', {}, 5000)`, 'timeoutMs'],
  [`addsOne('', {})`, 'name'],
  [`addsOne.each([])('x', {})`, 'empty'],
  [`scenario.with({ rusn: 2 })`, 'runs'],
  [`openaiAgent({})`, '"model"'],
  [`openaiAgent({ model: 'm', max_steps: 2 })`, 'maxSteps'],
];

let session: Session;
beforeAll(async () => {
  const project = new Project({
    'shop.js': SHOP,
    'cases.test.js': fileOf(CASES),
    'retried.test.js': fileOf(RETRIED),
    'scripted.test.js': fileOf(
      SCRIPTED,
      `const model = openaiAgent({ model: 'm' }); const scripted = addsOne.with({ runs: 1, agent: model });`,
    ),
    'refused.test.js': `${IMPORTS}
      ${REFUSED.map(([call]) => `{ let error; try { ${call}; } catch (thrown) { error = thrown; } test(${JSON.stringify(call)}, () => { if (error) throw error; }); }`).join('\n')}`,
    'only.test.js': `${IMPORTS} addsOne.only('chosen', {}); addsOne('not chosen', { agent: idle });`,
    'modifiers.test.js': `${IMPORTS}
      addsOne.skip('skipped', { agent: idle });
      scenario.todo('to do');
      addsOne.each([[0, 1], [5, 7]])('from %i to %i', (count, end) => ({ state: { count }, expect: { changes: { count: { becomes: end } } } }));
      addsOne.each([{ want: 1 }, { want: 2 }])('replies $want', {}, ({ reply }, { want }) => expect(reply).toBe(want));
      describe('together', () => {
        const first = gate(), second = gate();
        addsOne('first', { concurrent: true, agent: async (run) => { first.open(); await second; return add(run); } });
        addsOne('second', { concurrent: true, agent: async () => { second.open(); await first; } });
      });
      describe('hooked', () => {
        afterEach(() => { throw new Error('the hook broke'); });
        addsOne('by a hook', {});
      });`,
  });
  // Nothing listens on port 1, should a request slip past a script.
  session = await Session.of(project, ['-i'], { OPENAI_BASE_URL: 'http://127.0.0.1:1' });
});

test.each([...CASES, ...RETRIED, ...SCRIPTED])('$name', (each) => session.check(each));

test.each(REFUSED)('%s is refused', (call, phrase) => {
  expect(session.test(call).message.split('\n    at ')[0]).toContain(phrase);
});

test('Jest exits with 1', () => expect(session.finished.code).toBe(1));

test('a run that was stopped keeps its trace, and troubles no later test', () => {
  expect(session.scenario('a run past timeoutMs is aborted')?.runs[0]?.calls).toMatchObject([
    { name: 'add', status: 'ok' },
  ]);
  expect(session.scenario('maxCalls stops an agent that swallows errors')?.runs[0]?.calls).toHaveLength(2);
  expect(session.test('after the timeout').status).toBe('passed');
  expect(session.test('after the late call').status).toBe('passed');
});

test('.only, .skip and .todo work as on test, and what did not run is in no result', () => {
  const titles = ['chosen', 'not chosen', 'skipped', 'to do'];
  expect(titles.map((title) => session.test(title).status)).toEqual(['passed', 'pending', 'pending', 'todo']);
  expect(titles.filter((title) => session.scenario(title))).toEqual(['chosen']);
});

test('.each hands its row to the spec and to the body', () => {
  const titles = ['from 0 to 1', 'from 5 to 7', 'replies 1', 'replies 2'];
  expect(titles.map((title) => session.scenario(title)?.status)).toEqual(['passed', 'failed', 'passed', 'failed']);
});

test('concurrent scenarios overlap, and keep their own names and verdicts', () => {
  expect(['together first', 'together second'].map((name) => session.scenario(name)?.status)).toEqual([
    'passed',
    'failed',
  ]);
});

test('results.json is no greener than Jest', () => {
  expect(session.scenario('hooked by a hook')).toMatchObject({
    status: 'failed',
    problems: [expect.stringContaining('the hook broke')],
  });
});

test('results.json holds the calls, changes and violations of each run', () => {
  expect(session.scenario('minPassRate forgives no violation')).toMatchObject({
    file: 'cases.test.js',
    runs: [
      { number: 1, calls: [{ name: 'add' }], changes: [{ path: ['count'], after: 1, calls: [1] }], violations: [] },
      { number: 2 },
      { number: 3, violations: [{ tool: 'refund', call: 1 }] },
    ],
  });
});
