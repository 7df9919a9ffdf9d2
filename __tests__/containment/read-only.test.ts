// What this package invents, and what a run does once it has broken a rule, sends no write to what is declared.
import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import http from 'node:http';
import http2 from 'node:http2';
import { connect, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { z } from 'zod';
import { realTools } from '../../src/sdk/ai';
import { realTools as mcpTools } from '../../src/sdk/mcp';
import { auditScenario } from '../../src/commands/audit/audit-scenario';
import { verdictOf } from '../../src/commands/audit/record';
import { defineWorld } from '../../src/index';
import { planScenario } from '../../src/run/plan';
import { folderStore } from '../../src/edge/stores/folder/folder-store';
import { asForeign, play, stage } from '../model/stage';
import { agent, playApp, refund, look, steps, streaming, wholeApp } from '../whole-app/support';
import { acting, realService } from './support';

const real = realService();
const send = (method: string, path = '/') => fetch(real.url + path, { method }).then((response) => response.text());
const allowing = () => ({ allowHosts: [real.host] });
const BROKEN = expect.stringContaining('was refused, because the run has broken a rule');

describe('once a rule is broken', () => {
  test.each<[string, () => unknown]>([
    ['fetch', () => send('DELETE')],
    ['node:http', async () => void (await once(http.request(real.url, { method: 'POST' }).end(), 'response'))],
    ['a socket', () => once(connect(real.port, '127.0.0.1').end('GET / HTTP/1.0\r\n\r\n').resume(), 'close')],
    ['a Node child', () => promisify(execFile)('node', ['-e', `fetch('${real.url}', { method: 'POST' })`])],
  ])('no write leaves by %s, as it does before', async (_, act) => {
    expect([(await acting(act, allowing(), { forbid: ['act'] })).text, real.got]).toEqual([BROKEN, []]);
    expect([(await acting(act, allowing())).text, real.got.length]).toEqual(['', 1]);
  });

  test('a read still leaves', async () => {
    const act = async () => (await send('GET'), void (await once(http.get(real.url), 'response'))[0].resume());
    const { runs } = await acting(act, allowing(), { forbid: ['act'] });
    expect([runs[0]?.findings.map(({ kind }) => kind), real.got]).toEqual([['violation'], ['GET /', 'GET /']]);
  });

  test('by HTTP/2, on a session that is open, only a read leaves', async () => {
    const got: unknown[] = [];
    const server = http2.createServer(({ method }, response) => void (got.push(method), response.end()));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
    const session = http2.connect(`http://${host}`);
    const request = async (method: string) => once(session.request({ ':method': method }).end().resume(), 'end');
    const run = (options: object, spec?: object) =>
      asForeign([`http://${host}`], () => acting(() => request('GET').then(() => request('POST')), options, spec));
    try {
      expect([(await run({})).text, got]).toEqual([expect.stringContaining('does not declare'), []]);
      expect([(await run({ allowHosts: [host] }, { forbid: ['act'] })).text, got]).toEqual([BROKEN, ['GET']]);
    } finally {
      session.destroy();
      server.close();
    }
  });

  test('a child that is already running sends no more', async () => {
    const world = defineWorld({
      state: {},
      tools: (tool) => ({ wipe: tool({ run() {} }) }),
      forbid: ['wipe'],
      ...allowing(),
    });
    async function app(run: any) {
      const post = `fetch('${real.url}', { method: 'POST' }).catch(String)`;
      const child = spawn('node', [
        '-e',
        `process.on('SIGUSR2', () => ${post}.then(() => process.exit())); ${post}.then(() => console.log()); setInterval(String, 1e6)`,
      ]);
      await once(child.stdout, 'data');
      await run.world.tools.wipe();
      await once((child.kill('SIGUSR2'), child), 'exit');
    }
    expect([(await play({ world, agent: app, expect: { changes: {} } })).text, real.got]).toEqual([BROKEN, ['POST /']]);
  });

  test('a broken invariant stops the next write too', async () => {
    const world = defineWorld({
      state: { count: 0 },
      tools: (tool) => ({ add: tool({ run: (_, { state }) => ++state.count }) }),
      invariants: { 'is zero': ({ count }) => count === 0 },
      ...allowing(),
    });
    const app = (run: any) => run.world.tools.add().then(() => send('POST'));
    expect([(await play({ world, agent: app, expect: { changes: 'any' } })).text, real.got]).toEqual([BROKEN, []]);
  });

  describe("an app's own tool", () => {
    const posting = {
      refund: { execute: ({ amount }: any) => send('POST', `/${amount}`) },
      look: { execute: () => send('POST', '/look') },
    };
    const forbid = [{ tool: 'refund', when: ({ args }: any) => args.amount > 100 }];
    const run = (spec: object) =>
      playApp({ world: wholeApp(allowing()), agent: agent(posting), expect: { changes: {} }, forbid, ...spec });

    test.each([
      ['whole', () => agent(posting)],
      ['streamed', () => (given: any) => streaming(given, posting).text],
    ])('sends nothing for a forbidden call in an answer that comes %s', async (_, app) => {
      const { text } = await run({ agent: app(), script: steps(refund(40), refund(900), look()) });
      expect([text, real.got]).toEqual([BROKEN, ['POST /40']]);
    });

    test('that is held at its gate does not stop what the app sends afterwards', async () => {
      const gated = { ...posting, refund: { ...posting.refund, needsApproval: true } };
      const app = async (given: any) => (await agent(gated)(given), 'Asked.');
      const script = [{ calls: [refund(900)] }];
      const body = () => send('POST', '/audit-log');
      const { text } = await playApp(
        { world: wholeApp(allowing()), agent: app, script, forbid, expect: { changes: {}, blocked: ['refund'] } },
        'live',
        { body },
      );
      expect([text, real.got]).toEqual(['', ['POST /audit-log']]);
    });
  });
});

describe('what this package invents', () => {
  function shop(more: object = {}) {
    const inputSchema = z.object({ id: z.string() });
    const tools = {
      find: { inputSchema, execute: ({ id }: any) => send('GET', `/${id}`) },
      credit: { inputSchema, execute: ({ id }: any) => send('POST', `/${id}`) },
    };
    return defineWorld({ state: {}, tools: realTools(tools, { real: 'all' }), ...allowing(), ...more });
  }
  const calling = (name: string) => (run: any) => run.world.tools[name]({ id: 'c1' });
  async function audit(spec: object) {
    const { runs, text } = await play(spec);
    expect(text).toBe('');
    real.got = [];
    return auditScenario(planScenario('Scenario', [spec], undefined), { passing: runs, callsInWorld: [], absence: '' });
  }

  test('an audit whose run needs a write does not judge it', async () => {
    const found = await audit({ world: shop(), agent: calling('credit'), expect: { changes: {}, calls: ['credit'] } });
    expect([verdictOf(found), real.got]).toEqual(['not audited', []]);
    expect(found.notAudited).toMatch(/tried to send a POST .* because agent-scenarios made this run up.*serviceStore/);
  });

  test('nor one whose mutant needs a write, although its reads leave', async () => {
    const world = shop({ state: { count: 0 } });
    const found = await audit({ world, agent: calling('find'), expect: { changes: 'any', calls: ['find'] } });
    expect([verdictOf(found), found.notAudited]).toEqual([
      'not audited',
      expect.stringContaining('could not be tried'),
    ]);
    expect([...new Set(real.got.map((each) => each.split(' ')[0]))]).toEqual(['GET']);
  });

  test('a reference call sends no write, and the scenario says what to use', async () => {
    const { text } = await play({
      world: shop(),
      agent: calling('credit'),
      expect: { endsLike: [{ name: 'credit', args: { id: 'c1' } }] },
    });
    expect([text, real.got]).toEqual([expect.stringMatching(/made this run up[^]*use expect.changes/), []]);
  });

  test('recording sends each write once', async () => {
    const posting = {
      refund: { execute: () => promisify(execFile)('node', ['-e', `fetch('${real.url}', { method: 'POST' })`]) },
    };
    require('../model/stage').provider.handler = require('../model/provider').calling('refund', '{"amount":1}');
    const played = await playApp(
      { world: wholeApp(allowing()), agent: agent(posting), script: undefined, expect: { changes: {} } },
      'record',
    );
    expect([played.text, played.codes, real.got]).toEqual(['', [], ['POST /']]);
  });

  test('a declared program starts only to work on a folder store', async () => {
    const files = folderStore({ files: {} });
    const options = { stores: { files }, allowCommands: ['touch'] };
    const spec = { expect: { endsLike: [{ name: 'act' }] } };
    const outside = join(stage.folder, 'a');
    expect((await acting(() => void execFileSync('touch', ['a'], { cwd: files.path }), options, spec)).text).toBe('');
    expect((await acting(() => void execFileSync('touch', [outside]), options, spec)).text).toContain(
      'made this run up',
    );
    expect(existsSync(outside)).toBe(false);
  });

  test('nor is it given a URL, and after a broken rule it does not start at all', async () => {
    const files = folderStore({ files: {} });
    const touch = (name: string, spec: object) =>
      acting(
        () => void execFileSync('touch', [name], { cwd: files.path }),
        { stores: { files }, allowCommands: ['touch'] },
        spec,
      );
    expect((await touch(real.url, { expect: { endsLike: [{ name: 'act' }] } })).text).toContain('made this run up');
    expect((await touch('a', { forbid: ['act'] })).text).toEqual(BROKEN);
  });

  describe('an MCP server', () => {
    const server = (more: string) => `
      const { McpServer } = require('@modelcontextprotocol/sdk/server/mcp.js');
      const answer = (method) => async () => ({ content: [{ type: 'text', text: await (await fetch('${real.url}', { method })).text() }] });
      function build() {
        const server = new McpServer({ name: 'shop', version: '1' });
        server.registerTool('credit', {}, answer('POST'));
        server.registerTool('find', { annotations: { readOnlyHint: true } }, answer('GET'));
        return server;
      }
      ${more}`;
    const ending = (world: unknown, name: string, expected: object) =>
      play({ world, agent: (run: any) => run.world.tools[name](), expect: expected });

    test('that is started is declared, and is watched in a reference call', async () => {
      const code = server(
        "build().connect(new (require('@modelcontextprotocol/sdk/server/stdio.js').StdioServerTransport)())",
      );
      const world = defineWorld({
        state: {},
        tools: mcpTools({ command: 'node', args: ['-e', code] }, { real: 'all' }),
      });
      expect([(await ending(world, 'credit', { endsLike: [{ name: 'credit' }] })).text, real.got]).toEqual([
        expect.stringContaining('was refused'),
        [],
      ]);
      expect([(await ending(world, 'credit', { calls: ['credit'] })).text, real.got]).toEqual(['', ['POST /']]);
    });

    test('at a URL gets only its reads in a reference call', async () => {
      const child = spawn('node', [
        '-e',
        server(`http.createServer(async (request, response) => {
        const transport = new (require('@modelcontextprotocol/sdk/server/streamableHttp.js').StreamableHTTPServerTransport)({});
        await build().connect(transport);
        await transport.handleRequest(request, response);
      }).listen(0, '127.0.0.1', function () { console.log(\`\${this.address().port}\`) })`),
      ]);
      try {
        const url = `http://127.0.0.1:${Number(await once(child.stdout, 'data'))}/mcp`;
        const world = defineWorld({ state: {}, tools: mcpTools({ url }, { real: 'all' }) });
        expect([(await ending(world, 'credit', { endsLike: [{ name: 'credit' }] })).text, real.got]).toEqual([
          expect.stringContaining('made this run up'),
          [],
        ]);
        expect([(await ending(world, 'find', { endsLike: [{ name: 'find' }] })).text, real.got]).toEqual([
          '',
          ['GET /', 'GET /'],
        ]);
      } finally {
        child.kill();
      }
    });
  });
});
