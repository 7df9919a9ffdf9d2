import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { processesOf } from '../../src/edge/app/process-table';
import { folderStore } from '../../src/edge/stores/folder/folder-store';
import { serviceStore } from '../../src/edge/stores/service/service-store';
import { sqliteStore } from '../../src/edge/stores/sqlite/sqlite-store';
import { defineWorld, type Server } from '../../src/index';
import { realService } from '../containment/support';
import { says } from '../model/provider';
import { play, provider, recordingFile } from '../model/stage';
import { appWith, asking, COMMAND, FIXTURES, pays, realFolder, send } from './support';

const real = realService();
const at = (name: string) => join(realFolder, name);
const startingWith = (START: string, world = {}) => asking(appWith({ env: { START } }, world), '');

test('the command gets PORT, its variables and its folder, and nothing that marks a unit test', async () => {
  const world = appWith({ env: { SELF: 'http://localhost:$PORT/a' } });
  const agent = async ({ server }: any) =>
    (
      await (
        await send(
          server,
          'const { SELF, NODE_ENV, JEST_WORKER_ID } = process.env; return [SELF, NODE_ENV, JEST_WORKER_ID, process.cwd()]',
        )
      ).text()
    ).replace(server.url, 'URL');
  expect((await asking(world, '', { agent })).replies).toEqual([`URL/a,,,${FIXTURES}`]);
});

test("setup's cookies and headers go with each run, a run's own cookies with no other, and neither is reported", async () => {
  async function setup(server: Server) {
    await send(
      server,
      `if (request.url === '/') response.writeHead(303, { location: '/home', 'set-cookie': 'session=4f9a2c7e1b8d3a6f5e; Secure' })`,
    );
    return { 'x-api-key': 'k3j2h4g5f6d7s8a9q0' };
  }
  async function agent({ server }: any) {
    const ask = () =>
      send(
        server,
        `response.setHeader('set-cookie', 'cart=1'); return request.headers.cookie + ' ' + request.headers['x-api-key']`,
      );
    const texts = [await (await ask()).text(), await (await ask()).text()];
    return `${texts.map((text) => text.length)} ${texts[0]}`;
  }
  const { replies } = await asking(appWith({ setup }), '', { agent, runs: 2 });
  expect(replies).toEqual(Array(2).fill('45,53 [redacted] [redacted]'));
});

test('what the start and setup write is the starting data, anew for each run', async () => {
  const files = folderStore({ files: { a: 'seed' }, env: 'FILES' });
  const pay = serviceStore({
    host: 'pay.example.com',
    state: { ids: [] as string[] },
    answer: (_, { state, newId }) => void state.ids.push(newId('cus')),
  });
  const write = (name: string) =>
    `require('fs').appendFileSync(process.env.FILES + '/${name}', '${name}'); await ${pays(`/${name}`)}`;
  const setup = async (server: Server) => {
    await send(server, write('setup'));
    writeFileSync(join(files.path, 'own'), '');
  };
  const world = appWith({ env: { START: write('start') }, setup }, { stores: { files, pay } });
  const ends: any[] = [];
  const { runs, text } = await play(
    {
      world,
      runs: 2,
      agent: ({ server }: any) => send(server, write('setup')),
      state: (state: any) => void (state.files.b = 'own'),
      expect: { changes: 'any' },
    },
    'live',
    {
      body: ({ world }) => void ends.push(world.state),
    },
  );
  expect([text, runs.map(({ changes }) => changes.map(({ path }) => path.join('/')))]).toEqual([
    '',
    Array(2).fill(['files/setup', 'pay/ids/2', 'pay/sent/2']),
  ]);
  expect(ends[1].files).toEqual({ a: 'seed', b: 'own', own: '', start: 'start', setup: 'setupsetup' });
  expect(new Set(ends[1].pay.ids).size).toBe(3);
});

function writeIn(folder: string, files: Record<string, string>): string {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(at(folder), name)), { recursive: true });
    writeFileSync(join(at(folder), name), text, { mode: 0o755 });
  }
  return at(folder);
}
const APP = `node ${FIXTURES}/app.js`;

