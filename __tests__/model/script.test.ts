import { tool as aiTool } from 'ai';
import { z } from 'zod';
import { defineWorld, openaiAgent, type Run } from '../../src';
import { PROTOCOLS } from '../../src/edge/model/protocols';
import { realTools } from '../../src/sdk/ai';
import { WIRES, type Wire } from '../calls/wires';
import { ask, loop, newClient, play, provider, UNCHANGED } from './stage';

const ADD = { calls: [{ name: 'add' }] };
const DONE = { say: 'Done.' };
const TITLE = { when: 'Write a title', say: 'Adding' };
const strictly = (spec: object) => play(spec, 'live', { strict: true });

/** An app that asks for a title beside its main request. The title wins the race in the even runs. */
const withTitle = async (run: Run) => {
  const title = async () => (await ask(newClient(), `Write a title for: ${run.request}`)).choices[0]!.message.content;
  const early = run.number % 2 === 0 ? await title() : undefined;
  return `${await loop()(run)} | ${early ?? (await title())}`;
};
const titled = (script: object[], more = {}) =>
  strictly({
    agent: withTitle,
    script,
    runs: 2,
    expect: { changes: { count: { becomes: 1 } }, reply: 'Done. | Adding' },
    ...more,
  });

describe('when', () => {
  test('without it, no order of steps suits both orders of the requests', async () => {
    expect((await titled([{ say: 'Adding' }, ADD, DONE])).outcomes).toBe('failed passed');
    expect((await titled([ADD, DONE, { say: 'Adding' }])).outcomes).toMatch(/failed$/);
  });

  test.each([[[TITLE, ADD, DONE]], [[ADD, DONE, { ...TITLE, when: /^write a TITLE/gi }]]])(
    'with it, %j suits both',
    async (script) => {
      expect(await titled(script)).toMatchObject({ text: '', outcomes: 'passed passed' });
    },
  );

  test('its step answers every request that matches', async () => {
    const agent = async (run: Run) => [await withTitle(run), await withTitle(run)].join();
    const spec = { agent, script: [TITLE, DONE, DONE], expect: { reply: 'Done. | Adding,Done. | Adding' } };
    expect((await strictly(spec)).text).toBe('');
  });

  test.each<[string, object[], RegExp]>([
    [
      'matches nothing, and the script runs out',
      [{ ...TITLE, when: 'titel' }, DONE],
      /when: "titel" answered no request/,
    ],
    ['matches nothing, and a step is left for it', [{ ...TITLE, when: 'titel' }, DONE, DONE], /answered no request/],
    ['is hidden by an earlier one', [TITLE, { when: 'title', ...ADD }, DONE], /when: "title" answered no request/],
    ['takes the whole conversation', [{ ...TITLE, when: 'Add one' }, ADD, DONE], /answered the main conversation/],
    [
      "matches a tool's result",
      [TITLE, { when: /^1$/, ...DONE }, ADD, ADD],
      /\/\^1\$\/ seems to have answered the main/,
    ],
    ['matches what follows its calls', [TITLE, { when: 'Be brief', ...ADD }], /asks for them without end/],
    ['leaves no step for the rest', [TITLE], /answer 1, but the script has 0 steps with no "when"/],
  ])('no run passes if it %s', async (_, script, message) => {
    const { status, text } = await titled(script, { runs: 1, maxCalls: 5, expect: { changes: 'any', reply: /\|/ } });
    expect([status === 'passed', text]).toEqual([false, expect.stringMatching(message)]);
  });

  test("it may play a model that never stops, to test the app's own limit", async () => {
    const agent = (run: Run) => openaiAgent({ model: 'm', maxSteps: 3 })(run).catch(() => 'Gave up.');
    const script = [{ when: 'Add one', ...ADD }];
    expect((await strictly({ agent, script, expect: { changes: 'any', reply: 'Gave up' } })).text).toBe('');
  });

  test.each(['', ' ', 5])('%j is refused', async (when) => {
    await expect(play({ script: [{ when, ...DONE }] })).rejects.toThrow('script[0]: "when" must be a text');
  });
});

