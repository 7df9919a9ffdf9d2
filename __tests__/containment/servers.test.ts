import { spawn } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import net, { type AddressInfo } from 'node:net';
import { join } from 'node:path';
import axios from 'axios';
import { isAllowed } from '../../src/edge/addresses';
import type { Run } from '../../src/run/spec';
import { asForeign, stage } from '../model/stage';
import { agent, paid, PAY, payments, playApp, playCode, refund, steps, wholeApp } from '../whole-app/support';

const ANY = { expect: { reply: () => true } };
let reached = 0;
let handle: http.RequestListener;
const server = http.createServer((request, response) => (reached++, handle(request, response)));
let [port, url] = [0, ''];

beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  port = (server.address() as AddressInfo).port;
  url = `http://127.0.0.1:${port}`;
});
beforeEach(() => ((reached = 0), (handle = (_, response) => void response.end('ok'))));
afterAll(() => server.close().closeAllConnections());

const raw = (socket: net.Socket) =>
  new Promise((resolve) =>
    socket.on('error', resolve).on('data', resolve).write('GET / HTTP/1.1\r\nhost: a\r\n\r\n'),
  ).then(() => void socket.destroy());
const WAYS: [string, () => Promise<unknown>][] = [
  ['fetch', () => fetch(url).then((response) => response.text())],
  ['axios', () => axios.get(url, { proxy: false }).then(({ data }) => data)],
  ['a socket', () => raw(net.connect(port, '127.0.0.1'))],
];

describe.each(WAYS)('by %s', (_, reach) => {
  const app = () => reach().catch(() => '');

  test('a port on loopback that is not declared fails the run, even on a connection that was open', async () => {
    await reach();
    const { text } = await asForeign([url], () => playCode(app, ANY));
    expect(text).toContain(`tried to reach 127.0.0.1:${port}, which its world does not declare`);
    expect(text).toContain(`allowHosts: ['127.0.0.1:${port}']`);
    expect(reached).toBe(1);
  });

  test('allowHosts declares it, in a replay too', async () => {
    const world = wholeApp({ allowHosts: [`127.0.0.1:${port}`] });
    expect((await asForeign([url], () => playCode(app, { world, ...ANY }, 'replay'))).text).toBe('');
    expect(reached).toBe(1);
  });

  test("the test file's own server needs no declaring", async () => {
    expect([(await playCode(app, ANY)).text, reached]).toEqual(['', 1]);
  });
});

test('a host that is not declared is refused before any lookup, with the store to add', async () => {
  const { text } = await playCode(() => fetch('https://mail.example.test/send').catch(() => ''), ANY);
  expect(text).toContain("Give the world serviceStore({ host: 'mail.example.test' })");
});

test('a redirect does not lead out', async () => {
  const world = wholeApp({ stores: { pay: payments({ answer: () => Response.redirect(url) }) } });
  const { text } = await asForeign([url], () => playCode(() => fetch(PAY).catch(() => ''), { world, ...ANY }));
  expect([text, reached]).toEqual([expect.stringContaining('does not declare'), 0]);
});

test("the test file's own server may be at a socket's path", async () => {
  const path = join(stage.folder, 'a b.sock');
  const local = net.createServer((socket) => socket.on('error', () => {}).end('ok'));
  await once(local.listen(path), 'listening');
  expect((await playCode(() => raw(net.connect(path)), ANY)).text).toBe('');
  local.close();
});

