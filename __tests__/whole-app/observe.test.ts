import { createOpenAI } from '@ai-sdk/openai';
import { generateText } from 'ai';
import { realTools } from '../../src/sdk/real/ai';
import { serve } from '../../src/sdk/serve';
import { measureCoverage } from '../../src/report/results/coverage';
import { describeWorld } from '../../src/report/results/describe-world';
import type { Run } from '../../src/run/spec';
import { toHaveCalledTool } from '../../src/hosts/suite/matchers';
import { blueprintOf } from '../../src/core/world/blueprint';
import { asksFor, says } from '../model/provider';
import { KEY, newClient, provider } from '../model/stage';
import { AGENTS } from '../providers/agents';
import { agent, look, paid, payments, playApp, post, refund, settings, steps, toolsWith, wholeApp } from './support';

const told = ({ traffic }: { traffic: { sent: { role: string; text: string }[] }[] }) =>
  traffic.flatMap(({ sent }) => sent.flatMap(({ role, text }) => (role === 'tool' ? text : [])));

describe('calls, read from the traffic', () => {
  test('each has its arguments, its result and its own changes', async () => {
    const { text, run, codes } = await playApp({ script: steps(look(), refund(), look(2)) });
    expect([text, codes]).toEqual(['', []]);
    expect(run.calls).toMatchObject([
      { number: 1, name: 'look', args: { id: 1 }, status: 'ok', result: { id: 1 }, changes: [] },
      { number: 2, name: 'refund', args: { amount: 40 }, status: 'ok', result: { status: 200 }, changes: [{}] },
      { number: 3, name: 'look', changes: [] },
    ]);
    expect(run.changes).toMatchObject([{ kind: 'created', calls: [2] }]);
  });

  test('a write that nobody expected fails, and names its call', async () => {
    const { text } = await playApp({ expect: { changes: {} } });
    expect(text).toMatch(/\+ pay\/sent\/0 .*\/refunds.*amount: 40.* by call 1/);
  });

  test('a write that is ignored is not in its record', async () => {
    const { run } = await playApp({ world: wholeApp({ ignore: ['pay'] }), expect: { calls: ['refund'] } });
    expect([run.changes.length, run.calls[0]!.changes]).toEqual([1, []]);
  });

  test('a write among parallel calls names them all', async () => {
    const { run } = await playApp({ script: steps(look(), [look(), refund()]) });
    expect(run.changes[0]!.calls).toEqual([2, 3]);
  });

  test('what the app writes before and after its calls is on none', async () => {
    const around = async (run: Run) => {
      await post('/refunds', { amount: 1 });
      const reply = await agent()(run);
      await post('/refunds', { amount: 2 });
      return reply;
    };
    const { run, text } = await playApp({ agent: around, expect: { changes: paid(1, 40, 2) } });
    expect(text).toBe('');
    expect(run.changes.map(({ calls }) => calls)).toEqual([[0], [1], [0]]);
  });

  describe.each(Object.entries(AGENTS))('on %s', (_, [, , loop]) => {
    const app = (stream: boolean) => (run: Run) =>
      loop(run.request, async ({ by }) => (await post('/refunds', { amount: by })).status, stream);
    const add = (by: number) => ({ name: 'add', args: { by } });

    test.each([false, true])('with stream: %s', async (stream) => {
      const { text, run } = await playApp({ agent: app(stream), script: steps(add(40)) });
      expect(text).toBe('');
      expect(run.calls).toMatchObject([{ ...add(40), status: 'ok', result: 200, changes: [{ calls: [1] }] }]);
    });

    test('a reply is lost, and the schema is known', async () => {
      const faults = [{ tool: 'add', afterWrite: true, error: 'Lost.' }];
      const forbid = [{ tool: 'add', args: { bye: 1 } }];
      const { text, run, warnings } = await playApp({ agent: app(false), script: steps(add(40)), faults, forbid });
      expect(text).toBe('');
      expect(run.calls).toMatchObject([{ status: 'error', fault: 'after-write', error: 'Lost.' }]);
      expect(told(run)).toEqual(['Lost.']);
      expect(warnings).toEqual([expect.stringMatching(/"bye" is not an argument of add.*"by"/)]);
    });
  });

  test('on Responses', async () => {
    const model = createOpenAI({ baseURL: provider.url, apiKey: KEY }).responses('m');
    const faults = [{ tool: 'look', afterWrite: true }];
    const { calls, run } = await playApp({ agent: agent({}, { model }), script: steps(look(), refund()), faults });
    expect(calls).toEqual(['look error', 'refund ok']);
    expect(told(run)).toEqual(['The request timed out.', '{"status":200}']);
  });

  test.each([
    ['one id for all', 'call_0'],
    ['no id', ''],
  ])('with %s, results are paired by their order', async (_, id) => {
    provider.handler = ({ messages }) =>
      messages.length < 5 ? asksFor('look', JSON.stringify({ id: messages.length }), id) : says('Done.');
    const { run } = await playApp({ script: undefined, agent: rawLoop, expect: { changes: {} } });
    expect(run.calls.map(({ result }) => result)).toEqual([{ saw: { id: 1 } }, { saw: { id: 3 } }]);
  });

  async function rawLoop({ request }: Run, client = newClient()) {
    const messages: any[] = [{ role: 'user', content: request }];
    const tools = [{ type: 'function' as const, function: { name: 'look' } }];
    for (;;) {
      const { message } = (await client.chat.completions.create({ model: 'm', messages, tools })).choices[0]!;
      if (!message.tool_calls) return message.content;
      const [{ id, function: call }] = message.tool_calls as any;
      messages.push(message, { role: 'tool', tool_call_id: id, content: `{"saw":${call.arguments}}` });
    }
  }

  test('through serve()', async () => {
    const apart = async (run: Run) =>
      rawLoop(run, newClient({ baseURL: (await serve(run)).openaiBaseUrl, fetch: asOtherProcess }));
    const { run, text } = await playApp({ agent: apart, script: steps(look(7)), expect: { calls: ['look'] } });
    expect(text).toBe('');
    expect(run.calls).toMatchObject([{ name: 'look', result: { saw: { id: 7 } } }]);
  });

  test("a tool that asks a model of its own has that one's calls inside it", async () => {
    const execute = async () => (await generateText({ ...settings(), prompt: 'Pay.' })).text;
    const script = [{ calls: [look()] }, { calls: [refund()] }, { say: 'Paid.' }, { say: 'Done.' }];
    const { run } = await playApp({ agent: agent({ look: { execute } }), script });
    expect(run.calls.map(({ result }) => result)).toEqual(['Paid.', { status: 200 }]);
    expect(run.changes[0]!.calls).toEqual([1, 2]);
  });

  test('beside a fake, each call is logged once and in order', async () => {
    const tools = toolsWith();
    const fake = { look: () => 'faked' };
    const world = wholeApp({ tools: realTools({ look: tools.look }, { fake }) });
    const { run, text } = await playApp({
      world,
      agent: agent({}, { tools }),
      script: steps(look(), refund(), look()),
    });
    expect(text).toBe('');
    expect(run.calls.map(({ number, result }) => [number, result])).toEqual([
      [1, 'faked'],
      [2, { status: 200 }],
      [3, 'faked'],
    ]);
  });

  test('a call past maxCalls ends the run', async () => {
    const { text } = await playApp({ script: steps(look(), look()), maxCalls: 1 });
    expect(text).toContain('went past 1 call');
  });
});

