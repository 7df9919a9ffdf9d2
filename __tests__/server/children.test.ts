import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { promisify } from 'node:util';
import { ownServers } from '../../src/edge/servers';
import { serviceStore } from '../../src/edge/stores/service/service-store';
import { defineWorld } from '../../src/index';
import { acting, realService } from '../containment/support';
import { asksFor, calling, says } from '../model/provider';
import { asForeign, newClient, play, provider, recordingFile } from '../model/stage';
import { acts, FIXTURES, paid, pays } from './support';

const real = realService();
const pay = serviceStore({ host: 'pay.example.com', answer: () => Response.json({ id: 1 }) });
const world = defineWorld({ stores: { pay }, observe: 'all' });

const program = (code: string) => [
  '-e',
  `const { chat, run } = require('./agent'); run(${JSON.stringify(code)}, { chat }).then((r) => console.log(String(r)))`,
];
const node = async (code: string, env = {}) =>
  (await promisify(execFile)(process.execPath, program(code), { cwd: FIXTURES, env })).stdout.trim();
const chatting = (code = 'return chat("Refund")', env = {}) => ({ world, agent: () => node(code, env) });

test("a child's model is scripted and its service answered, with no address to set", async () => {
  const { text, runs } = await play({ ...chatting(), script: acts(`await ${pays()}`), expect: paid('/refunds') });
  expect([text, runs[0]?.reply, runs[0]?.changes]).toMatchObject(['', 'Done.', [{ calls: [1] }]]);
});

test("a rule sees a child's calls, and an unexpected write fails", async () => {
  const script = [{ calls: [{ name: 'wipe', args: { code: `await ${pays()}` } }] }, { say: 'Done.' }];
  const { runs } = await play({ ...chatting(), script, forbid: ['wipe'], expect: { changes: {} } });
  expect(runs[0]?.findings.map(({ kind }) => kind)).toEqual(['violation', 'unexpected-change']);
});

test('runs that overlap each get their own answers and their own service', async () => {
  const script = ({ number }: any) => acts(`await ${pays(`/${number}`)}`);
  const { runs } = await play({ ...chatting(), runs: 3, script, expect: { changes: 'any', calls: ['act'] } });
  expect(runs.map(({ changes }) => changes.map(({ after }: any) => after.path))).toEqual([['/1'], ['/2'], ['/3']]);
});

test.each([
  [
    'node:https',
    `require('https').request('https://pay.example.com/a', { method: 'POST' }, (r) => end(r.statusCode)).end('{}')`,
  ],
  [
    'an agent of its own',
    `const https = require('https'); https.request('https://pay.example.com/a', { method: 'POST', agent: new https.Agent({ keepAlive: true, ca: [] }) }, (r) => end(r.resume().statusCode)).end('{}')`,
  ],
  [
    'plain HTTP',
    `require('http').request('http://pay.example.com/a', { method: 'POST' }, (r) => end(r.statusCode)).end('{}')`,
  ],
  [
    'a worker thread',
    `new (require('worker_threads').Worker)(${JSON.stringify(pays('/a'))}, { eval: true }).on('exit', () => end(200))`,
  ],
  [
    'a child of its own, which it waits for',
    `require('child_process').execFileSync(process.execPath, ['-e', ${JSON.stringify(pays('/a'))}]); end(200)`,
  ],
])('a service answers a child that uses %s', async (_, code) => {
  const spec = {
    ...chatting(`return new Promise((end) => { ${code} })`, { HTTPS_PROXY: real.url }),
    expect: paid('/a'),
  };
  const { text, runs } = await play(spec);
  expect([text, runs[0]?.reply, real.got]).toEqual(['', '200', []]);
});

test("a fault at the wire reaches a child's retry", async () => {
  const faults = [{ store: 'pay', afterWrite: true }];
  const { text } = await play({
    ...chatting(`await ${pays()}.catch(() => ${pays()})`),
    faults,
    expect: paid('/refunds'),
  });
  expect(text).toMatch(/\+ pay\/sent\/\d.*refunds/);
});

test("a child's run is recorded without its key, and replayed with no provider. An edit makes it stale", async () => {
  provider.handler = calling('act', JSON.stringify({ code: `await ${pays()}` }));
  const spec = (system: string) => ({
    ...chatting(`return chat('Refund', '${system}')`, { MODEL_URL: provider.url }),
    expect: paid('/refunds'),
  });
  expect((await asForeign([provider.url], () => play(spec('Be brief.'), 'record'))).text).toBe('');
  expect([provider.takeCount(), readFileSync(recordingFile(), 'utf8').includes('sk-child')]).toEqual([2, false]);
  expect((await play(spec('Be brief.'), 'replay')).text).toBe('');
  expect((await play(spec('Be rude.'), 'replay')).text).toContain('Be rude.');
  expect(provider.takeCount()).toBe(0);
});

