import type { ClientHttp2Session } from 'node:http2';
import { DESTINATION, destinationOf, requestIn, requestOn, type Connected } from '../../src/edge/hooks/read-socket';

const destination = 'tcp://a.test:8080';
const socketWith = (parts: object = {}) => ({ [DESTINATION]: destination, ...parts }) as Connected;
const DATA = { kind: 'network', url: destination };

test.each<[unknown[], string | undefined]>([
  [[80, 'a.test'], 'tcp://a.test:80'],
  [['80'], 'tcp://localhost:80'],
  [[80, () => {}], 'tcp://localhost:80'],
  [[{ port: 80, host: '' }], 'tcp://localhost:80'],
  [[[{ port: 80, host: 'a.test' }, null]], 'tcp://a.test:80'],
  [[{ port: 80, host: 'a.test', path: '' }], 'tcp://a.test:80'],
  [[{ port: 80, host: 'a.test', path: null }], 'tcp://a.test:80'],
  [[{ port: 80, path: '/a.sock' }], 'unix:%2Fa.sock'],
  [['/a.sock'], 'unix:%2Fa.sock'],
  [['0'], undefined],
  [[{ host: 'a.test' }], undefined],
  [[null], undefined],
  [[], undefined],
])('the arguments %j of connect() lead to %s', (args, expected) => expect(destinationOf(args)).toBe(expected));

describe('bytes on a socket', () => {
  test.each<[string, object, string | undefined]>([
    ['where it was told to connect', { [DESTINATION]: destination, remoteAddress: '192.0.2.1' }, destination],
    ['where its parent was', { _parent: { [DESTINATION]: destination } }, destination],
    ['its peer', { _parent: null, remoteAddress: '192.0.2.1', remotePort: 25 }, 'tcp://192.0.2.1:25'],
    ['nowhere, for a pipe', {}, undefined],
    ["nowhere, for a server's answer", { server: {}, remoteAddress: '192.0.2.1', remotePort: 25 }, undefined],
  ])('go to %s', (_, socket, url) =>
    expect(requestOn(socket as Connected, 'data')).toEqual(url && { kind: 'network', url }),
  );

  test.each([
    ['a string', (text: string) => text],
    ['a buffer', (text: string) => Buffer.from(text, 'latin1')],
  ])('are read as a request from the start of %s, without its body', (_, chunkOf) => {
    const head = 'POST /refunds?a=1 HTTP/1.1\r\nAccept: */*\r\nName: é\r\nHost:  b.test\r\nLast: 1';
    expect(requestOn(socketWith(), chunkOf(`${head}\r\n\r\nhost: c.test\r\n`))).toEqual({
      kind: 'network',
      method: 'POST',
      url: 'http://b.test/refunds?a=1',
      destination,
      head,
    });
    const long = `GET / HTTP/1.1\r\nA: ${'a'.repeat(20_000)}\r\nHost: b.test\r\n\r\n`;
    expect(requestOn(socketWith(), chunkOf(long))).toEqual(DATA);
  });

  test('are HTTPS if the socket is encrypted', () =>
    expect(requestOn(socketWith({ encrypted: true }), 'GET / HTTP/1.0\r\nhost:b.test\r\n\r\n')?.url).toBe(
      'https://b.test/',
    ));

  test.each(['SET a 1\r\nGET / HTTP/1.1\r\nHost: b.test\r\n\r\n', 'GET / HTTP/1.1\r\n\r\n', 'GET key\r\n'])(
    'are plain data, and so no read, if they are %j',
    (text) => expect(requestOn(socketWith(), text)).toEqual(DATA),
  );

  test('go past a proxy, to the host that the request names', () => {
    expect(requestOn(socketWith(), 'CONNECT b.test:443 HTTP/1.1\r\nHost: b.test\r\n\r\n')).toEqual({
      kind: 'network',
      method: 'CONNECT',
      url: 'https://b.test:443',
    });
    const head = 'PUT http://b.test/ HTTP/1.1\r\nHost: c.test';
    expect(requestOn(socketWith(), `${head}\r\n\r\n`)).toEqual({
      kind: 'network',
      method: 'PUT',
      url: 'http://b.test/',
      head,
    });
  });
});

describe('a request of HTTP/2', () => {
  const sessionWith = (socket: object, destroyed = false) => ({ socket, destroyed }) as ClientHttp2Session;

  test("goes to its session's socket", () =>
    expect(requestIn(sessionWith(socketWith({ encrypted: true })), { ':method': 'PUT', ':path': '/a' })).toEqual({
      kind: 'network',
      url: 'https://a.test:8080/a',
      destination,
      method: 'PUT',
      head: ':method: PUT\r\n:path: /a',
    }));

  test('is a GET of / by default', () =>
    expect(requestIn(sessionWith(socketWith()), {})).toMatchObject({ url: 'http://a.test:8080/', method: 'GET' }));

  test('goes nowhere if its session has ended, or has no peer', () => {
    expect(requestIn(sessionWith(socketWith(), true), {})).toBeUndefined();
    expect(requestIn(sessionWith({}), {})).toBeUndefined();
  });
});