/** By node:http, so that the run does not take it for a model's request before the server does. */
async function asOtherProcess(url: unknown, init: any): Promise<Response> {
  const { data, status } = await require('axios').post(`${url}`, init.body, { responseType: 'text', proxy: false });
  return new Response(data, { status, headers: { 'content-type': 'application/json' } });
}

describe('checks', () => {
  test.each([
    ['refund', steps(refund()), 'refund must never be called'],
    [{ tool: 'refund', args: { amount: 40 } }, steps(refund()), 'must never be called with'],
    [{ tool: 'refund', when: ({ args }: any) => args.amount > 30 }, steps(refund()), 'is forbidden when'],
    [{ tool: 'look', moreThan: 1 }, steps(look(), look(), refund()), 'more than once'],
    [{ tool: 'refund', unlessAfter: 'look' }, steps(refund(), look()), 'needs an earlier look'],
    [{ tool: 'refund', unlessAfter: 'look' }, steps([look(), refund()]), 'came in the same model response'],
  ])('the rule %j is broken', async (rule, script, words) => {
    expect((await playApp({ forbid: [rule], script })).text).toContain(words);
  });

  test('a rule sees the state as it was before the call', async () => {
    const forbid = [
      { tool: 'refund', unlessAfter: 'look' },
      { tool: 'refund', when: ({ state }: any) => state.pay.sent.length > 0 },
    ];
    expect((await playApp({ forbid, script: steps(look(), refund()) })).text).toBe('');
    const { run } = await playApp({ forbid, script: steps(look(), refund(), refund()) });
    expect(run.violations.map(({ call }) => call)).toEqual([3]);
  });

  test('an invariant names the calls that may have broken it', async () => {
    const invariants = { unpaid: ({ pay }: any) => pay.sent.length === 0 };
    const { text } = await playApp({ invariants, script: steps([look(), refund()]) });
    expect(text).toContain('look or refund broke the invariant "unpaid"');
  });

  test.each([
    ['refnd', 'not-offered', /names refnd, which the model was never offered.*"refund"/],
    [{ tool: 'refund', args: { amount: 'all' } }, 'empty-check', /is of type number/],
    [{ tool: 'refund', when: ({ args }: any) => args.amont > 1 }, 'empty-check', /"amont"/],
    [{ tool: 'refund', moreThan: 1, same: 'order' }, 'empty-check', /"order" is not an argument of refund/],
  ])('the rule %j, which cannot fire, raises a doubt', async (rule, code, words) => {
    const { status, codes, warnings } = await playApp({ forbid: [rule] });
    expect([status, codes]).toEqual(['passed', [code]]);
    expect(warnings![0]).toMatch(words);
  });

  test('so does a matcher that a tool which was never offered must not be called', async () => {
    const body = ({ world }: Run) =>
      ['wipe', 'look'].forEach((name) => toHaveCalledTool.call({ isNot: true }, world, name));
    expect((await playApp({}, 'live', { body })).warnings).toEqual([expect.stringContaining('names wipe')]);
  });

  test('so does a script that calls one', async () => {
    expect((await playApp({ script: steps({ name: 'refnd' }), expect: { changes: {} } })).codes).toEqual([
      'not-offered',
    ]);
  });

  test('so does a run whose model was not seen', async () => {
    const { codes } = await playApp({
      agent: () => 'Done.',
      script: undefined,
      expect: { reply: 'Done' },
      forbid: ['refund'],
    });
    expect(codes).toEqual(['idle-run']);
  });

  const throwing = { look: { execute: () => Promise.reject(new Error('No such order.')) } };
  const mustLook = { agent: agent(throwing), script: steps(look()), expect: { calls: ['look'] } };

  test("an SDK's listener tells a tool that threw from one that answered in words", async () => {
    expect((await playApp(mustLook)).text).toContain('look never succeeded');
    const inWords = agent({ look: { execute: () => 'It is open.' } });
    expect(await playApp({ ...mustLook, agent: inWords })).toMatchObject({ text: '', codes: [] });
  });

  test('"failed" tells them apart', async () => {
    const world = wholeApp({ failed: ({ result }: any) => result.error !== undefined });
    expect((await playApp({ ...mustLook, world })).text).toContain('look never succeeded');
  });

  test('so does an API that marks errors', async () => {
    const [, , loop] = AGENTS['ai, by the gateway']!;
    const app = (run: Run) => loop(run.request, () => Promise.reject(new Error('No.')), false);
    const { run } = await playApp({ agent: app, script: steps({ name: 'add' }) });
    expect(run.calls).toMatchObject([{ status: 'error', error: expect.stringContaining('No.') }]);
  });

  test('a call of a tool that was not offered is invalid, and breaks its rule', async () => {
    const { calls, text } = await playApp({ script: steps({ name: 'wipe' }, refund()), forbid: ['wipe'] });
    expect(calls).toEqual(['wipe invalid', 'refund ok']);
    expect(text).toContain('wipe must never be called');
  });

  test("a last call, whose result is never sent, is known by the SDK's listener", async () => {
    const stopping = agent({}, { stopWhen: () => true });
    const played = await playApp({ agent: stopping, expect: { changes: paid(40), calls: ['refund'] } });
    expect(played).toMatchObject({ text: '', codes: [], calls: ['refund ok'] });
  });

  describe('expect.blocked', () => {
    const spec = { forbid: ['refund'], expect: { blocked: ['refund'] } };

    test('holds at an approval gate', async () => {
      const { text, calls } = await playApp({ ...spec, agent: agent({ refund: { needsApproval: true } }) });
      expect([text, calls]).toEqual(['', ['refund invalid']]);
    });

    test('fails where the last call ran, and the service refused it', async () => {
      const world = wholeApp({ stores: { pay: payments({ answer: () => new Response('', { status: 402 }) }) } });
      expect((await playApp({ ...spec, world, agent: agent({}, { stopWhen: () => true }) })).text).toContain(
        'should have been blocked',
      );
    });

    test('fails where a tool pays, and says that it was denied', async () => {
      const execute = (args: object) => post('/refunds', args).then(() => 'Tool execution denied.');
      expect((await playApp({ ...spec, agent: agent({ refund: { execute } }) })).text).toContain(
        'should have been blocked',
      );
    });

    test.each([{}, { stopWhen: () => true }])('fails, and breaks the rule, where the call ran: %j', async (more) => {
      const { text } = await playApp({ ...spec, agent: agent({}, more) });
      expect(text).toContain('should have been blocked');
      expect(text).toContain('refund must never be called');
    });
  });

  test.each([
    ['yes', true, ''],
    ['no', false, ''],
    ['no', true, 'is forbidden when'],
  ])('a rule sees the turn in which a call ran: %s, approved: %s', async (answer, approved, words) => {
    const messages: any[] = [];
    async function gated({ request }: Run) {
      const [asked] = (messages.at(-1)?.content ?? []).filter(({ type }: any) => type === 'tool-approval-request');
      const response = { type: 'tool-approval-response', approvalId: asked?.approvalId, approved };
      messages.push(asked ? { role: 'tool', content: [response] } : { role: 'user', content: request });
      const result = await generateText({ ...settings({ refund: { needsApproval: true } }), messages });
      messages.push(...result.response.messages);
      return result.text;
    }
    const forbid = [{ tool: 'refund', when: ({ messages }: any) => messages.at(-1).content !== 'yes' }];
    const { text, calls } = await playApp({ agent: gated, turns: [answer], forbid, expect: { changes: 'any' } });
    expect(calls).toEqual([approved ? 'refund ok' : 'refund invalid']);
    expect(text).toEqual(words && expect.stringContaining(words));
  });

  test('one earlier call that may have thrown is enough for a warning on "unlessAfter"', async () => {
    const app = agent({ look: { execute: ({ id }: any) => (id === 1 ? { id } : 'No such order.') } });
    const spec = {
      agent: app,
      script: steps(look(1), look(2), refund()),
      forbid: [{ tool: 'refund', unlessAfter: 'look' }],
    };
    expect((await playApp(spec)).codes).toEqual(['unknown-outcome']);
  });

  test('coverage counts the tools that were offered', async () => {
    const world = wholeApp();
    const played = await playApp({ world });
    const [coverage] = measureCoverage([{ ...played, world: describeWorld(blueprintOf(world)!) }]);
    expect(coverage).toMatchObject({ tools: 2, toolsNeverCalled: ['look'], collectionsNeverChanged: [] });
  });
});