describe('a server of another process', () => {
  /** It prints a line once it listens, and another for each connection. */
  async function withServer(address: unknown[], work: () => Promise<void>): Promise<number> {
    const code = `net.createServer((socket) => (console.log(), socket.on('error', String).end('ok'))).listen(...${JSON.stringify(address)}, () => console.log())`;
    const child = spawn(process.execPath, ['-e', code]);
    await once(child.stdout, 'data');
    let connections = 0;
    child.stdout.on('data', () => connections++);
    await work().finally(() => once((child.kill(), child), 'close'));
    return connections;
  }
  const refused = async (...address: [number, string]) =>
    expect((await playCode(() => raw(net.connect(...address)), ANY)).text).toContain('does not declare');

  test.each([false, true])(
    "is not trusted on a port that the file's own has closed, with a connection left open: %s",
    async (isLeftOpen) => {
      const own = net.createServer((socket) => socket.on('error', String));
      await once(own.listen(0, '127.0.0.1'), 'listening');
      const { port } = own.address() as AddressInfo;
      const left = isLeftOpen ? net.connect(port, '127.0.0.1') : undefined;
      if (left) await once(own, 'connection');
      own.close();
      expect(
        await withServer([port, '127.0.0.1'], () => refused(port, '127.0.0.1')).finally(() => left?.destroy()),
      ).toBe(0);
    },
  );

  // Only Linux has more than one address on loopback.
  (process.platform === 'linux' ? test : test.skip)('is not trusted on the same port at another address', async () => {
    expect(await withServer([port, '127.0.0.2'], () => refused(port, '127.0.0.2'))).toBe(0);
  });

  test("at a socket's path is declared by that path, and not by its folder", async () => {
    const path = join(stage.folder, 'a b.sock');
    const reach = async (allowPaths: string[]) =>
      (await playCode(() => raw(net.connect(path)), { world: wholeApp({ allowPaths }), ...ANY })).text;
    const connections = await withServer([path], async () => {
      expect([await reach([stage.folder]), await reach([path])]).toEqual([
        expect.stringContaining(`allowPaths: ['${path}']`),
        '',
      ]);
    });
    expect(connections).toBe(1);
  });

  test("may be used on a connection that a store of the user's own has opened", async () => {
    const path = join(stage.folder, 'store.sock');
    let socket: net.Socket;
    const open = () => ((socket = net.connect({ path, allowHalfOpen: true })), { takeWrites: () => [], close() {} });
    const world = wholeApp({ stores: { own: { seed: async () => ({ data: {}, open }) } } });
    await withServer([path], async () => expect((await playCode(() => raw(socket), { world, ...ANY })).text).toBe(''));
  });
});

test.each([
  ['https://shop.invalid/a', true],
  ['https://ports.invalid:8443/', true],
  ['https://ports.invalid/', false],
  ['https://www.shop.invalid/', false],
  ['http://other.invalid/shop.invalid', false],
])('with two hosts allowed, %s is: %s', (given, is) => {
  expect(isAllowed(new URL(given), ['Shop.invalid', 'ports.invalid:8443'])).toBe(is);
});

describe("an app that is the test file's own server", () => {
  const ask = ({ number }: Run) => fetch(url, { method: 'POST', body: `${number}` });

  test('handles each request as a part of the run that sent it', async () => {
    handle = (request, response) =>
      void request.resume().on('end', async () => response.end(await agent()({ request: 'Hi' } as Run)));
    const script = ({ number }: Run) => steps(refund(number));
    for (const send of [ask, async () => (await axios.post(url, '', { proxy: false })).data]) {
      const { runs } = await playApp({ agent: send, script, runs: 6, expect: { changes: 'any', calls: ['refund'] } });
      expect(
        runs.map(({ outcome, changes }: any) => [outcome, changes.map(({ after }: any) => after.body.amount)]),
      ).toEqual([1, 2, 3, 4, 5, 6].map((number) => ['passed', [number]]));
    }
  });

  test('is closed on a connection that was upgraded too', async () => {
    server.once('upgrade', (_, socket) => {
      socket.on('data', () => void fetch('https://mail.example.test').catch(() => socket.end()));
      socket.write('HTTP/1.1 101 Switching\r\nconnection: upgrade\r\nupgrade: x\r\n\r\n');
    });
    async function app() {
      const [, socket] = await once(http.get(url, { headers: { connection: 'upgrade', upgrade: 'x' } }), 'upgrade');
      await once(socket.resume().end('Hi'), 'close');
    }
    expect((await playCode(app, ANY)).text).toContain('does not declare');
  });

  test('is as closed as the agent', async () => {
    handle = (_, response) => void fetch('https://mail.example.test').catch(() => response.end());
    expect((await playCode(ask, { expect: { changes: paid() } })).text).toContain('does not declare');
  });
});