test("credentials that only the app is given reach no recording, and replay with today's", async () => {
  provider.handler = () => says('Hi');
  const code = `return chat('Rejected: ' + [process.env.PAY_KEY, process.env.CRM_API_KEY, request.headers['x-session']].join(' '))`;
  async function withKeys(end: string, mode: string) {
    const cwd = writeIn(mode, { '.env': `CRM_API_KEY=Zx81Lm0Qp7Rt55Vb${end}\n` });
    const env = { PAY_KEY: `q8Zr4LmN02vXc7Tb${end}`, MODEL_URL: provider.url };
    const setup = () => ({ 'x-session': `Jd83ksL02mXp91Qz${end}` });
    return (
      await asking(appWith({ command: `node --env-file=.env ${FIXTURES}/app.js`, cwd, env, setup }), code, {}, mode)
    ).text;
  }
  expect([await withKeys('Old7', 'record'), readFileSync(recordingFile(), 'utf8').match(/Old7|Rejected/g)]).toEqual([
    '',
    ['Rejected'],
  ]);
  expect(await withKeys('New7', 'replay')).toBe('');
});

test("the app is not given another world's store", async () => {
  sqliteStore({ setup: 'create table a (b)', env: 'OTHER_WORLD' });
  expect((await asking(appWith({ env: { A: '1' } }), 'return String(process.env.OTHER_WORLD)')).replies).toEqual([
    'undefined',
  ]);
});

test("a package's slow timer fails the run that has set it", async () => {
  const cwd = writeIn('retrying', { 'node_modules/retry.js': 'module.exports = (work) => setTimeout(work, 15000)' });
  const world = appWith({ command: APP, cwd }, { stores: { pay: serviceStore({ host: 'pay.example.com' }) } });
  const { text } = await asking(world, `require('${cwd}/node_modules/retry.js')(() => ${pays()})`);
  expect(text).toContain('a timer of 15,000 ms');
});

test("an app that runs in its build's folder may not write there", async () => {
  const cwd = writeIn('built', { '.next/standalone/customers.json': '[]' });
  const world = appWith({ command: `cd .next/standalone && ${APP}`, cwd });
  expect((await asking(world, "require('fs').rmSync('customers.json')")).text).toContain('tried to delete');
  expect(existsSync(join(cwd, '.next/standalone/customers.json'))).toBe(true);
});

test('two commands take turns on a fixed port, and a program that has left its group ends with its app', async () => {
  const free = createServer().listen(0, '127.0.0.1');
  await once(free, 'listening');
  const env = { PORT: `${(free.address() as AddressInfo).port}` };
  await once(free.close(), 'close');
  const on = (name: string) => appWith({ command: `${COMMAND} ${name}`, env }, { allowCommands: ['sleep'] });
  const detach = "return require('child_process').spawn('sleep', ['30'], { detached: true, stdio: 'ignore' }).pid";
  const pid = Number((await asking(on('one'), detach)).replies[0]);
  const isAlive = () => processesOf(-1, [pid]).length > 0;
  expect([isAlive(), (await asking(on('two'), '')).text, isAlive()]).toEqual([true, '', process.platform !== 'linux']);
});

