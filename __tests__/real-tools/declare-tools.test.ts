import { callThrough, connect, HandledError, lazyContext, lentContext, worldFor } from '../../src/sdk/real/connect';
import { declareTools, requireDeclared, standardSchema } from '../../src/sdk/real/declare-tools';
import { currentRun } from '../../src/run/run-context';
import { blueprintOf } from '../../src/core/world/blueprint';
import { runningWorlds } from '../../src/core/world/current-world';
import { defineWorld } from '../../src/run/define-world';
import { Engine, worldInUse } from '../../src/core/world/engine';

const run = () => 'own';
const APP = [{ name: 'pay', run }, { name: 'mail', run }, { name: 'search' }, { name: 'ask', run, isAgent: true }];

/** With the mistakes that fail its run. */
function engineOf(options: object = { real: ['pay'], fake: { mail: () => ({ sent: true }) } }, more = {}) {
  const blueprint = blueprintOf(defineWorld({ state: {}, tools: declareTools(APP, options) as never }))!;
  const engine = new Engine({ ...blueprint, ...more });
  const mistakes: string[] = [];
  engine.scope.on('failure', ({ failure }) => mistakes.push((failure as any).message));
  return { engine, mistakes };
}

function offersIn(work: () => unknown): object[] {
  const events: object[] = [];
  currentRun.run({ emit: (event: object) => events.push(event) } as never, work);
  return events;
}

test.each<[object, RegExp]>([
  [{ real: 'some' }, /^realTools\(\).*a list of names, or 'all'/],
  [{ real: 'all', allowHosts: 'a.test' }, /a list of hosts/],
  ...[['a.test', 'https://a.test'], ['a.test/path'], ['a.test:'], ['a.test:x'], [1], ['[g]']].map(
    (allowHosts): [object, RegExp] => [{ real: 'all', allowHosts }, /a list of hosts/],
  ),
  [{ real: ['pai'] }, /^realTools\(\): the app has no tool named "pai".*"pay"/],
  [{ real: 'all', fake: { post: run } }, /no tool named "post"/],
  [{ real: 'all', fake: { pay: 1 } }, /fake of pay must be a function, not 1/],
  [{ real: ['pay', 'mail'], fake: { pay: run } }, /pay is under both/],
  [{ real: 'all', fake: { search: run } }, /search has no code of its own/],
  [{}, /names pay, mail\. Put each/],
  [{ real: ['pay'] }, /names mail\./],
])('the options %j are refused', (options, pattern) => expect(() => declareTools(APP, options)).toThrow(pattern));

test.each<[object, string]>([
  [{ real: 'all', allowHosts: ['a.test', 'a.test:9200', '[::ffff:1.2.3.4]:80'] }, 'real real observed! observed'],
  [{ real: 'all', fake: { mail: run, ask: run } }, 'real fake observed! fake'],
  [{ fake: { pay: run, mail: run } }, 'fake fake observed! observed'],
])('under %j, the tools are %s', (options: any, modes) => {
  const own = [...engineOf(options).engine.blueprint.tools.values()].map((tool) => tool.own!);
  expect(own.map(({ mode, isRemote }) => mode + (isRemote ? '!' : '')).join(' ')).toBe(modes);
  expect(own[0]?.allowHosts).toEqual(options.allowHosts ?? []);
});

test('a tool that is built in a run must be in its world', () => {
  const { engine, mistakes } = engineOf();
  requireDeclared([{ name: 'new' }]);
  worldInUse.run(engine, () => requireDeclared(APP));
  expect(mistakes).toEqual([]);
  expect(() => worldInUse.run(engine, () => requireDeclared([...APP, { name: 'new' }]))).toThrow('the world lacks new');
  expect(mistakes).toEqual([expect.stringContaining('the world lacks new')]);
});