const open = ({ n }: { n: number }) => ({ id: `T-${n}` });
const closeSecond = ({ results }: { results: { id: string }[] }) => ({ id: results[1]!.id });
const OPEN_TWO = { calls: [1, 2].map((n) => ({ name: 'open', args: { n } })) };
const closing = (args: unknown) => [OPEN_TWO, { calls: [{ name: 'close', args }] }, DONE];
const parameters = { open: z.object({ n: z.number() }), close: z.object({ id: z.string().optional() }) };
const FAKES = defineWorld({
  state: {},
  tools: (tool) => ({
    open: tool({ parameters: parameters.open, run: (args) => JSON.stringify(open(args)) }),
    close: tool({ parameters: parameters.close, run: () => 'Closed.' }),
  }),
});

/** An app's own loop over an API, which asks for a title between its requests, and runs an answer's calls last to first. */
const over = (wire: Wire, hasFakes: boolean) => async (run: Run) => {
  async function post(entries: object[], tools: string[], isFirst: boolean) {
    const body = JSON.stringify(wire.request(entries, tools, isFirst));
    const response = await fetch(new URL(wire.path, provider.url), { method: 'POST', headers: wire.headers, body });
    const bytes = Buffer.from(await response.arrayBuffer());
    const answers = PROTOCOLS.filter(({ path }) => path.test(wire.path)).map((protocol) => protocol.decode(bytes));
    return answers.find(({ error }) => !error)!;
  }
  let entries = [wire.user(run.request)];
  for (let isFirst = true; ; isFirst = false) {
    const answer = await post(entries, ['open', 'close'], isFirst);
    const title = await post([wire.user('Write a title')], [], true);
    if (answer.calls.length === 0) return `${answer.text} ${title.text}`;
    const calls = answer.calls.map(({ id, name, args }) => ({ id, name, args: JSON.parse(args) }));
    const results = [];
    for (const call of calls.toReversed()) {
      const result = hasFakes ? (await run.world.call(call.name, call.args)).result : JSON.stringify(open(call.args));
      results.unshift({ ...call, text: result as string });
    }
    entries = [...(wire.isChained ? [] : [...entries, ...wire.turn(calls)]), ...wire.results(results)];
  }
};

describe('args as a function', () => {
  describe.each(Object.entries(WIRES))('over %s', (_, wire) => {
    test.each([
      ['fakes', FAKES],
      ['observed tools', defineWorld({ observe: 'all' })],
    ])('gets the results of %s, in the order asked for', async (_, world) => {
      const script = [TITLE, ...closing(closeSecond)];
      const { text, runs } = await strictly({
        world,
        agent: over(wire, world === FAKES),
        script,
        expect: { reply: 'Done. Adding' },
      });
      expect([text, runs[0]!.calls.at(-1)]).toMatchObject(['', { name: 'close', args: { id: 'T-2' } }]);
    });
  });

  const playing = (args: unknown, world: unknown = FAKES) =>
    strictly({ world, agent: openaiAgent({ model: 'm' }), script: closing(args), expect: UNCHANGED });

  test("gets the results of real tools, and a failed call's error", async () => {
    const execute = async ({ n }: { n: number }) => (n === 1 ? Promise.reject(new Error('Taken.')) : open({ n }));
    const tools = {
      open: aiTool({ inputSchema: parameters.open, execute }),
      close: aiTool({ inputSchema: parameters.close, execute: async () => 'Closed.' }),
    };
    const args = jest.fn(closeSecond);
    expect((await playing(args, defineWorld({ state: {}, tools: realTools(tools, { real: 'all' }) }))).text).toBe('');
    expect(args.mock.calls).toEqual([[{ results: ['Taken.', { id: 'T-2' }] }]]);
  });

  test.each<[(run: { results: any[] }) => unknown, RegExp]>([
    [
      ({ results }) => ({ id: results[2].id }),
      /script\[1\]\.calls\[0\]\.args threw: .*\s+Its results were \[\{ id: "T-1" \}/,
    ],
    [({ results }) => ({ id: results[0].idd }), /gave undefined for "id"/],
    [() => {}, /returned undefined\. Return the arguments/],
    [async () => ({ id: 'T-1' }), /Return the arguments/],
  ])('%s is a mistake in the test', async (args, message) => {
    expect(await playing(args)).toMatchObject({ status: 'errored', text: expect.stringMatching(message) });
  });

  test('is refused in a reference call', async () => {
    const { text } = await play({ expect: { endsLike: [{ name: 'add', args: () => ({}) }] } });
    expect(text).toContain('expect.endsLike[0]: "args" must be data, since only a script takes a function');
  });
});
