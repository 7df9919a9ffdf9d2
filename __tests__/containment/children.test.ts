import { exec, execFile, execFileSync, fork, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Worker } from 'node:worker_threads';
import { unguarded } from '../../src/core/world/guard';
import { readCommand } from '../../src/edge/hooks/read-command';
import { folderStore } from '../../src/edge/stores/folder/folder-store';
import { provider, stage } from '../model/stage';
import { acting, realService } from './support';

const real = realService();
const at = (name: string) => join(stage.folder, name);
const node = async (code: string) => (await promisify(execFile)(process.execPath, ['-e', code])).stdout.trim();
const script = (name: string, text: string) =>
  unguarded(() => (writeFileSync(at(name), text, { mode: 0o755 }), at(name)));

test('a Node child may use what its run may: a store, a temporary file, a server of the test file, and what is declared', async () => {
  const files = folderStore({ files: {} });
  provider.handler = () => ({});
  const act = () =>
    node(`fs.writeFileSync('${files.path}/a', 'a'); fs.writeFileSync('${at('log')}', '');
      fs.rmSync(fs.mkdtempSync(os.tmpdir() + '/own-'), { recursive: true });
      child_process.execFileSync('true');
      Promise.all(['${provider.url}', '${real.url}'].map((url) => fetch(url, { method: 'POST' }))).then(() => console.log('Done.'))`);
  const options = { stores: { files }, allowPaths: [at('log')], allowHosts: [real.host], allowCommands: ['true'] };
  const played = await acting(act, options, { expect: { changes: { files: { created: { a: 'a' } } } } });
  expect([played.text, played.result, real.got, existsSync(at('log'))]).toEqual(['', 'Done.', ['POST /'], true]);
});

test.each<[string, () => unknown, unknown]>([
  [
    'fork',
    async () =>
      (await once(fork(script('a.js', 'process.send(2); process.disconnect()'), { execArgv: [] }), 'message'))[0],
    2,
  ],
  [
    'a script that names Node',
    () => execFileSync(script('a', '#!/usr/bin/env node\nconsole.log(2)'), { encoding: 'utf8' }),
    '2\n',
  ],
  [
    'a shell with only Node in it',
    async () => (await promisify(exec)('A=2 node -p "process.env.A" 2>/dev/null')).stdout,
    '2\n',
  ],
  ['a wrong flag', () => spawnSync('node', ['--nope']).status, 9],
  ['a child that is stopped at once', () => spawn('node', ['-e', '']).kill(), true],
  ['a version', () => execFileSync('node', ['--version']).length > 0, true],
  [
    'a folder that is not there',
    () => spawnSync('node', ['-p', '1'], { cwd: at('none') }).error?.message,
    'spawnSync node ENOENT',
  ],
  [
    'a worker thread',
    async () =>
      (await once(new Worker('require("worker_threads").parentPort.postMessage(2)', { eval: true }), 'message'))[0],
    2,
  ],
  [
    'a worker thread that is stopped at once',
    async () => void (await new Worker('', { eval: true }).terminate()),
    null,
  ],
  [
    'a signal to its own child',
    async () => {
      const child = spawn('node', ['-e', 'console.log(); setInterval(String, 1e6)']);
      await once(child.stdout, 'data');
      return process.kill(child.pid!);
    },
    true,
  ],
])('no declaration is needed for %s', async (_, act, result) =>
  expect(await acting(act)).toMatchObject({ text: '', result }),
);

test('a server of a child may be reached until it ends, and the run leaves no folder', async () => {
  const folders = () => readdirSync(tmpdir()).filter((name) => name.startsWith('agent-scenarios-child-'));
  let [url, link] = ['', ''];
  async function act() {
    const code =
      "http.createServer((_, out) => out.end(process.env.AGENT_SCENARIOS_LINK)).listen(0, '127.0.0.1', function () { console.log(`${this.address().port}`) })";
    const child = spawn('node', ['-e', code]);
    url = `http://127.0.0.1:${Number(await once(child.stdout, 'data'))}`;
    link = JSON.parse(await (await fetch(url)).text()).folder;
    await once((child.kill(), child), 'exit');
  }
  expect((await acting(act)).text).toBe('');
  expect((await acting(() => fetch(url))).text).toContain('was refused');
  expect([link.includes('agent-scenarios-child-'), folders().some((name) => link.endsWith(name))]).toEqual([
    true,
    false,
  ]);
});

test('a program that only has the name of Node fails the run, unless it is declared', async () => {
  script('node', '#!/bin/sh\n');
  const start = () => execFileSync(at('node')).length;
  expect((await acting(start)).text).toContain('The tool act started node, which never said that it was being watched');
  expect((await acting(() => void spawn(at('node')))).text).toContain('never said');
  expect((await acting(start, { allowCommands: ['node'] })).text).toBe('');
});

