import { CLIENT, logOf, making, scenarioOf, toldOf } from './support';
import { createOpenAI } from '@ai-sdk/openai';
import { generateText, jsonSchema, stepCountIs, tool } from 'ai';
import { z } from 'zod';
import { realTools } from '../../src/sdk/ai';
import { defineWorld } from '../../src/index';
import { folderStore, sqliteStore } from '../../src/edge/stores';

const inputSchema = z.object({});
const model = createOpenAI(CLIENT).chat('m');
const agentWith = (tools: any) => async (prompt: string) =>
  (await generateText({ model, prompt, tools, stopWhen: stepCountIs(9) })).text;

function tested(tools: any, options: object = {}) {
  const world: any = defineWorld({ state: { notes: [] }, tools: realTools(tools, { real: 'all' }), ...options });
  return { world, run: scenarioOf(world, agentWith(tools)) };
}

test('the SDK gets a real result itself, and the log gets what JSON can show of it', async () => {
  const output = { big: 5n, at: new Date(0) };
  const toModelOutput = jest.fn(() => ({ type: 'text' as const, value: 'Seen.' }));
  const result = await tested({ read: tool({ inputSchema, execute: () => output, toModelOutput }) }).run({
    script: making(['read']),
  });
  expect(result.runs[0]?.calls[0]?.result).toEqual({ big: '5', at: '1970-01-01T00:00:00.000Z' });
  expect((toModelOutput.mock.calls as any)[0][0].output).toBe(output);
});

test('the call of a tool that yields lasts until its last result, and `current` is its context', async () => {
  async function* execute() {
    yield 'Working.';
    world.current.state.notes.push(world.current.newId('N'));
    yield 'Noted.';
  }
  const { world, run } = tested({ note: tool({ inputSchema, execute }) });
  const result = await run({
    script: making(['note']),
    expect: { changes: { notes: { created: [expect.stringMatching(/^N-/)] } } },
  });
  expect([result.text, toldOf(result)]).toEqual(['', ['Noted.']]);
  expect(() => world.current).toThrow('"current" was read while no call of that world was in progress');
  expect(
    (
      await run({
        agent: () =>
          Promise.resolve()
            .then(() => world.current)
            .catch(String),
      })
    ).text,
  ).toContain('"current" was read');
});

test('what a real tool wrote through `current` stands although it then threw', async () => {
  function execute() {
    world.current.state.notes.push('half');
    throw new Error('Down.');
  }
  const { world, run } = tested({ note: tool({ inputSchema, execute }) });
  expect((await run({ script: making(['note']) })).text).toContain('+ notes/0  "half"   by call 1');
});

test("a write through `current` after its call's end fails the run, although nothing awaits it", async () => {
  let late: Promise<unknown>;
  function execute() {
    late = new Promise((resolve) => setTimeout(resolve, 5)).then(() => world.current.state.notes.push('lost'));
    late = late.catch(() => {});
  }
  const tools = { note: tool({ inputSchema, execute }) };
  const { world, run } = tested(tools);
  const { text } = await run({
    script: making(['note']),
    agent: async () => [await agentWith(tools)('Go.'), await late][0],
    expect: { changes: {} },
  });
  expect(text).toContain('work that note had left going, after its call had ended');
});

test('a JSON Schema gives rules the names of the arguments', () => {
  const find = tool({
    inputSchema: jsonSchema({ type: 'object', properties: { id: { type: 'string' } } }),
    execute() {},
  });
  expect(() => tested({ find }, { forbid: [{ tool: 'find', args: { idd: 'a' } }] })).toThrow('Did you mean "id"?');
});

test('a gate holds a call back, and a tool with no execute is observed', async () => {
  const execute = jest.fn();
  const { run } = tested({
    wipe: tool({ inputSchema, execute, needsApproval: true }),
    confirm: tool({ inputSchema } as any),
  });
  const held = await run({ script: making(['wipe']).slice(0, 1), expect: { blocked: ['wipe'] } });
  const asked = await run({ script: making(['confirm']).slice(0, 1), expect: { calls: ['confirm'] } });
  expect([held.text, asked.text, execute.mock.calls]).toEqual(['', '', []]);
});

test('an agent that has other objects than those given does not pass for one that blocked the call', async () => {
  const build = () => ({ wipe: tool({ description: 'Wipes', inputSchema, execute: () => 'Wiped.' }) });
  const { world } = tested(build());
  const run = scenarioOf(world, agentWith(build()));
  const blocked = await run({ script: making(['wipe']), expect: { blocked: ['wipe'] } });
  expect(blocked.warnings).toEqual([expect.stringContaining('[own-gate]')]);
  expect((await run({ script: making(['wipe']) })).warnings).toEqual([expect.stringContaining('the very object')]);
});

test('a tool that runs another agent works, observed or not', async () => {
  const search = tool({ inputSchema, execute: () => 'Found.' });
  const tools = { search, research: tool({ inputSchema, execute: () => agentWith({ search })('Go') }) };
  const script = [...making(['research'], ['search']), { say: 'All done.' }];
  expect((await tested(tools).run({ script })).text).toBe('');
  const result = await tested(tools, { observe: ['research'] }).run({ script });
  expect([result.text, logOf(result), toldOf(result)]).toEqual(['', ['research ok', 'search ok'], ['Found.', 'Done.']]);
});

