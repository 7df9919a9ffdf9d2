import { CLIENT } from '../real-tools/support';
import { Mistral } from '@mistralai/mistralai';
import { OpenRouter } from '@openrouter/sdk';
import { play, UNCHANGED } from '../model/stage';

// These two refuse an answer that lacks any field which their API requires.

process.env.MISTRAL_SDK_TELEMETRY = 'false';
const options = { apiKey: 'none', serverURL: CLIENT.baseURL, retryConfig: { strategy: 'none' as const } };
const [router, mistral]: any[] = [new OpenRouter(options), new Mistral(options)];
const messages = [{ role: 'user', content: 'Hi' }];

const ASKS: Record<string, (stream: boolean) => Promise<any>> = {
  "OpenRouter's chat": (stream) => router.chat.send({ chatRequest: { model: 'm', messages, stream } }),
  "OpenRouter's responses": (stream) =>
    router.responses.send({ responsesRequest: { model: 'm', input: 'Hi', stream } }),
  "Mistral's chat": (stream) => mistral.chat[stream ? 'stream' : 'complete']({ model: 'm', messages }),
};

describe.each(Object.entries(ASKS))('%s', (_, ask) => {
  test.each([false, true])('takes a scripted answer, streamed: %s', async (stream) => {
    const parts: unknown[] = [];
    async function agent() {
      const answer = await ask(stream);
      for await (const part of stream ? answer : [answer]) parts.push(part);
    }
    const script = [{ say: 'One moment.', calls: [{ name: 'look' }] }];
    expect((await play({ agent, script, expect: UNCHANGED })).text).toBe('');
    expect(JSON.stringify(parts)).toMatch(/One moment[^]*"look"/);
    // A part of a union that fails validation is passed on under this mark.
    expect(JSON.stringify(parts)).not.toMatch(/isUnknown|UNKNOWN/);
  });
});

test.each([
  ['OpenRouter', () => router.embeddings.generate({ requestBody: { model: 'e', input: 'mug' } })],
  ['Mistral', () => mistral.embeddings.create({ model: 'e', inputs: ['mug'] })],
])("%s takes a script's embeddings", async (_, embed) => {
  const agent = async () => (await ASKS["Mistral's chat"]!(false), `${(await embed()).data[0].embedding.length}`);
  expect((await play({ agent, script: [{ say: 'Hi' }], expect: { reply: '1536' } })).text).toBe('');
});