test("an SDK's schema is given as a copy", () => {
  const [schema, validate] = [{ type: 'object' }, (value: unknown) => ({ value })];
  const standard: any = standardSchema(() => schema, validate)['~standard'];
  expect([standard.vendor, standard.validate, standard.jsonSchema.input(), standard.jsonSchema.output()]).toEqual([
    'sdk',
    validate,
    schema,
    schema,
  ]);
  expect(standard.jsonSchema.input()).not.toBe(schema);
});

describe('connect', () => {
  const connected = (tool: any) =>
    connect({ tool, name: 'pay', method: 'run' }, (own: () => string) => () => `${own()}!`);

  test('wraps a method once, and refuses a frozen tool', () => {
    const tool = { run };
    expect([connected(tool), connected(tool), tool.run()]).toEqual([run, run, 'own!']);
    expect(() => connected(Object.freeze({ run }))).toThrow('pay is frozen');
  });

  test.each([
    [{ inputSchema: 1, description: 1 }, 'inputSchema'],
    [{ description: 1 }, 'description'],
  ])('notes that an SDK has read %j', (fields, key) => {
    const tool: any = { run, ...fields };
    connected(tool);
    tool[key] = 2;
    expect([tool[key], offersIn(() => tool[key])]).toEqual([2, [{ kind: 'connected', name: 'pay' }]]);
  });

  test("leaves a tool's own getter alone", () => {
    const tool = {
      run,
      get description() {
        return 'Its own';
      },
    };
    connected(tool);
    expect([tool.description, offersIn(() => tool.description)]).toEqual(['Its own', []]);
  });
});

describe('a call of the app', () => {
  const result = { paid: new Date(0) };
  const through = (engine: Engine, name: string, perform: () => unknown = () => result) =>
    callThrough(engine, name, {}, { callId: 'id', perform });

  test("gets a real or observed tool's result itself, and a copy of a fake's", async () => {
    const { engine, mistakes } = engineOf();
    expect(await through(engine, 'pay')).toBe(result);
    expect(await through(engine, 'ask')).toBe(result);
    const faked = await through(engine, 'mail');
    expect([faked, Object.isFrozen(faked), mistakes, engine.log[0]?.facts.arrived?.callId]).toEqual([
      { sent: true },
      false,
      [],
      'id',
    ]);
    expect(await through(engineOf({ real: 'all', fake: { mail() {} } }).engine, 'mail')).toBeUndefined();
  });

  test('gets what its tool throws', async () => {
    const [{ engine }, error] = [engineOf(), new Error('No')];
    await expect(through(engine, 'pay', () => Promise.reject(error))).rejects.toBe(error);
  });

  test('fails a run whose world lacks the tool', async () => {
    const { engine, mistakes } = engineOf();
    await expect(through(engine, 'new')).rejects.toThrow();
    expect(mistakes).toEqual([expect.stringContaining('new was called in a world that lacks it')]);
  });

  test("with no run fails the worlds that have it as the app's", () => {
    const plain = new Engine(blueprintOf(defineWorld({ state: {}, tools: (tool) => ({ own: tool({ run }) }) }))!);
    const engines = [engineOf().engine, plain];
    for (const engine of engines) runningWorlds().add(engine);
    try {
      expect([worldFor('new'), worldFor('own')]).toEqual([undefined, undefined]);
      expect(() => worldFor('pay')).toThrow('The tool pay was used during a run');
    } finally {
      for (const engine of engines) runningWorlds().delete(engine);
    }
  });
});

test("a lent context is the world's for that tool, with its methods bound", () => {
  const { engine } = engineOf(undefined, { appContextOf: (name: string) => new Map([['tool', name]]) });
  const lazy = lazyContext('pay') as Map<string, string>;
  expect(worldInUse.run(engine, () => [lazy.get('tool'), lazy.size])).toEqual(['pay', 1]);
  expect([lentContext('pay'), worldInUse.run(engineOf().engine, () => lentContext('pay'))]).toEqual([
    undefined,
    undefined,
  ]);
});

test('a handled error has words for the log', () => {
  expect([new HandledError('No').message, new HandledError({ a: 1 }).message]).toEqual(['No', '{"a":1}']);
});
