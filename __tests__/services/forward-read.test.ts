import { guards, openGuard } from '../../src/core/world/guard';
import type { Forward, ReadAnswer } from '../../src/core/world/reads';
import { isDirect } from '../../src/edge/services';
import { forwardRead } from '../../src/edge/stores/service/forward-read';
import { messageOf, requestOf, useHostInMemory, type Parts } from './support';

const host = useHostInMemory();
const { signal } = new AbortController();

async function live(line: string, parts?: Parts) {
  const recorded: ReadAnswer[] = [];
  const forward: Forward = async (_, send) => (recorded[0] = await send());
  return { response: await forwardRead(await requestOf(line, parts), { forward }, signal), recorded: recorded[0] };
}

describe('a recorded read', () => {
  const replay = async (answer: ReadAnswer) =>
    forwardRead(await requestOf('GET /a'), { forward: async () => answer }, signal);

  test.each(['/search', '/search?a=1&a=2&b=x+y'])('of %s is found by its method, URL and body', async (target) => {
    const forward = jest.fn(async () => ({ status: 200 }));
    await forwardRead(await requestOf(`POST ${target}`, { body: '[1]' }), { forward }, signal);
    const read = { method: 'POST', url: `https://pay.test${target}`, body: [1] };
    expect([forward.mock.calls, host.received]).toEqual([[[read, expect.any(Function)]], []]);
  });

  test('gives its status, headers and text', async () => {
    const response = await replay({ status: 404, type: 'text/csv', link: '</b>', location: '/c', text: 'é' });
    expect([response.status, Object.fromEntries(response.headers), await response.text()]).toEqual([
      404,
      { 'content-type': 'text/csv', link: '</b>', location: '/c' },
      'é',
    ]);
  });

  test('gives its bytes', async () => {
    const response = await replay({ status: 200, base64: '/wA=' });
    expect([...new Uint8Array(await response.arrayBuffer())]).toEqual([255, 0]);
  });

  test('may give nothing', async () => {
    const { status, headers, body } = await replay({ status: 204 });
    expect([status, [...headers], body]).toEqual([204, [], null]);
  });
});

describe('a live read', () => {
  test.each(['http', 'https'])('is sent by %s on its own connection, with the headers of the app', async (scheme) => {
    const headers = { authorization: 'dummy', 'x-connection': 'a', 'connection-id': 'b' };
    const dropped = { 'accept-encoding': 'gzip', connection: 'keep-alive', 'transfer-encoding': 'chunked' };
    await live(`POST ${scheme}://pay.test/search?a=1`, { headers: { ...headers, ...dropped }, body: 'words' });
    expect(host.received).toEqual([
      {
        module: `node:${scheme}`,
        url: `${scheme}://pay.test/search?a=1`,
        options: { method: 'POST', headers, agent: false, signal },
        body: 'words',
        connection: expect.objectContaining({ isDestroyed: true }),
      },
    ]);
    expect(() => host.received[0]?.connection.emit('error', new Error('Reset.'))).not.toThrow();
  });

  test('goes past the gate and the store', async () => {
    const seen: unknown[] = [];
    host.answer = () => {
      seen.push(guards().get(), isDirect().get());
      return messageOf({}, { statusCode: 200 });
    };
    await guards().run(openGuard({}), () => live('GET /a'));
    expect(seen).toEqual([null, true]);
  });

  test('keeps no header but the type, the link and the location', async () => {
    const headers = { 'content-type': 'text/csv', link: '</b>', location: '/c', 'set-cookie': 'dummy' };
    host.answer = () => messageOf({ headers, body: 'é' }, { statusCode: 201 });
    const { recorded } = await live('GET /a');
    expect(recorded).toStrictEqual({ status: 201, type: 'text/csv', link: '</b>', location: '/c', text: 'é' });
  });

  test('keeps what is no text as base64', async () => {
    host.answer = () => messageOf({ body: Buffer.from([255, 0]) }, { statusCode: 200 });
    expect((await live('GET /a')).recorded).toStrictEqual({ status: 200, base64: '/wA=' });
  });

  test('is ended if its answer is too large', async () => {
    host.answer = () => messageOf({ headers: { 'content-length': '99999999' } });
    await expect(live('GET /a')).rejects.toThrow('The answer to GET pay.test/a is larger than the limit');
    expect(host.received[0]?.connection.isDestroyed).toBe(true);
  });
});