describe('start-up is closed', () => {
  test("to a version manager's shim of another program", async () => {
    const cwd = writeIn('shimmed', { 'asdf/shims/psql': '#!/bin/sh\ntouch ran' });
    const env = { PATH: `${cwd}/asdf/shims:${process.env.PATH}` };
    const { text } = await asking(appWith({ command: `psql && ${APP}`, cwd, env }), '');
    expect([text, existsSync(join(cwd, 'ran'))]).toEqual([expect.stringContaining("allowCommands: ['psql']"), false]);
  });

  test.each([
    ['a database', () => `postgres://a:b@${real.host}/c`, false],
    ['a file', () => 'file:./dev.db', false],
    ['only a store', () => '', true],
  ])("to Prisma's engine, unless that is told of no real database: %s", async (name, address, runs) => {
    const cwd = writeIn(name.replaceAll(' ', '-'), {
      'node_modules/prisma/schema-engine-debian': '#!/bin/sh\n: > ran',
      'node_modules/prisma/index.js':
        "require('child_process').spawn(__dirname + '/schema-engine-debian').on('error', String)",
    });
    const stores = {
      db: sqliteStore({ setup: 'create table a (b)', env: (path) => ({ PRISMA_TEST_URL: `file:${path}` }) }),
    };
    const server = { command: `node node_modules/prisma/index.js && ${APP}`, cwd, env: { DIRECT_URL: address() } };
    const { text } = await asking(appWith(server, { stores }), '');
    expect([text, existsSync(join(cwd, 'ran'))]).toEqual([
      runs ? '' : expect.stringMatching(/tried to (reach|write to)/),
      runs,
    ]);
  });

  test.each([
    ['a file', () => `require('fs').writeFileSync('${at('a')}', '')`, /tried to write to .*\/a, [^]*allowPaths/],
    ['a host', () => `await fetch('${real.url}', { method: 'POST' })`, /tried to reach 127[^]*serviceStore/],
    [
      'a program',
      () => `require('child_process').execFileSync('touch', ['${at('a')}'])`,
      /tried to start touch[^]*allowCommands: \['touch'\]/,
    ],
  ])('to %s, even if the app hides that', async (_, code, message) => {
    const { text } = await startingWith(`try { ${code()} } catch {}`);
    expect([text, existsSync(at('a')), real.got]).toEqual([expect.stringMatching(message), false, []]);
  });

  test("to the command's own programs, and those of its scripts", async () => {
    writeFileSync(at('package.json'), JSON.stringify({ scripts: { dev: `touch a && node ${FIXTURES}/app.js` } }));
    for (const command of ['touch a && npm run dev', 'npm run dev'])
      expect((await asking(appWith({ command, cwd: realFolder, env: { HOME: realFolder } }), '')).text).toContain(
        "allowCommands: ['touch']",
      );
    expect(existsSync(at('a'))).toBe(false);
  });

  test("but not to the build's files and programs, and a script's own NODE_OPTIONS leaves the hooks in place", async () => {
    const project = at('project');
    for (const folder of ['.bin', 'typescript']) mkdirSync(join(project, 'node_modules', folder), { recursive: true });
    writeFileSync(join(project, 'node_modules/.bin/tsc'), '#!/bin/sh\nexec node node_modules/typescript/tsc.js', {
      mode: 0o755,
    });
    writeFileSync(
      join(project, 'node_modules/typescript/tsc.js'),
      `require('fs').writeFileSync('out.js', "require('${FIXTURES}/app.js')")`,
    );
    const dev =
      'tsc && NODE_OPTIONS="--no-deprecation $NODE_OPTIONS" exec env A=1 NODE_OPTIONS=--no-warnings node out.js --port ${PORT:-3000}';
    writeFileSync(join(project, 'package.json'), JSON.stringify({ scripts: { dev } }));
    const world = appWith({ command: 'npm run dev', cwd: project, env: { HOME: realFolder } });
    expect((await asking(world, `require('fs').mkdirSync('.next/cache', { recursive: true })`)).text).toBe('');
    expect((await asking(world, `require('fs').writeFileSync('out.js', '')`)).text).toMatch(
      /The app tried to write to .*out\.js/,
    );
    expect(readFileSync(join(project, 'out.js'), 'utf8')).toContain('app.js');
  });

  test('to a server that is not watched, unless that very program is allowed', async () => {
    writeFileSync(at('start.sh'), `#!/bin/sh\nNODE_OPTIONS= exec ${COMMAND}`, { mode: 0o755 });
    const allowing = (...allowCommands: string[]) =>
      asking(appWith({ command: at('start.sh') }, { allowCommands }), '');
    expect((await allowing('start.sh')).text).toMatch(
      /served by node, which is not being watched[^]*allowCommands: \['node'\]/,
    );
    expect((await allowing('start.sh', 'node')).text).toBe('');
  });
});

