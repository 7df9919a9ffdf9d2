import { ServiceCopy, type Service, type Setting } from '../../src/edge/stores/service/service-copy';
import type { JsonObject } from '../../src/util/json/json';
import { requestOf, useHostInMemory, type Parts } from './support';

const host = useHostInMemory();
const NOW = '2025-03-14T09:30:00.000Z';
const setting: Setting = { blueprint: { seed: 1, now: NOW }, forward: (_, send) => send() };

function setUp(service: Partial<Service> = {}, state: JsonObject = {}) {
  const run = { isBesideCall: jest.fn(() => false) };
  const whole = { reads: [], forwardReads: false, idempotencyKey: 'Idempotency-Key', ...service };
  const copy = new ServiceCopy(whole, { sent: [], ...state }, run, async () => {});
  const receive = async (line: string, parts?: Parts) => copy.receive(await requestOf(line, parts), setting);
  async function send(line: string, parts?: Parts) {
    const { bytes, status, headers } = await (await receive(line, parts)).reply();
    return { status, headers, text: bytes.toString() };
  }
  const isWrite = async (line: string, parts?: Parts) => (await receive(line, parts)).isWrite;
  return { copy, run, send, isWrite };
}

const sentTo = (path: string) => ({ method: 'POST', path, query: {}, body: null });
const listOf = (paths: string[], isBesideCall = false) => ({ path: ['sent'], value: paths.map(sentTo), isBesideCall });

describe('what is a write', () => {
  test.each<[string, string | undefined, boolean]>([
    ['GET /a', undefined, false],
    ['HEAD /a', undefined, false],
    ['OPTIONS /a', undefined, false],
    ['POST /search', undefined, false],
    ['POST /search', 'get', false],
    ['POST /a', undefined, true],
    ['DELETE /search', undefined, true],
    ['GET /a', 'delete', true],
    ['POST /search', 'DELETE', true],
    ['POST /a', 'GET', true],
  ])('%s, with the override %s: %s', async (line, override, expected) => {
    const { isWrite } = setUp({ reads: ['POST /other', 'POST /search'] });
    const headers: Parts['headers'] = override ? { 'x-http-method-override': override } : {};
    expect(await isWrite(line, { headers })).toBe(expected);
  });

  const READS = 'ping server/discover notifications/initialized tools/list resources/read prompts/get'.split(' ');
  const rpc = (method: string, jsonrpc = '2.0') => ({ body: JSON.stringify({ jsonrpc, id: 1, method }) });

  test.each<[string, string, boolean]>([
    ...READS.map((method): [string, string, boolean] => [method, '2.0', false]),
    ['tools/call', '2.0', true],
    ['reinitialize', '2.0', true],
    ['tools/list/clear', '2.0', true],
    ['ping', '1.0', true],
  ])("after MCP's handshake, %s in JSON-RPC %s: %s", async (method, version, expected) => {
    const { copy, send, isWrite } = setUp({
      answer: () => Response.json({ jsonrpc: '2.0', id: 1, result: { protocolVersion: '2025-06-18' } }),
    });
    await send('POST /mcp', rpc('initialize'));
    expect(copy.takeWrites()).toEqual([]);
    expect(await isWrite('POST /mcp', rpc(method, version))).toBe(expected);
  });
});

describe('the list of writes', () => {
  test('grows from its seed, and each look gives it only if it has grown', async () => {
    const { copy, send } = setUp({}, { sent: [sentTo('/seed')] });
    expect(await send('POST /a')).toEqual({ status: 200, headers: [['content-type', 'application/json']], text: '{}' });
    expect([copy.takeWrites(), copy.takeWrites()]).toEqual([[listOf(['/seed', '/a'])], []]);
    await send('POST /a');
    expect(copy.takeWrites()).toEqual([listOf(['/seed', '/a', '/a'])]);
  });

  test.each([
    [201, true],
    [303, true],
    [307, false],
    [308, false],
    [400, false],
    [500, false],
  ])('has a write that was answered with %i: %s', async (status, isListed) => {
    const { copy, send } = setUp({ answer: () => new Response(null, { status }) });
    expect((await send('POST /a')).status).toBe(status);
    expect(copy.takeWrites()).toEqual(isListed ? [listOf(['/a'])] : []);
  });

  test('tells those made beside a call from those of the call', async () => {
    const { copy, run, send } = setUp({}, { count: 0 });
    await send('POST /in');
    run.isBesideCall.mockReturnValue(true);
    await send('POST /beside');
    const count = { path: ['count'], value: 0, isBesideCall: false };
    expect(copy.takeWrites()).toEqual([listOf(['/beside'], true), listOf(['/beside', '/in']), count]);
    await send('POST /later');
    expect(copy.takeWrites().map(({ isBesideCall }) => isBesideCall)).toEqual([true, true]);
  });
});