('execve' in process ? test : test.skip)('a program that a child puts in its own place is checked too', async () => {
  const { text } = await acting(() => node(`process.execve('/bin/sh', ['sh', '-c', 'touch ${at('a')}'])`));
  expect([text, existsSync(at('a'))]).toEqual([expect.stringContaining("allowCommands: ['touch']"), false]);
});

test('all the programs of a command are named at once', async () => {
  const { text } = await acting(() => promisify(exec)('cat a | sort'));
  expect(text.match(/allowCommands: .*\.$/gm)).toEqual(["allowCommands: ['cat'].", "allowCommands: ['sort']."]);
});

test('Node below a declared program is still watched', async () => {
  const act = () =>
    execFileSync('sh', ['-c', `for a in 1; do node -e "fs.writeFileSync('${at('a')}', '')"; done`], { stdio: 'pipe' });
  expect([(await acting(act, { allowCommands: ['sh'] })).text, existsSync(at('a'))]).toEqual([
    expect.stringContaining('A Node child'),
    false,
  ]);
});

test('a child that nobody awaited fails its run when it is refused', async () => {
  let child: any;
  const code = `process.stdout.write('up'); setTimeout(() => fs.writeFileSync('${at('a')}', ''), 200)`;
  const played = await acting(() => void (child = spawn('node', ['-e', code])));
  await once(child, 'close');
  expect([played.latest()[0]?.findings, existsSync(at('a'))]).toMatchObject([[{ kind: 'refused', calls: [1] }], false]);
});

test('a refused start fails as any start does, with an error and with streams that end', async () => {
  const { result } = await acting(() => new Promise((end) => execFile('true', (error) => end(error?.code))));
  expect(result).toBe('EACCES');
});

test("a plain test's child and worker are left alone, and a run may not give them work", async () => {
  const child = spawn('node', ['-e', 'console.log(process.env.NODE_OPTIONS); process.stdin.on("data", console.log)']);
  const worker = new Worker('require("worker_threads").parentPort.on("message", String)', { eval: true });
  try {
    expect(String(await once(child.stdout, 'data'))).toContain('undefined');
    for (const send of [
      () => new Promise((end) => child.stdin.once('error', end).write('a')),
      () => worker.postMessage('a'),
    ])
      expect((await acting(send)).text).toMatch(
        /send a message to node.*\n.*It was started where it could not be watched/,
      );
    expect((await acting(() => worker.postMessage('a'), { allowCommands: ['node'] })).text).toBe('');
  } finally {
    child.kill();
    await worker.terminate();
  }
});

describe('a command', () => {
  function read(file: string, ...args: string[]) {
    for (const name of ['python3', 'node']) script(name, '');
    const { unwatched, expected } = readCommand({ file, args, cwd: '/', env: { PATH: stage.folder } }, undefined);
    return [...unwatched.map(({ names }) => names[0]), ...(expected ? [`watch ${expected}`] : [])].join(', ');
  }

  test.each([
    ['node a.js "b; rm c" \'$(d)\' e\\>f', 'watch node'],
    ['cd tmp && B=1 python3 -u c.py 2>&1 | node d.js >/dev/null', 'watch python3'],
    ['git log | head; node a', 'git, head'],
    ['node a\nrm b', 'rm, watch node'],
    ['"r"m a', 'rm'],
    ...[
      'node a > b',
      'node a >/dev/null.txt',
      'node a &',
      'node `rm a`',
      'node "$(rm a)"',
      'node $A',
      '(node a)',
      'node <(rm a)',
      'PATH=. node a',
      "node 'a",
    ].map((line) => [line, 'sh']),
    ['cd nowhere && node a', ''],
    ['test -e a && node a || echo "no a" # a comment', ''],
    ['node a#;rm b', 'sh'],
    ['exec node a', 'exec'],
    ['command -v rg || type rg', ''],
    ['command rm a', 'command'],
    ['"echo a" b', 'echo a'],
    ['env -i node a', 'env'],
  ])('%j in a shell needs: %s', (line, needs) => expect(read('/bin/sh', '-c', line)).toBe(needs));

  test.each([
    ['python3 -uS a.py', 'python3'],
    ['python3 -X dev -E a.py', 'python3'],
    ['python3 a.py -I', 'watch python3'],
    ['python3 -m a -S', 'watch python3'],
    ['python3 -V', ''],
    ['node --run build', 'node'],
    ['bash -lc node', 'bash'],
  ])('%s needs: %s', (line, needs) => expect(read(...(line.split(' ') as [string]))).toBe(needs));
});
