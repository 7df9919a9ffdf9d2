import { asking, CLIENT, echoing, fakeProvider, logOf } from './in-process';
import { createOpenAI } from '@ai-sdk/openai';
import { scenario, type World } from 'agent-scenarios';
import { aiTools } from 'agent-scenarios/ai';
import { generateText, InvalidToolInputError, stepCountIs, streamText, validateUIMessages } from 'ai';
import { z } from 'zod';

const counted = echoing(z.object({ n: z.number() }));

function optionsFor(world: World, fetch?: typeof globalThis.fetch) {
  const model = createOpenAI({ ...CLIENT, fetch }).chat('some-model');
  return { model, prompt: 'Act.', tools: aiTools(world), stopWhen: stepCountIs(5) };
}

const scripted = (...calls: object[]) => ({
  world: counted,
  request: 'Act.',
  runs: 1,
  script: [{ calls: calls.map((args) => ({ name: 'act', args })) }, { say: 'Done.' }],
});

describe.each([
  ['generateText', async (options: any) => (await generateText(options)).text],
  ['streamText', async (options: any) => streamText(options).text],
])('%s with a repair hook', (_, ask) => {
  const repairingTo = (input?: object) => async (run: { world: World }) => {
    const hook = jest.fn(async ({ toolCall }) => (input ? { ...toolCall, input: JSON.stringify(input) } : null));
    await ask({ ...optionsFor(run.world), experimental_repairToolCall: hook });
    return hook.mock.calls.map(([{ error }]) => InvalidToolInputError.isInstance(error));
  };

  scenario('a repaired call is one ok call', { ...scripted({ n: '7' }), agent: repairingTo({ n: 7 }) }, (run) => {
    expect(run.reply).toEqual([true]);
    expect(logOf(run.world)).toEqual([['ok', { n: 7 }]]);
  });

  for (const [title, input] of [
    ['gives up', undefined],
    ['fails', { n: 'seven' }],
  ] as const) {
    scenario(
      `a repair that ${title} leaves one invalid call`,
      { ...scripted({ n: '7' }, { n: 1 }), agent: repairingTo(input) },
      (run) => {
        expect(run.reply).toEqual([true]);
        expect(logOf(run.world)).toEqual([
          ['ok', { n: 1 }],
          ['invalid', { n: '7' }],
        ]);
      },
    );
  }
});

describe('where the model is not seen', () => {
  async function play(world: World, ...calls: unknown[]) {
    const { fetch, requests } = fakeProvider(asking(...calls), { content: 'Done.' });
    await generateText(optionsFor(world, fetch));
    return requests[1].messages;
  }

  test('each bad call is logged once, and the model hears why it was bad', async () => {
    const world = counted.create();
    const messages = await play(world, { n: '7' }, { n: '7' });
    expect(logOf(world)).toEqual([
      ['invalid', { n: '7' }],
      ['invalid', { n: '7' }],
    ]);
    expect(messages.at(-1).content).toContain('n: Invalid input: expected number');
  });

  test('arguments that were encoded twice are bad, as they are for the SDK', async () => {
    const world = counted.create();
    await play(world, '{"n":7}');
    expect(logOf(world)).toEqual([['invalid', '{"n":7}']]);
  });

  test('a transform applies once, and the log and the conversation keep the arguments as sent', async () => {
    const double = (n: number) => n * 2;
    const world = echoing(z.object({ n: z.number().transform(double), unit: z.string().default('kg') })).create();
    const messages = await play(world, { n: 2 });
    expect(world.calls).toMatchObject([{ result: { n: 4, unit: 'kg' } }]);
    expect(logOf(world)).toEqual([['ok', { n: 2 }]]);
    expect(messages[1].tool_calls[0].function.arguments).toBe('{"n":2}');
  });

  test('a bad call is not put up for approval', async () => {
    const world = counted.create();
    const options = optionsFor(world, fakeProvider(asking({ n: '7' }), { content: 'Done.' }).fetch);
    const { text } = await generateText({ ...options, tools: { act: { ...options.tools.act!, needsApproval: true } } });
    expect(text).toBe('Done.');
    expect(logOf(world)).toEqual([['invalid', { n: '7' }]]);
  });

  test("a bad call in a conversation's history is not logged", async () => {
    const world = counted.create();
    const part = { type: 'tool-act', toolCallId: 'c', state: 'output-error', input: { n: '7' }, errorText: 'Bad.' };
    await validateUIMessages({
      messages: [{ id: 'm', role: 'assistant', parts: [part] }],
      tools: aiTools(world) as any,
    });
    expect(world.calls).toEqual([]);
  });
});
