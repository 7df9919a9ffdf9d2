import { PROTOCOLS } from '../../src/edge/model/protocols';

const decode = (api: string, ...bodies: object[]) => {
  const texts = bodies.map((body) => JSON.stringify(body));
  const text = texts.length === 1 ? texts[0]! : texts.map((data) => `data: ${data}\n\n`).join('');
  return PROTOCOLS.find(({ name }) => name === api)!.decode(Buffer.from(text));
};

describe("Anthropic's tokens", () => {
  const last = { input_tokens: 23_000, output_tokens: 1000 };
  const compaction = { type: 'compaction', input_tokens: 180_000, output_tokens: 3500, cache_read_input_tokens: 5 };
  const usage = { ...last, iterations: [compaction, { type: 'message', ...last }] };
  const whole = { input: 203_005, output: 4500, cachedInput: 5 };

  test('are those of all iterations, plain and streamed', () => {
    expect(decode('anthropic-messages', { content: [], usage }).usage).toEqual(whole);
    const start = { type: 'message_start', message: { usage: { input_tokens: 1, iterations: null } } };
    const events = [start, { type: 'message_delta', usage }, { type: 'message_stop' }];
    expect(decode('anthropic-messages', ...events).usage).toEqual(whole);
  });

  test.each([null, []])('are the totals where the iterations are %j', (iterations) => {
    const answer = decode('anthropic-messages', { content: [], usage: { ...last, iterations } });
    expect(answer.usage).toEqual({ input: 23_000, output: 1000 });
  });
});

test.each<[string, string, (reason: string) => object]>([
  ['anthropic-messages', 'model_context_window_exceeded', (stop_reason) => ({ content: [], stop_reason })],
  ['bedrock-converse', 'model_context_window_exceeded', (stopReason) => ({ output: { message: {} }, stopReason })],
  ['chat-completions', 'model_length', (finish_reason) => ({ choices: [{ message: {}, finish_reason }] })],
  ['responses', 'max_tokens', (reason) => ({ output: [], incomplete_details: { reason } })],
  ['gemini', 'MAX_TOKENS', (finishReason) => ({ candidates: [{ finishReason }] })],
])('in %s, %s is the token limit, and a filter is not', (api, reason, body) => {
  expect([reason, 'content_filter'].map((each) => decode(api, body(each)).truncated)).toEqual([true, undefined]);
});
