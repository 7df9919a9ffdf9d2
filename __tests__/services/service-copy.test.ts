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

const json = (body: object) => ({ body: JSON.stringify(body) });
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

describe('GraphQL', () => {
  const [QUERY, MUTATION] = ['query A { a }', 'mutation B { b }'];
  const PERSISTED = { extensions: { persistedQuery: { sha256Hash: 'ab' } } };
  const inUrl = (fields: Record<string, string>) => `/api?${new URLSearchParams(fields)}`;
  const typed = (type: string, body: string) => ({ headers: { 'content-type': type }, body });
  const upload = (query: string) =>
    typed(
      'multipart/form-data; boundary=x',
      `${Object.entries({ operations: JSON.stringify({ query }), map: '{}' })
        .map(([name, text]) => `--x\r\nContent-Disposition: form-data; name="${name}"\r\n\r\n${text}\r\n`)
        .join('')}--x--\r\n`,
    );

  /** A `listed read` is a write unless `reads` lists its path. */
  test.each<[string, string, Parts, 'read' | 'listed read' | 'write', string | undefined]>([
    ['a query', 'POST /api', json({ query: QUERY, variables: {} }), 'read', 'A'],
    ['a query with no name', 'POST /api', json({ query: '{ a b }' }), 'read', 'a, b'],
    ['a subscription', 'POST /api', json({ query: 'subscription S { a }' }), 'read', 'S'],
    ['a query that speaks of one', 'POST /api', json({ query: '# mutation {\n{ a(b: "mutation {") }' }), 'read', 'a'],
    ['a mutation', 'POST /api', json({ query: MUTATION }), 'write', 'B'],
    ['one after a fragment', 'POST /api', json({ query: `fragment F on T { a } ,${MUTATION}` }), 'write', 'B'],
    ['the query of two', 'POST /api', json({ query: MUTATION + QUERY, operationName: 'A' }), 'read', 'A'],
    ['the mutation of two', 'POST /api', json({ query: QUERY + MUTATION, operationName: 'B' }), 'write', 'B'],
    ['neither of two', 'POST /api', json({ query: QUERY + MUTATION, operationName: 'C' }), 'write', 'A, B'],
    ['a batch of queries', 'POST /api', json([{ query: QUERY }, { query: QUERY }]), 'read', 'A, A'],
    ['a batch with a mutation', 'POST /api', json([{ query: QUERY }, { query: MUTATION }]), 'write', 'A, B'],
    ['a batch with a persisted query', 'POST /api', json([{ query: QUERY }, PERSISTED]), 'write', 'A'],
    ['a query by GET', `GET ${inUrl({ query: QUERY })}`, {}, 'read', 'A'],
    ['a mutation by GET', `GET ${inUrl({ query: MUTATION })}`, {}, 'write', 'B'],
    ['a mutation in the URL of a query', `POST ${inUrl({ query: MUTATION })}`, json({ query: QUERY }), 'write', 'B, A'],
    ['a persisted query', 'POST /api', json({ ...PERSISTED, operationName: 'A' }), 'write', 'A'],
    ["Relay's", 'POST /api', json({ doc_id: '1', variables: {} }), 'write', undefined],
    ['one with its text', 'POST /api', json({ ...PERSISTED, query: QUERY }), 'read', 'A'],
    ['one by GET', `GET ${inUrl({ operationName: 'A', extensions: '{}' })}`, {}, 'read', 'A'],
    ['a bare query', 'POST /api', typed('application/graphql', QUERY), 'read', 'A'],
    ['a bare mutation', 'POST /api', typed('application/graphql', MUTATION), 'write', 'B'],
    ['a form', 'POST /api', typed('application/x-www-form-urlencoded', 'query=mutation+B{b}'), 'write', 'B'],
    ['an upload', 'POST /api', upload(MUTATION), 'write', 'B'],
    ['a mutation that does not parse', 'POST /api', json({ query: 'mutation { b(' }), 'write', undefined],
    ['a key twice', 'POST /api', { body: '{"query":"\\nmutation\\n{b}","query":"{a}"}' }, 'write', undefined],
    ['a saved search', 'POST /api', json({ query: QUERY, title: 'Mine' }), 'listed read', 'A'],
    ['a template', 'POST /api', json({ template: 'a', variables: {} }), 'listed read', undefined],
    ['SQL', 'POST /api', json({ query: "update a set b = '{c}'" }), 'listed read', undefined],
    ['a query by PUT', 'PUT /api', json({ query: QUERY }), 'write', 'A'],
  ])('%s', async (_, line, parts, kind, operation) => {
    const listing = setUp({ reads: ['POST /api'], forwardReads: true });
    await listing.send(line, parts);
    expect({
      isWrite: await setUp().isWrite(line, parts),
      isForwarded: host.received.length > 0,
      operation: (await requestOf(line, parts)).sent.operation,
    }).toEqual({ isWrite: kind !== 'read', isForwarded: kind !== 'write', operation });
  });
});

