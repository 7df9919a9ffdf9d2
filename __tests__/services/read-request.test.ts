import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib';
import { readBytes } from '../../src/edge/stores/service/read-bytes';
import { messageOf, requestOf, type Parts } from './support';

const LIMIT = 10 * 2 ** 20;

const bodyOf = async (parts: Parts) => (await requestOf('POST /a', parts)).sent.body;

test('a request has its method, path and query, and a list for a repeated name', async () => {
  const { url, sent, headers, bytes } = await requestOf('PUT /a/b?one=1&two=1&two=2', {
    headers: { accept: ['a', 'b'] },
    body: [Buffer.from('[1,'), Buffer.from('2]')],
  });
  expect(sent).toEqual({ method: 'PUT', path: '/a/b', query: { one: '1', two: ['1', '2'] }, body: [1, 2] });
  expect([url.origin, headers.get('accept'), bytes.toString()]).toEqual(['https://pay.test', 'a, b', '[1,2]']);
});

test.each([
  ['//a/b', 'https://pay.test//a/b'],
  ['http://pay.test/a', 'http://pay.test/a'],
])('the target %s is %s', async (target, href) => expect((await requestOf(`GET ${target}`)).url.href).toBe(href));

test('the credentials in its headers and its query are found', async () => {
  const headers = { authorization: 'Bearer dummy-1', accept: 'text/plain' };
  const { credentials } = await requestOf('GET /a?api_key=dummy-2&page=2', { headers });
  expect(credentials).toEqual(['Bearer dummy-1', 'dummy-2']);
});

test.each<[string, Parts, string | undefined]>([
  ['POST /', { headers: { 'x-amz-target': 'DynamoDB_20120810.DeleteItem' } }, 'DeleteItem'],
  ['POST /?Action=SendEmail&Version=2010-12-01', {}, 'SendEmail'],
  ['POST /', { headers: { soapaction: '"urn:Pay"' } }, 'urn:Pay'],
  ['POST /', { body: '[{"jsonrpc":"2.0","method":"a"},{"jsonrpc":"2.0","id":1,"method":"b"}]' }, 'a, b'],
  ['GET /?_method=delete', {}, 'DELETE'],
  ['POST /', { headers: { 'x-http-method': 'MERGE' } }, 'MERGE'],
  ['POST /', { body: '{"id":1,"method":"card","Action":"pay"}' }, undefined],
])('%s with %j has the operation %s', async (line, parts, operation) =>
  expect((await requestOf(line, parts)).sent.operation).toBe(operation),
);

const FORM = 'application/x-www-form-urlencoded';

test.each<[string | undefined, string | Buffer, unknown]>([
  [
    'application/json',
    '[9007199254740993,0.10000000000000000001,1e400,1.50]',
    ['9007199254740993', '0.10000000000000000001', '1e400', 1.5],
  ],
  ['application/json', '{"a":4000,"a":40}', '{"a":4000,"a":40}'],
  ['application/json', '{"__proto__":{"a":1}}', JSON.parse('{"__proto__":{"a":1}}')],
  ['application/json', Buffer.from('"\xe9"', 'latin1'), { sha256: expect.any(String), size: 3 }],
  ['application/json; charset=utf-16le', Buffer.from('["é"]', 'utf16le'), ['é']],
  ['text/plain; charset="iso-8859-1"', Buffer.of(0xe9), 'é'],
  [`${FORM}; charset=iso-8859-1`, 'a=%E9', { a: 'é' }],
  [FORM, 'a=%E9&b=%E8&c=%C3%A9%2B', { a: '%E9', b: '%E8', c: 'é+' }],
  [FORM, '{"a":"1+1"}', { a: '1+1' }],
  [
    'multipart/related; boundary=x',
    '--x\r\nContent-Type: application/json\r\n\r\n[1]\r\n--x--',
    [{ headers: 'Content-Type: application/json', body: [1] }],
  ],
  ['application/json', '', null],
  ['application/vnd.api+JSON', '{"a":1}', { a: 1 }],
  ['application/json', 'null', null],
  ['application/json', '{"a"', '{"a"'],
  ['text/plain;charset=UTF-8', '{"a":1}', { a: 1 }],
  [undefined, '{"a":1}', { a: 1 }],
  ['text/csv', '1', '1'],
  ['text/csv; was=text/plain', '1', '1'],
  ['application/x-www-form-urlencoded', 'a=1&b=x+y', { a: '1', b: 'x y' }],
  ['application/octet-stream', 'a\0', { sha256: expect.stringMatching(/^[\da-f]{64}$/), size: 2 }],
])('a body of the type %s, %j, is read', async (type, body, expected) =>
  expect(await bodyOf({ headers: type ? { 'content-type': type } : {}, body })).toEqual(expected),
);