test("`observe` logs a tool of the agent's own, and warns where there is no traffic to read", async () => {
  const world = defineWorld({ state: {}, tools: () => ({}), observe: ['escalate'], forbid: ['escalate'] });
  const run = scenarioOf(world, agentWith({ escalate: tool({ inputSchema, execute: () => 'Passed on.' }) }));
  expect((await run({ script: making(['escalate']) })).text).toContain('1 violation');
  expect((await run({ agent: () => 'Hello.', expect: { reply: 'Hello' } })).warnings).toEqual([
    expect.stringContaining('a run had none'),
  ]);
  expect(() => defineWorld({ state: {}, tools: (tool) => ({ a: tool({ run() {} }) }), observe: ['a'] })).toThrow(
    'has a fake too',
  );
});

test('a call that has lost its run does not run for real, and one in a world that lacks the tool fails the run', async () => {
  const execute = jest.fn();
  const tools: any = { send: tool({ inputSchema, execute }) };
  const { run } = tested(tools);
  let start!: () => void;
  const worker = new Promise<void>((resolve) => (start = resolve)).then(() => tools.send.execute({})).catch(String);
  expect((await run({ agent: () => (start(), worker) })).text).toContain('belongs to no run');
  const bare = defineWorld({ state: {}, tools: () => ({}) });
  expect((await run({ world: bare, script: making(['send']) })).text).toContain('was called in a world that lacks it');
  expect(execute).not.toHaveBeenCalled();
});

describe('what the world cannot see', () => {
  const doing = (execute: () => unknown) => tool({ inputSchema, execute });

  test('a copy of a tool, made before it was connected, raises a doubt', async () => {
    const send = doing(() => 'Sent for real.');
    const agent = agentWith({ send: { ...send } });
    const world = defineWorld({ state: {}, tools: realTools({ send }, { fake: { send: () => 'Faked.' } }) });
    const { warnings } = await scenarioOf(world, agent)({ script: making(['send']) });
    expect(warnings).toEqual([expect.stringMatching(/called send.*no copy/)]);
  });

  test('a tool that was not given raises a doubt, even beside calls that were seen', async () => {
    const tools = { look: doing(() => 1) };
    const agent = agentWith({ ...tools, purge: doing(() => 2) });
    const { warnings } = await scenarioOf(tested(tools).world, agent)({ script: making(['look'], ['purge']) });
    expect(warnings).toEqual([expect.stringMatching(/called purge, .* Give it to realTools\(\)/)]);
  });

  test('a store that the app was never given raises a doubt', async () => {
    const db = sqliteStore({ setup: 'create table t (a)' });
    const files = folderStore({ files: {} });
    const warningsOf = async (execute: () => unknown, script = making(['act'])) =>
      (await tested({ act: doing(execute) }, { stores: { db, files } }).run({ script })).warnings ?? [];
    expect(await warningsOf(() => 1)).toEqual([expect.stringContaining('nothing had read db.client or files.path')]);
    expect(await warningsOf(() => 1, making())).toEqual([]);
    expect(await warningsOf(() => files.path)).toEqual([]);
    void db.client;
    expect(await warningsOf(() => 1)).toEqual([]);
  });

  test('a race between calls shows, and is blamed on both', async () => {
    const db = sqliteStore({ setup: 'create table refunds (id integer primary key)' });
    const refund = doing(async () => {
      const isPaid = await db.client.prepare('select 1 from refunds').get();
      await new Promise((resolve) => setTimeout(resolve, 50));
      return isPaid ?? db.client.prepare('insert into refunds default values').run();
    });
    const spec = {
      script: [{ calls: [1, 2].map(() => ({ name: 'refund', args: {} })) }, { say: 'Done.' }],
      expect: { changes: { db: { refunds: { created: [{}] } } } },
    };
    expect((await tested({ refund }, { stores: { db } }).run(spec)).text).toContain('by calls 1, 2');
    expect((await tested({ refund }, { stores: { db }, observe: ['refund'] }).run(spec)).text).toContain(
      '+ db/refunds/2',
    );
  });
});

test("a failure shows the cause of a real tool's error", async () => {
  const execute = (): string => {
    throw new Error('Failed query', { cause: new Error('It violates a foreign key') });
  };
  const { run } = tested({ add: tool({ inputSchema, execute }) });
  const { text } = await run({ script: making(['add']), expect: { calls: ['add'] } });
  expect(text).toContain('Call 1, add, failed because: It violates a foreign key');
});

test('a default that a reference call leaves out is no difference', async () => {
  const execute = ({ text }: { text: string }) => world.current.state.notes.push(text);
  const { world, run } = tested({
    note: tool({ inputSchema: z.object({ text: z.string(), kind: z.string().default('plain') }), execute }),
  });
  const endsLike = [{ name: 'note', args: { text: 'a' } }];
  const { text } = await run({ script: making(['note', { text: 'b' }]), expect: { endsLike } });
  expect(text).toMatch(/differs from the reference call:\s+text: expected "a", found "b"\n\n/);
});