describe('an idempotency key', () => {
  const keyed = (key: string) => ({ headers: { 'idempotency-key': key } });
  const counting = (): Partial<Service> => ({ answer: (_, { newId }) => new Response(newId()) });

  test('makes the same request, at once or later, one write with one answer', async () => {
    const { copy, send } = setUp(counting());
    const [first, second] = await Promise.all([send('POST /a', keyed('1')), send('POST /a', keyed('1'))]);
    expect([second, await send('POST /a', keyed('1'))]).toEqual([first, first]);
    expect(copy.takeWrites()).toEqual([listOf(['/a'])]);
  });

  test.each([
    ['POST /a', '2'],
    ['POST /b', '1'],
    ['PUT /a', '1'],
    ['POST https://other.test/a', '1'],
  ])('does not hide %s under the key %s', async (line, key) => {
    const { copy, send } = setUp();
    await send('POST /a', keyed('1'));
    await send(line, keyed(key));
    expect(copy.takeWrites()[0]?.value).toHaveLength(2);
  });

  test('means nothing on a read', async () => {
    const { send } = setUp(counting());
    expect(await send('GET /a', keyed('1'))).not.toEqual(await send('GET /a', keyed('1')));
  });
});

describe('"answer"', () => {
  test.each([
    ['PUT', 'words', 'words'],
    ['PUT', '', null],
    ['GET', 'words', null],
    ['HEAD', 'words', null],
  ])("is given a %s with the body %j as %j, and the world's time", async (method, body, expected) => {
    const { send } = setUp({
      answer: async (request, { now }) =>
        Response.json([
          request.method,
          request.url,
          request.headers.get('a'),
          request.body && (await request.text()),
          now,
        ]),
    });
    const { text } = await send(`${method} /a?b=1`, { headers: { a: '1' }, body });
    expect(JSON.parse(text)).toEqual([method, 'https://pay.test/a?b=1', '1', expected, NOW]);
  });

  test("changes only its own copy's state, and what it adds or deletes is seen, on a read too", async () => {
    const seed = { items: [1], old: true };
    const steps: ((state: Record<string, unknown>) => unknown)[] = [
      (state) => (state.items as number[]).push(2),
      (state) => Object.assign(state, { added: true }) && delete state.old,
      (state) => delete state.added,
    ];
    const answer: Service['answer'] = (_, { state }) => Response.json(steps.shift()?.(state as JsonObject));
    const { copy, send } = setUp({ answer }, seed);
    async function next() {
      await send('GET /a');
      return Object.fromEntries(copy.takeWrites().map(({ path, value }) => [path.join(), value]));
    }
    expect(copy.takeWrites()).toEqual([]);
    expect(await next()).toStrictEqual({ items: [1, 2], old: true });
    expect(await next()).toStrictEqual({ items: [1, 2], old: undefined, added: true });
    expect(await next()).toStrictEqual({ items: [1, 2], added: undefined });
    expect([seed.items, copy.takeWrites()]).toEqual([[1], []]);
  });

  test('may not replace the list of writes', async () => {
    const { copy, send } = setUp({
      answer: (_, { state }) => Response.json(Object.assign(state as object, { sent: [] })),
    });
    await send('POST /a');
    expect(() => copy.takeWrites()).toThrow('set state.sent');
  });

  test.each<[Service['answer'], string]>([
    [() => Promise.reject(new Error('Broken')), 'threw: Broken. To refuse a request, return a status from 400.'],
    [() => Response.error(), 'returned Response.error(). To lose a connection, use a fault.'],
    [() => ({ id: 1 }), 'returned { id: 1 }. Return a Response'],
  ])('is named if it gives no response (%#)', (answer, words) =>
    expect(setUp({ answer }).send('POST /a')).rejects.toThrow(
      `The "answer" of the service, for POST pay.test/a, ${words}`,
    ),
  );

  test.each([
    ['', ['a', 'content-encoding']],
    ['https://other.test/', ['a']],
  ])('keeps its encoding unless fetch has unpacked it (%#)', async (url, names) => {
    const response = new Response(null, { headers: { a: '1', 'content-encoding': 'gzip' } });
    const { send } = setUp({ answer: () => Object.defineProperty(response, 'url', { value: url }) });
    expect((await send('GET /a')).headers.map(([name]) => name)).toEqual(names);
  });
});

describe('what "answer" leaves unanswered', () => {
  test('fails if it is a read, and says how to answer it', async () => {
    await expect(setUp({ answer: () => null }).send('GET /a')).rejects.toThrow(
      /^The app sent GET pay.test\/a, a read that nothing answers\. .*forwardReads: true/,
    );
    expect(host.received).toEqual([]);
  });

  test('is forwarded if it is a read, and never if it is a write', async () => {
    const { send } = setUp({ forwardReads: true });
    expect([(await send('GET /read')).text, (await send('POST /write')).text]).toEqual(['real', '{}']);
    expect(host.received.map(({ url }) => url)).toEqual(['https://pay.test/read']);
  });
});

test('closing a copy aborts what waits on it', () => {
  const { copy } = setUp();
  expect(copy.signal.aborted).toBe(false);
  copy.close();
  expect(copy.signal.aborted).toBe(true);
});