describe('JSON-RPC', () => {
  const call = (method: string, more = {}) => ({ jsonrpc: '2.0', id: 1, method, ...more });

  test.each(['items/list', 'ping', 'notifications/send', 'initialize'])(
    '%s is a write with no handshake',
    async (name) => expect(await setUp().isWrite('POST /rpc', json(call(name)))).toBe(true),
  );

  test.each<[string, string, object, boolean]>([
    ['a batch of reads', '/mcp', [call('ping'), call('tools/list')], false],
    ['a batch with a call', '/mcp', [call('ping'), call('tools/call')], true],
    ['a call with no id', '/mcp', call('tools/call', { id: undefined }), true],
    ['an empty batch', '/mcp', [], true],
    ['a list at another path', '/rpc', call('tools/list'), true],
  ])("after MCP's handshake, %s", async (_, path, body, expected) => {
    const { send, isWrite } = setUp({ answer: () => Response.json({ result: { protocolVersion: '1' } }) });
    await send('POST /mcp', json(call('initialize')));
    expect(await isWrite(`POST ${path}`, json(body))).toBe(expected);
  });

  test('a handshake that the service refuses is none', async () => {
    const { send, isWrite } = setUp({ answer: () => Response.json({ error: { code: -32601 } }) });
    await send('POST /mcp', json(call('initialize', { params: { protocolVersion: '1' } })));
    expect(await isWrite('POST /mcp', json(call('tools/list')))).toBe(true);
  });

  test('a client may have shaken hands before the run', async () => {
    const headers = { 'mcp-protocol-version': '2025-06-18' };
    expect(await setUp().isWrite('POST /mcp', { ...json(call('tools/list')), headers })).toBe(false);
  });
});

describe('"reads" as a function', () => {
  test('decides alone', async () => {
    const { isWrite } = setUp({ reads: ({ path }) => path === '/getMe' });
    const lines = ['GET /getMe', 'POST /getMe', 'GET /send', 'POST /graphql?query={a}'];
    expect(await Promise.all(lines.map((line) => isWrite(line)))).toEqual([false, false, true, true]);
  });

  test('is given the request and its parsed fields, and cannot change what is listed', async () => {
    const seen: unknown[] = [];
    const { copy, send } = setUp({
      async reads(request) {
        seen.push(request.url, request.headers.get('a'), request.operation, request.body.n++, await request.json());
      },
    });
    await send('POST /', { headers: { a: '1', 'x-amz-target': 'DynamoDB_20120810.PutItem' }, body: '{"n":1}' });
    expect(seen).toEqual(['https://pay.test/', '1', 'PutItem', 1, { n: 1 }]);
    expect(copy.takeWrites()).toMatchObject([{ value: [{ body: { n: 1 } }] }]);
  });

  test.each<[() => unknown, string]>([
    [() => Promise.reject(new Error('Broken')), 'threw: Broken'],
    [() => 'yes', 'returned "yes". Return true or false.'],
  ])('is named if it gives no verdict (%#)', (reads, words) =>
    expect(setUp({ reads }).send('GET /a')).rejects.toThrow(`The "reads" of the service, for GET pay.test/a, ${words}`),
  );
});

