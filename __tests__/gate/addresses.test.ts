import {
  addressOf,
  isAllowed,
  isHost,
  isHttp,
  isLoopback,
  isServedAt,
  socketPathOf,
  targetOf,
  unixAddressOf,
} from '../../src/edge/addresses';

test.each([
  ['http://a.test', true],
  ['https://a.test', true],
  ['tcp://a.test:80', false],
])('whether %s is HTTP: %s', (url, expected) => expect(isHttp(new URL(url))).toBe(expected));

test.each([
  ...['127.0.0.1', '127.10.20.30', '[::1]', '[::]', 'localhost', '0.0.0.0'].map((host) => [host, true] as const),
  ...['localhost.a.test', 'notlocalhost', '127.0.0.1.a.test', '192.0.2.1'].map((host) => [host, false] as const),
])('whether %s is loopback: %s', (host, expected) => expect(isLoopback(new URL(`http://${host}`))).toBe(expected));

test.each([
  ...['a.test', 'A-b.test:8080', '[2001:db8::1]', '[::1]:80'].map((host) => [host, true] as const),
  ...['', 'https://a.test', 'a.test/path', 'a.test:', 'a.test:x', '*.test', 80].map((host) => [host, false] as const),
])('whether %j is a host: %s', (host, expected) => expect(isHost(host)).toBe(expected));

test.each([
  ['tcp', 'a.test', '80', 'tcp://a.test:80'],
  ['udp', '::1', 53, 'udp://[::1]:53'],
  ['tcp', '2001:db8::1%eth0', 80, 'tcp://[2001:db8::1]:80'],
] as const)('the address of %s to %s', (protocol, host, port, expected) =>
  expect(addressOf(protocol, host, port)).toBe(expected),
);

test("a socket's path survives its address", () =>
  expect(socketPathOf(new URL(unixAddressOf('/run/a b#?%.sock')))).toBe('/run/a b#?%.sock'));

test.each([
  ['its URL', { url: 'https://a.test/x' }, 'https://a.test/x'],
  ['its socket, whatever host it names', { url: 'https://a.test', destination: 'tcp://b.test:1' }, 'tcp://b.test:1'],
  ['an address of its own, if no URL can hold the host', { url: 'tcp://a b:1' }, 'tcp://tcp%3A%2F%2Fa%20b%3A1'],
])('an effect goes to %s', (_, effect, expected) =>
  expect(targetOf({ kind: 'network', ...effect }).href).toBe(expected),
);

test.each([
  ['https://a.test:8443', 'a.test', true],
  ['tcp://A.test:5432', 'a.TEST:5432', true],
  ['https://a.test', 'a.test:443', true],
  ['http://a.test', 'a.test:80', true],
  ['http://a.test', 'a.test:443', false],
  ['https://a.test', 'a.test:80', false],
  ['https://a.test:8443', 'a.test:443', false],
  ['https://sub.a.test', 'a.test', false],
])('whether %s is allowed by %s: %s', (url, host, expected) =>
  expect(isAllowed(new URL(url), ['other.test', host])).toBe(expected),
);

test.each([
  ['http://127.0.0.1:3000', 'tcp://127.0.0.1:3000', true],
  ['http://127.0.0.1', 'tcp://127.0.0.1:80', true],
  ['http://127.0.0.1:3001', 'tcp://127.0.0.1:3000', false],
  ['http://127.0.0.2:3000', 'tcp://127.0.0.1:3000', false],
  ['http://[::1]:3000', 'tcp://127.0.0.1:3000', false],
  ['udp://127.0.0.1:3000', 'udp://127.0.0.1:3000', true],
  ['udp://127.0.0.1:3000', 'tcp://127.0.0.1:3000', false],
  ['tcp://127.0.0.1:3000', 'udp://127.0.0.1:3000', false],
  ['http://127.0.0.2:3000', 'tcp://0.0.0.0:3000', true],
  ['http://127.0.0.1:3000', 'tcp://[::]:3000', true],
  ['http://a.test:3000', 'tcp://[::]:3000', false],
  ['http://localhost:3000', 'tcp://127.0.0.1:3000', true],
  ['http://0.0.0.0:3000', 'tcp://127.0.0.1:3000', true],
  ['http://localhost:3000', 'tcp://192.0.2.1:3000', false],
  ['unix:%2Fa.sock', 'unix:%2Fa.sock', true],
  ['unix:%2Fb.sock', 'unix:%2Fa.sock', false],
])('whether %s is served by a server at %s: %s', (url, server, expected) =>
  expect(isServedAt(new URL(url), ['tcp://127.0.0.1:1', server])).toBe(expected),
);
