import { execFile } from 'node:child_process';
import { pbkdf2, pbkdf2Sync } from 'node:crypto';
import { once } from 'node:events';
import { createReadStream, promises as files, readFile } from 'node:fs';
import { Agent, createServer, get } from 'node:http';
import { connect, createServer as createTcpServer, Socket, type AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { Worker } from 'node:worker_threads';
import { transformSync } from 'esbuild';
import { currentRun, type RunEvent } from '../../src/run/run-context';
import { Scope } from '../../src/util/scope/run-scope';
import { WorkInProgress } from '../../src/hosts/suite/late/work-in-progress';

const SLOW_MS = 80;
/** Longer than a test may take, so that a wait for what never ends fails it. */
const PATIENT = { anyMs: 600_000, answerMs: 600_000 };

const web = createServer(({ url }, response) => {
  if (url === '/never') return;
  if (url === '/quick') return void response.end('quick');
  if (url !== '/slow') response.write('begun');
  if (url !== '/endless') setTimeout(() => response.end('slow'), SLOW_MS);
});
const echo = createTcpServer((socket) => socket.on('data', (data) => setTimeout(() => socket.write(data), SLOW_MS)));
const portOf = (server: { address(): unknown }) => (server.address() as AddressInfo).port;
const at = (path: string) => `http://127.0.0.1:${portOf(web)}${path}`;
const agent = new Agent({ keepAlive: true });
const download = (path: string) =>
  new Promise((resolve, reject) => get(at(path), { agent }, (answer) => resolve(text(answer))).on('error', reject));

const opened: (() => unknown)[] = [];
const open = () => {
  const socket = connect(portOf(echo), '127.0.0.1');
  opened.push(() => socket.destroy());
  return socket;
};
const ask = (socket: Socket) => (socket.write('?'), once(socket, 'data'));

beforeAll(() => Promise.all([web, echo].map((server) => once(server.listen(0, '127.0.0.1'), 'listening'))));
afterEach(() => opened.splice(0).forEach((close) => close()));
afterAll(() => (web.closeAllConnections(), web.close(), echo.close()));

/** A run that does this, and the end of its file. Gives what is held against the run. */
async function afterRun(work: (scope: Scope<RunEvent>) => unknown, limits = PATIENT): Promise<string[]> {
  const left = new WorkInProgress(() => currentRun.get(), limits);
  const scope = new Scope<RunEvent>();
  const found: string[] = [];
  scope.on('finding', ({ finding }) => found.push(finding.text));
  await currentRun.run(scope, () => work(scope));
  await left.outwait(() => true);
  left.stop();
  return found;
}

async function isWaitedFor(work: () => Promise<unknown>, limits = PATIENT): Promise<boolean> {
  let ended = false;
  expect(await afterRun(() => void work().then(() => (ended = true)), limits)).toEqual([]);
  return ended;
}

test.each(
  Object.entries<() => Promise<unknown>>({
    'an immediate': () => new Promise((resolve) => setImmediate(resolve)),
    fetch: () => fetch(at('/slow')),
    'the body of a fetch': async () => (await fetch(at('/stream'))).text(),
    'node:http': () => download('/slow'),
    'the body of node:http': () => download('/stream'),
    'a new socket': () => ask(open()),
    'a child process': () => promisify(execFile)(process.execPath, ['-e', '']),
    'a thread': () => once(new Worker('', { eval: true }), 'exit'),
    'a file, with a callback': () => promisify(readFile)(__filename),
    'a file, with a promise': () => files.readFile(__filename),
    "a file's stream": () => text(createReadStream(__filename, { highWaterMark: 16 })),
    'a hash': () => promisify(pbkdf2)('a', 'b', 100_000, 8, 'sha256'),
  }),
)('the file waits for %s', async (_, work) => {
  expect(await isWaitedFor(work)).toBe(true);
});

test('and for an answer on a connection that was open before the run', async () => {
  const socket = open();
  await Promise.all([ask(socket), download('/quick'), fetch(at('/quick')).then((answer) => answer.text())]);
  for (const work of [() => ask(socket), () => download('/stream'), () => fetch(at('/slow'))])
    expect(await isWaitedFor(work)).toBe(true);
});

test('a request is given longer than other work', async () => {
  expect(await isWaitedFor(() => fetch(at('/slow')), { ...PATIENT, anyMs: 0 })).toBe(true);
});

test.each(
  Object.entries<() => unknown>({
    'idle connections that are kept alive': () => Promise.all([download('/quick'), fetch(at('/quick'))]),
    'an answer of node:http that nobody reads': () => once(get(at('/quick')), 'response'),
    'an aborted request': () => fetch(at('/never'), { signal: AbortSignal.timeout(20) }).catch(() => {}),
    'an idle connection of a pool': () => ask(open()),
    'a server': () => {
      const server = createTcpServer().listen(0, '127.0.0.1');
      opened.push(() => server.close());
    },
    "esbuild's thread": () => transformSync('1'),
    'a hash that was done on the spot': () => pbkdf2Sync('a', 'b', 1, 8, 'sha256'),
    'its output': () => [process.stdout, process.stderr].map((stream) => stream.write('')),
    'a promise that nothing will settle': () => void new Promise(() => {}),
  }),
)('it does not wait for %s', async (_, work) => {
  expect(await afterRun(work)).toEqual([]);
});

test('nor for what was started outside a run', async () => {
  expect(await afterRun(() => currentRun.run(undefined, () => void fetch(at('/never')).catch(() => {})))).toEqual([]);
});

describe('when the time is up', () => {
  const HASTY = { anyMs: 20, answerMs: 40 };
  const unanswered = (request: (path: string) => Promise<unknown>) => {
    request('/never').catch(() => {});
    return once(web, 'request');
  };

  test.each([
    ['fetch', (path: string) => fetch(at(path))],
    ['node:http', download],
  ])('a request by %s that has no answer fails its run', async (_, request) => {
    expect(await afterRun(() => unanswered(request), HASTY)).toEqual([
      `a request to ${at('')} was left going, and had no answer after 40 ms`,
    ]);
  });

  test('but not a run that was cut off', async () => {
    const cutOff = (scope: Scope<RunEvent>) => unanswered(download).then(() => scope.abort(new Error('Timed out')));
    expect(await afterRun(cutOff, HASTY)).toEqual([]);
  });

  test('a stream that stays open fails nothing', async () => {
    const listen = () => Promise.all([fetch(at('/endless')), once(get(at('/endless')), 'response')]);
    expect(await afterRun(listen, HASTY)).toEqual([]);
  });
});

test('all is put back afterwards', async () => {
  const hooked = () => [Socket.prototype.write];
  const before = hooked();
  await afterRun(() => {});
  expect(hooked().map((each, index) => each === before[index])).toEqual([true]);
});