describe('a redirect', () => {
  test.each<[string, number, string | undefined, string[]]>([
    ['PUT', 301, 'PUT', ['/new']],
    ['PUT', 301, undefined, []],
    ['PUT', 302, 'PUT', ['/new']],
    ['PUT', 302, undefined, ['/old']],
    ['POST', 301, 'POST', ['/new']],
    ['POST', 301, 'GET', ['/old']],
    ['POST', 302, 'GET', ['/old']],
    ['PUT', 303, 'GET', ['/old']],
    ['POST', 303, 'POST', ['/old', '/new']],
    ['POST', 308, 'POST', ['/new']],
  ])('of a %s by %i, which the client follows with %s, lists %j', async (method, status, next, paths) => {
    const { copy, send } = setUp({
      answer: ({ url }) => new Response(null, url.endsWith('/old') ? { status, headers: { location: '/new' } } : {}),
    });
    await send(`${method} /old`, { body: 'a' });
    const looks = copy.takeWrites();
    if (next) await send(`${next} /new`, next === 'GET' ? {} : { body: 'a' });
    expect([...looks, ...copy.takeWrites()].at(-1)?.value ?? []).toMatchObject(paths.map((path) => ({ path })));
  });
});

describe('the list of writes', () => {
  test('lacks one that "answer" refuses, whatever its status', async () => {
    const { copy, send } = setUp({
      answer: ({ url }, { refuse }) => (url.endsWith('/bad') ? refuse(Response.json({ ok: false })) : undefined),
    });
    expect(await send('POST /bad')).toMatchObject({ status: 200, text: '{"ok":false}' });
    await send('POST /a');
    expect(copy.takeWrites()).toEqual([listOf(['/a'])]);
  });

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
    ['POST /a?amount=1', '1'],
    ['POST https://other.test/a', '1'],
  ])('does not hide %s under the key %s', async (line, key) => {
    const { copy, send } = setUp();
    await send('POST /a', keyed('1'));
    await send(line, keyed(key));
    expect(copy.takeWrites()[0]?.value).toHaveLength(2);
  });

  test.each<[Parts, Parts, number]>([
    [{ body: '{"a":40}' }, { body: '{"a":4000}' }, 2],
    [{ body: '{"a":9007199254740992}' }, { body: '{"a":9007199254740993}' }, 2],
    [{ body: Buffer.of(254) }, { body: Buffer.of(255) }, 2],
    [{ headers: { 'stripe-account': 'a' } }, { headers: { 'stripe-account': 'b' } }, 2],
    [{ headers: { authorization: 'Bearer a' } }, { headers: { authorization: 'Bearer b' } }, 2],
    [{ headers: { 'x-api-key': 'a' } }, { headers: { 'x-api-key': 'b' } }, 2],
    [{ headers: { authorization: 'AWS4 Signature=a' } }, { headers: { authorization: 'AWS4 Signature=b' } }, 1],
    [{ body: '{"a":1,"b":2}', headers: { 'x-try': '1' } }, { body: '{"b":2, "a":1}', headers: { 'x-try': '2' } }, 1],
  ])('with %j and then %j, lists %i', async (first, second, count) => {
    const { copy, send } = setUp();
    const both = [first, second].map((each) => ({ ...each, headers: { ...each.headers, ...keyed('1').headers } }));
    await Promise.all([...both, ...both].map((parts) => send('POST /a', parts)));
    expect(copy.takeWrites()[0]?.value).toHaveLength(count);
  });

  test.each([
    [500, 'a', 500],
    [401, 'a', 401],
    [401, 'b', 200],
  ])('after %i for the login a, gives the login %s %i', async (first, login, second) => {
    const statuses = [first, 200];
    const { send } = setUp({ answer: () => new Response(null, { status: statuses.shift() }) });
    const sendAs = (authorization: string) => send('POST /a', { headers: { ...keyed('1').headers, authorization } });
    expect([(await sendAs('a')).status, (await sendAs(login)).status]).toEqual([first, second]);
  });

  test.each<[string | false, string, number]>([
    ['Request-Id', 'request-id', 1],
    ['Request-Id', 'idempotency-key', 2],
    [false, 'idempotency-key', 2],
  ])('named %s, with the header %s twice, lists %i', async (idempotencyKey, name, count) => {
    const { copy, send } = setUp({ idempotencyKey });
    await Promise.all([1, 2].map(() => send('POST /a', { headers: { [name]: '1' } })));
    expect(copy.takeWrites()[0]?.value).toHaveLength(count);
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
    [(_, { refuse }) => void refuse(new Response()), 'called refuse() and returned nothing'],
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