test("recording learns that a child's prompt holds the date", async () => {
  provider.handler = () => says('Hello.');
  const spec = {
    ...chatting("return chat('Hi', `Today is ${new Date().toDateString()}.`)", { MODEL_URL: provider.url }),
    expect: { reply: 'Hello' },
  };
  expect((await play(spec, 'record')).text).toBe('');
  expect(readFileSync(recordingFile(), 'utf8')).toMatch(/"clock": ?"[^"]*day/);
});

test('a model on a host that is allowed is still not asked in a scripted run', async () => {
  const allowing = defineWorld({ observe: 'all', allowHosts: [real.host] });
  const spec = {
    ...chatting('return chat("Hi")', { MODEL_URL: real.url }),
    world: allowing,
    script: [{ say: 'Hello.' }],
  };
  expect([(await play({ ...spec, expect: { reply: 'Hello' } })).text, real.got]).toEqual(['', []]);
});

test("a child's loop is cut off at maxCalls", async () => {
  provider.handler = () => asksFor('act');
  const { text } = await play({
    ...chatting('return chat("Hi")', { MODEL_URL: provider.url }),
    maxCalls: 3,
    expect: { changes: {} },
  });
  expect(text).toContain('went past 3 calls');
});

test('any other host is refused, even if the child hides that, and the remedy is a store', async () => {
  const { text, result } = await acting(() => node(`return (await fetch('${real.url}', { method: 'POST' })).status`));
  expect([result, real.got]).toEqual(['400', []]);
  expect(text).toMatch(/A Node child of the tool act tried to reach 127.*\n.*Give the world serviceStore/);
});

test('a child that blocks the run is told why nothing answers it', async () => {
  const { text } = await acting(
    () => execFileSync(process.execPath, program(`await ${pays()}`), { cwd: FIXTURES, stdio: 'pipe' }),
    { stores: { pay } },
  );
  expect(text).toContain('not by execSync');
});

describe('a protocol that is not HTTP', () => {
  const heard: string[] = [];
  const server = createServer((socket) =>
    socket
      .on('error', String)
      .on('data', (data) => (heard.push(`${data}`), socket.end('bye')))
      .write('hello '),
  );
  let port = 0;
  beforeAll(async () => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    ({ port } = server.address() as AddressInfo);
    for (const own of ownServers()) if (own.address.endsWith(`:${port}`)) ownServers().delete(own);
  });
  afterAll(() => void server.close());
  const talk = (how: string) => () =>
    node(`const socket = require('net').connect(${port}, '127.0.0.1').on('error', String); ${how}; let all = '';
      await new Promise((end) => socket.on('data', (data) => (all += data)).on('close', end)); return all`);

  test.each([`socket.write('hi')`, `socket.once('data', () => socket.write('hi'))`])(
    'reaches a host that is allowed: %s',
    async (how) => {
      const { text, result } = await acting(talk(how), { allowHosts: [`127.0.0.1:${port}`] });
      expect([text, result, heard.splice(0)]).toEqual(['', 'hello bye', ['hi']]);
    },
  );

  test.each([`socket.write('hi')`, `socket.end()`])('is refused for any other: %s', async (how) => {
    const { text, result } = await acting(talk(how));
    expect([text, result, heard]).toEqual([expect.stringContaining(`tried to reach 127.0.0.1:${port}`), '', []]);
  });
});

test('the relay serves no one without a token, nor a child that has ended', async () => {
  const terms = `const { folder } = JSON.parse(process.env.AGENT_SCENARIOS_LINK); return require('fs').readFileSync(folder + '/policy.json', 'utf8')`;
  const { result } = await acting(() => node(terms), { allowHosts: [real.host] });
  const { port, token } = JSON.parse(result as string).relay;
  for (const credentials of ['', 'program:wrong', `program:${token}`]) {
    const socket = require('node:net').connect(port, '127.0.0.1');
    socket.write(`GET ${real.url}/ HTTP/1.1\r\nproxy-authorization: Basic ${btoa(credentials)}\r\n\r\n`);
    expect(String(await once(socket, 'data'))).toContain(' 407 ');
    socket.destroy();
  }
  expect(real.got).toEqual([]);
});

test("a script calls a custom tool with text, and names a tool's namespace", async () => {
  const tools = [
    { type: 'custom', name: 'patch' },
    { type: 'namespace', name: 'files', tools: [{ type: 'function', name: 'read' }] },
  ];
  const script = [
    {
      calls: [
        { name: 'patch', args: '*** Begin' },
        { name: 'read', args: {} },
      ],
    },
  ];
  const agent = async () =>
    (
      await newClient()
        .responses.stream({ model: 'm', input: 'Hi', tools } as any)
        .finalResponse()
    ).output;
  const { runs } = await play({ world, agent, script, expect: { changes: {} } });
  expect(runs[0]?.reply).toMatchObject([
    { type: 'custom_tool_call', name: 'patch', input: '*** Begin' },
    { type: 'function_call', namespace: 'files', name: 'read' },
  ]);
  expect(runs[0]?.calls[0]).toMatchObject({ args: '*** Begin' });
  expect(JSON.stringify(runs[0]?.calls[0])).not.toContain('valid JSON');
});