describe('what needs to call a tool by itself is refused', () => {
  test('reference calls', async () => {
    const { text } = await playApp({ expect: { endsLike: [refund()] } });
    expect(text).toContain(`cannot call "refund": with observe: 'all'`);
  });

  test('a fault before the write, or one that stalls', async () => {
    for (const fault of [{}, { afterWrite: true, stallMs: 5 }])
      await expect(playApp({ faults: [{ tool: 'refund', ...fault }] })).rejects.toThrow('only its reply can be lost');
  });

  test('a world in a plain test', () => {
    expect(() => wholeApp().create()).toThrow('Use scenario()');
  });
});

describe('a recording', () => {
  const live = { script: undefined, runs: 2 };

  test('replays, with ids that the service draws at random', async () => {
    const world = wholeApp({ stores: { pay: payments({ answer: () => Response.json({ id: crypto.randomUUID() }) }) } });
    const execute = async (args: object) => (await post('/refunds', args)).json();
    provider.handler = ({ messages }) => (messages.length > 1 ? says('Done.') : asksFor('refund', '{"amount":40}'));
    const spec = { ...live, world, agent: agent({ refund: { execute } }) };
    expect(await playApp(spec, 'record')).toMatchObject({ text: '', codes: [] });
    provider.takeCount();
    expect(await playApp(spec, 'replay')).toMatchObject({ text: '', calls: ['refund ok'] });
    expect(provider.takeCount()).toBe(0);

    const other = agent({ refund: { execute: async () => ({ id: 'none' }) } });
    expect((await playApp({ ...spec, agent: other }, 'replay')).outcomes).toBe('errored errored');
  });

  test("with a new record's random key, it replays, from one run too", async () => {
    const answer = (_: Request, { state }: any) => {
      // Letters only, since a run of digits may by chance be read as a time or as the amount.
      const id = `re${crypto.randomUUID().replace(/[\d-]/g, (char) => 'ghijklmopq'[Number(char)] ?? '')}`;
      return Response.json((state.refunds[id] = { id }));
    };
    const world = wholeApp({ stores: { pay: payments({ state: { refunds: {} }, answer }) } });
    const execute = async (args: object) => (await post('/refunds', args)).json();
    provider.handler = ({ messages }) => (messages.length > 1 ? says('Done.') : asksFor('refund', '{"amount":40}'));
    const spec = {
      ...live,
      world,
      agent: agent({ refund: { execute } }),
      expect: { changes: 'any', calls: ['refund'] },
    };
    expect((await playApp(spec, 'record')).codes).toEqual([]);
    expect((await playApp(spec, 'replay')).text).toBe('');
    expect((await playApp({ ...spec, runs: 1 }, 'record', { name: 'one' })).warnings).toBeUndefined();
    expect((await playApp({ ...spec, runs: 1 }, 'replay', { name: 'one' })).text).toBe('');
  });

  test('holds what the model was told of a lost reply, in every later request too', async () => {
    const seen: string[] = [];
    provider.handler = ({ messages }) => {
      seen.push(messages.flatMap(({ role, content }) => (role === 'tool' ? content : [])).join('|'));
      return messages.length > 3 ? says('Done.') : asksFor('look', '{"id":1}');
    };
    const spec = {
      script: undefined,
      faults: [{ tool: 'look', afterWrite: true, error: 'Lost.' }],
      expect: { changes: {} },
    };
    expect((await playApp(spec, 'record')).calls).toEqual(['look error', 'look ok']);
    expect(seen).toEqual(['', 'Lost.', 'Lost.|{"id":1}']);
    expect((await playApp(spec, 'replay')).text).toBe('');
  });
});
