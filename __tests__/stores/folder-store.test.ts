import { exec, execFileSync, execSync } from 'node:child_process';
import {
  createWriteStream,
  existsSync,
  readdirSync,
  mkdirSync,
  readFileSync,
  symlinkSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { defineWorld } from '../../src/index';
import { folderStore } from '../../src/edge/stores';
import { play, stage } from '../model/stage';
import { seedError } from './support';

const POEM = 'one\ntwo\nthree\nfour\nfive\nsix\n';

function shell(options: any = { files: { 'notes/a.txt': POEM, 'b.txt': 'b\n' } }) {
  const files = folderStore(options);
  const run = ({ command }: any) => execSync(command, { cwd: files.path, encoding: 'utf8' });
  const definition: any = defineWorld({
    stores: { files },
    allowCommands: ['sh'],
    tools: (tool) => ({ sh: tool({ run }) }),
  });
  async function after(command: string, state?: unknown) {
    const world = await definition.create(state);
    await world.tools.sh({ command });
    return world;
  }
  return { files, definition, after };
}

function source(name = 'source') {
  const folder = join(stage.folder, name);
  mkdirSync(join(folder, 'empty'), { recursive: true });
  writeFileSync(join(folder, 'run.sh'), '#!/bin/sh\necho ran\n', { mode: 0o755 });
  writeFileSync(join(folder, 'a.txt'), 'a\n');
  return folder;
}

test("a shell command's writes are the call's changes", async () => {
  const world = await shell().after(
    `mv b.txt c.txt; echo seven >> notes/a.txt; printf '\\0\\1' > __proto__; mkfifo pipe`,
  );
  expect(world).toHaveChangedOnly({
    files: {
      created: [`b\n`, { sha256: expect.stringMatching(/^b413f47d/), size: 2 }],
      updated: { 'notes/a.txt': `${POEM}seven\n` },
      deleted: ['b.txt'],
    },
  });
});

test('writes of the same size in quick succession are all seen, and a touch is none', async () => {
  const { files, after } = shell();
  const world = await after('touch b.txt');
  expect(world).toBeUnchanged();
  for (const letter of 'cdefg') {
    writeFileSync(join(files.path, 'b.txt'), `${letter}\n`);
    expect(world.state.files['b.txt']).toBe(`${letter}\n`);
  }
  expect(world.changes[0].calls).toEqual([0]);
});

test('a changed text shows as a line diff', async () => {
  const world = await shell().after(`printf 'one\\ntwo\\nthree\\nFOUR\\nfive\\nsix\\n' > notes/a.txt`);
  const lines = ['  3 │ three', '- 4 │ four', '+ 4 │ FOUR', '  5 │ five'].map((line) => `    ${line}`).join('\n');
  expect(() => expect(world).toBeUnchanged()).toThrow(`by call 1\n${lines}\n\n`);
  expect(() =>
    expect(world).toHaveChanged({ files: { updated: { 'notes/a.txt': POEM.replace('one', '1') } } }),
  ).toThrow('- expected, + found\n    - 1 │ 1\n    + 1 │ one');
});

test('each run has its own folder, which is gone when the run ends', async () => {
  const { files, definition } = shell();
  const paths = new Set<string>();
  const agent = ({ world }: any) => (paths.add(files.path), world.tools.sh({ command: 'echo more >> b.txt' }));
  const changes = { files: { updated: { 'b.txt': 'b\nmore\n' } } };
  expect((await play({ world: definition, agent, runs: 4, expect: { changes } })).text).toBe('');
  expect([paths.size, [...paths].some(existsSync)]).toEqual([4, false]);
  expect(() => files.path).toThrow('The path of folderStore() was used outside a run');
});

test.each<[string, (file: string) => unknown]>([
  ['a timer', (file) => setTimeout(() => writeFileSync(file, 'late'), 100)],
  ['a stream', (file) => createWriteStream(file).end('late')],
  ['a child', (file) => exec(`sleep 0.2; echo late > ${file}`)],
])('a write by %s that nobody awaited fails the run', async (_, write) => {
  const { files, definition } = shell();
  const agent = () => void write(join(files.path, 'late.txt'));
  const { text, outcomes } = await play({ world: definition, agent, expect: { changes: {} } });
  expect([outcomes, text]).toEqual(['failed', expect.stringContaining('late.txt')]);
});

test("what a killed process left is removed by the next, and a stranger's folder is not", () => {
  const opens = `require('./dist').defineWorld({ stores: { files: require('./dist/edge/stores').folderStore({ files: {} }) }, tools: () => ({}) })
    .create().then(() => setTimeout(() => process.kill(process.pid, 'SIGKILL'), 200))`;
  mkdirSync(join(stage.folder, 'agent-scenarios-mine'));
  const leftByOne = () => {
    expect(() => execFileSync(process.execPath, ['-e', opens], { env: { TMPDIR: stage.folder } })).toThrow();
    return readdirSync(stage.folder).sort();
  };
  const [first, second] = [leftByOne(), leftByOne()];
  expect([first, second]).toEqual(Array(2).fill([expect.any(String), 'agent-scenarios-mine']));
  expect(second[0]).not.toBe(first[0]);
});

test('a source is copied with its modes and empty folders, and is never written to, even by a link into it', async () => {
  const from = source();
  symlinkSync(join(from, 'a.txt'), join(from, 'link'));
  const world = await shell({ from }).after('./run.sh > empty/out; echo new > link');
  expect(world).toHaveChangedOnly({ files: { created: { 'empty/out': 'ran\n' }, updated: { 'a.txt': 'new\n' } } });
  expect(world.state.files.link).toEqual({ link: 'a.txt' });
  expect([readFileSync(join(from, 'a.txt'), 'utf8'), existsSync(join(from, 'empty/out'))]).toEqual(['a\n', false]);
});

test('a link that a tool makes is not followed, to read or to clear up', async () => {
  const outside = source('outside');
  const agent = ({ world }: any) => world.tools.sh({ command: `ln -s ${outside} out` });
  const changes = { files: { created: { out: { link: outside } } } };
  expect((await play({ world: shell().definition, agent, expect: { changes } })).text).toBe('');
  expect(existsSync(join(outside, 'a.txt'))).toBe(true);
});

test.each([['..'], ['../missing'], ['here/..']])('a link to %s in the source is refused', async (target) => {
  const from = source();
  symlinkSync('.', join(from, 'here'));
  symlinkSync(target, join(from, 'out'));
  expect(await seedError(folderStore({ from }))).toContain('The link "out" leads out of the folder');
});

describe('a git repository', () => {
  const GIT = 'git -c user.name=Test -c user.email=test@example.com -c protocol.file.allow=always';
  const git = (cwd: string, ...commands: string[]) =>
    commands.map((command) => execSync(`${GIT} ${command}`, { cwd, encoding: 'utf8', stdio: 'pipe' })).at(-1);
  function repository(name?: string) {
    const folder = source(name);
    git(folder, 'init', 'add .', 'commit -m first', 'branch keep');
    return folder;
  }

  test.each([
    ['a worktree', 'worktree add ../other', '../other'],
    ['a submodule', 'submodule add ../part', 'part'],
    ['one that names its checkout', 'config core.worktree "$PWD"', '.'],
  ])('is refused if it is %s', async (_, command, from) => {
    const [main] = [repository(), repository('part')];
    git(main, command);
    expect(await seedError(folderStore({ from: join(main, from) }))).toContain('would change the real files');
  });

  test('is copied with its submodules, and with no way to its other checkouts', async () => {
    const [from] = [repository(), repository('part')];
    git(from, 'submodule add ../part', 'worktree add ../other');
    const other = join(from, '../other');
    const link = readFileSync(join(other, '.git'), 'utf8');
    const world = await shell({ from }).after(`git branch -D keep; git -C part branch new; git worktree repair 2>&1`);
    expect(world).toHaveChanged({ files: { deleted: ['.git/refs/heads/keep'] } });
    expect([
      git(from, 'branch --list keep'),
      git(from, '-C part branch --list new'),
      readFileSync(join(other, '.git'), 'utf8'),
    ]).toEqual(['  keep\n', '', link]);
  });
});

test("a scenario's starting data adds, changes and removes files", async () => {
  const world = await shell().after('cat c/d.txt notes/a.txt; test ! -e b.txt', ({ files }: any) => {
    files['c/d.txt'] = 'd';
    files['notes/a.txt'] = 'a';
    delete files['b.txt'];
  });
  expect(world.calls[0].result).toBe('da');
  expect(world).toBeUnchanged();
});

test.each([
  [{ files: { '../a': '' } }, '"../a" is not a path inside the folder'],
  [{ files: { '/a': '' } }, '"/a" is not a path inside the folder'],
  [{ files: { a: 1 } }, '"a" must be given its text, not 1'],
  [{ files: { a: '', 'a/b': '' } }, '"a/b" is inside "a", which is not a folder'],
  [{ from: 'no/such' }, 'There is no folder at'],
])('%j is refused', async (options: any, message) => {
  expect(await seedError(folderStore(options))).toContain(message);
});

test('a folder past its size is refused, and one that grows past it fails the run', async () => {
  const from = source();
  truncateSync(join(from, 'a.txt'), 101 * 2 ** 20);
  expect(await seedError(folderStore({ from }))).toContain('past the limit of 100 MB');
  const { files, definition } = shell();
  const agent = () => truncateSync(join(files.path, 'b.txt'), 101 * 2 ** 20);
  expect((await play({ world: definition, agent, expect: { changes: {} } })).text).toContain(
    'past the limit of 100 MB',
  );
});