describe('an app that does not start', () => {
  test('shows the end of its output with no credential, and is not tried again', async () => {
    const START = `require('fs').appendFileSync('${at('starts')}', 'x'); console.log('\\x1b[31mNo table', process.env.PAY_SECRET); process.exit(3)`;
    const world = appWith({ env: { START, PAY_SECRET: 'h4k2j5g6f7d8s9a0' } }, { allowPaths: [at('starts')] });
    for (const { text } of [await asking(world, ''), await asking(world, '')])
      expect(text).toMatch(/could not be started[^]*It exited with 3 before it was ready[^]*\| No table \[redacted\]/);
    expect(readFileSync(at('starts'), 'utf8')).toBe('x');
  });

  test.each([
    [
      { env: { START: 'console.log("Waiting"); await new Promise((end) => setTimeout(end, 1e6))' } },
      /Nothing listens on its PORT[^]*\| Waiting/,
    ],
    [{ env: { START: 'process.env.PORT = 0' } }, /It listens on \d+\. Pass \$PORT in "command"/],
    [
      { env: { START: 'require("http").ServerResponse.prototype.statusCode = 503' }, ready: '/health' },
      /\/health answers with 503/,
    ],
    [{ setup: () => new Promise(() => {}) }, /"setup" has not ended/],
  ])('says how far it came in its time: %j', async (server, message) => {
    const { text } = await asking(appWith({ ...server, startTimeoutMs: 2000 }), '');
    expect(text).toMatch(/not ready after 2,000 ms[^]*startTimeoutMs/);
    expect(text).toMatch(message);
  });

  test('says that its port is in use, and sends nothing there', async () => {
    const heard: unknown[] = [];
    const other = createServer((socket) => socket.on('data', (data) => heard.push(data))).listen(0, '127.0.0.1');
    await once(other, 'listening');
    const { port } = other.address() as AddressInfo;
    const fixed = await asking(appWith({ env: { PORT: `${port}` }, ready: '/' }), '');
    const ignored = await startingWith(`process.env.PORT = ${port}`);
    other.close();
    expect([fixed.text, ignored.text, heard]).toEqual([
      expect.stringContaining(`The port ${port} is in use`),
      expect.stringContaining('EADDRINUSE'),
      [],
    ]);
  });

  test('says what its setup was answered', async () => {
    const setup = async (server: Server) => (await send(server, 'throw new Error("No such column")')).json();
    expect((await asking(appWith({ setup }), '')).text).toMatch(
      /"setup" failed[^]*POST \/ was answered with 500: Sorry\.[^]*No such column/,
    );
  });

  test('fails for an error that its setup has not looked at, and for no other', async () => {
    const refused = (server: Server) => send(server, 'response.statusCode = 409');
    const setups = [refused, async (server: Server) => void (await refused(server)).ok];
    expect((await asking(appWith({ setup: setups[0] }), '')).text).toContain('POST / was answered with 409');
    expect((await asking(appWith({ setup: setups[1] }), '')).text).toBe('');
  });

  test.each([
    [{ cwd: at('none') }, 'There is no folder at'],
    [{ command: 'no-such-program' }, 'There is no program "no-such-program" on PATH'],
    [{ command: 'node --watch app.js', env: { START: 'throw new Error()' } }, 'A process of it ended with an error'],
    [{ setup: () => ({ token: undefined }) }, 'must return nothing, or headers'],
  ])('names the mistake in %j', async (server, message) =>
    expect((await asking(appWith(server), '')).text).toContain(message),
  );
});

test.each([
  [{}, '"command" is missing'],
  [{ command: 'a', url: '/' }, 'Did you mean "ready"?'],
  [{ command: 'a', ready: 'http://localhost' }, '"ready" must be a path'],
  [{ command: 'a', env: { PORT: 3000 } }, '"env" must be an object of strings'],
  [{ command: 'a', copies: 0 }, '"copies" must be a whole number'],
])('the options %j are refused', (server: any, message) => expect(() => defineWorld({ server })).toThrow(message));

test('server.fetch goes nowhere but to the app, and needs a server', async () => {
  const agent = ({ server }: any) => server.fetch(real.url);
  expect([(await asking(appWith(), '', { agent })).text, real.got]).toEqual([
    expect.stringContaining('takes a path of the app'),
    [],
  ]);
  expect((await play({ agent })).text).toContain('needs a world with a server');
});