test('a file in a form has its name and its content', async () => {
  const part = (names: string, text: string) => `--x\r\nContent-Disposition: form-data; ${names}\r\n\r\n${text}\r\n`;
  const body = `${part('name="to"', 'Ann')}${part('name="file"; filename="a.txt"', 'Hello')}--x--\r\n`;
  expect(await bodyOf({ headers: { 'content-type': 'multipart/form-data; boundary=x' }, body })).toEqual({
    to: 'Ann',
    file: { name: 'a.txt', content: 'Hello' },
  });
});

test.each([197, 4000])('JSON that is %i levels deep stays text', async (depth) => {
  const body = '['.repeat(depth) + ']'.repeat(depth);
  expect(await bodyOf({ body })).toBe(body);
});

test('a form keeps any number of fields', async () => {
  const body = Array.from({ length: 2000 }, (_, at) => `a${at}=1`).join('&');
  expect(Object.keys((await bodyOf({ headers: { 'content-type': FORM }, body })) as object)).toHaveLength(2000);
});

test.each([
  ['br', brotliCompressSync('[1]')],
  ['deflate', deflateSync('[1]')],
  ['deflate', deflateRawSync('[1]')],
  ['GZIP, br', brotliCompressSync(gzipSync('[1]'))],
  ['aws-chunked', '2;chunk-signature=ab\r\n[1\r\n1\r\n]\r\n0\r\nx-amz-checksum-crc32:AAAA\r\n\r\n'],
])('a body in %s is unpacked', async (coding, body) =>
  expect(await bodyOf({ headers: { 'content-encoding': coding }, body })).toEqual([1]),
);

test.each(['plain', '5\r\nab\r\n0\r\n\r\n', '2\r\nab\r\n'])('%j is refused as aws-chunked', (body) =>
  expect(bodyOf({ headers: { 'content-encoding': 'aws-chunked' }, body })).rejects.toThrow('aws-chunked framing'),
);

describe('a body in gzip', () => {
  const headers = { 'content-encoding': 'gzip' };

  test('is unpacked', async () => expect(await bodyOf({ headers, body: gzipSync('{"a":1}') })).toEqual({ a: 1 }));

  test('is refused if it is none, or unpacks to too much', async () => {
    const megabyte = gzipSync(Buffer.alloc(2 ** 20));
    for (const body of ['plain', Array<Buffer>(11).fill(megabyte)])
      await expect(bodyOf({ headers, body })).rejects.toThrow('is no gzip, or unpacks to more than the limit of 10 MB');
  });
});

describe('the limit on a body', () => {
  test('is checked by the stated length, before any is read', async () => {
    await expect(bodyOf({ headers: { 'content-length': `${LIMIT}` } })).resolves.toBeNull();
    await expect(bodyOf({ headers: { 'content-length': `${LIMIT + 1}` } })).rejects.toThrow(
      'The body of POST pay.test/a is larger than the limit of 10 MB.',
    );
  });

  test('is checked as it arrives, and leaves the connection open for an answer', async () => {
    const message = messageOf({ body: Array<Buffer>(100).fill(Buffer.alloc(2 ** 20)) });
    await expect(readBytes(message, 'The upload')).rejects.toThrow('The upload is larger');
    expect(message.destroyed).toBe(false);
  });
});
