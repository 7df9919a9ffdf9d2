// No command here is started.
import { effectOf, readCommand, type Start } from '../../src/edge/hooks/read-command';
import { disk } from '../../src/util/disk';
import { make, policyWith, useOwnDisk } from './support';

useOwnDisk();
beforeEach(() => make({ '/app/': '', '/bin/node': '', '/bin/python3': '', '/bin/git': '' }));

const read = (file: string, args: string[] = [], parts: Partial<Start> = {}) =>
  readCommand({ file, args, cwd: '/app', env: { PATH: '/none:/bin' }, ...parts }, undefined);
const inShell = (script: string) => read('/bin/sh', ['-c', script]);
const namesIn = (script: string) => inShell(script).unwatched.map(({ names }) => names[0]);

describe('a program', () => {
  test('that is neither Node nor Python must be declared, by its name or as it was given', () =>
    expect(read('/bin/git', ['-c', 'status'])).toStrictEqual({
      unwatched: [
        {
          kind: 'command',
          action: 'start',
          names: ['git', '/bin/git'],
          path: '/bin/git',
          places: ['/app'],
          obstacle: undefined,
        },
      ],
    }));

  test.each([
    ['git.EXE', 'git'],
    ['node.exe.bak', 'node.exe.bak'],
    ...['xnode', 'nodemon', 'ipython', 'python-config', 'ssh', 'shred'].map((name) => [name, name]),
  ])('named %s must be declared as %s', (file, name) =>
    expect(read(file, ['-c', 'true']).unwatched.map(({ names }) => names[0])).toEqual([name]),
  );

  test.each([
    [
      ['a', '/b', '--work-tree=/c', '-o=/d', 'e=/f', '/g--h=i'],
      ['/app', '/b', '/c', '/d', '/g--h=i'],
    ],
    [['/b', 'https://a.test'], []],
  ])('with the arguments %j works at %j', (args, places) =>
    expect(effectOf({ file: 'git', args, cwd: '/app' }).places).toEqual(places),
  );

  test.each(['node', 'nodejs', 'python', 'python3.12', 'pypy3'])('named %s must say that it is watched', (name) => {
    make({ [`/bin/${name}`]: '' });
    expect(read(name, ['main'])).toEqual({ unwatched: [], expected: name });
  });

  test('need not say so if it is declared', () => {
    const start = { file: 'node', args: [], cwd: '/app', env: { PATH: '/bin' } };
    expect(readCommand(start, policyWith({ commands: ['node'] }))).toStrictEqual({ unwatched: [] });
    expect(readCommand(start, policyWith({ commands: ['git'] })).expected).toBe('node');
  });

  test('need not say so if it cannot start', () => {
    expect(read('python2')).toStrictEqual({ unwatched: [] });
    expect(read('node', [], { cwd: '/none' })).toStrictEqual({ unwatched: [] });
  });

  test('need not say so if it is the Node that runs the test, by any name', () => {
    jest.replaceProperty(process, 'execPath', '/opt/runtime');
    make({ '/opt/runtime': '', '/app/node': { link: '/opt/runtime' } });
    expect([read('/opt/runtime'), read('./node')]).toEqual([{ unwatched: [] }, { unwatched: [] }]);
  });

  test.each([
    ...['-v', '-V', '-h', '-VV', '--version', '--help'].map((flag) => [[flag], undefined]),
    ...[[], ['-v', 'main'], ['-vv'], ['main-v']].map((args) => [args, 'python3']),
  ] as [string[], string?][])('with the arguments %j, the one that must say so is %s', (args, expected) =>
    expect(read('python3', args).expected).toBe(expected),
  );

  test.each<[string, Start['env'], string, string | undefined]>([
    ['in Path', { Path: '/tools' }, '/tools/python', 'python'],
    ['with .exe', { PATH: '/tools' }, '/tools/python.exe', 'python'],
    ['in the usual folders, if there is no PATH', {}, '/usr/bin/python', 'python'],
    ['only in PATH', { PATH: '/tools' }, '/app/python', undefined],
    ['only as a file', { PATH: '/tools' }, '/tools/python/', undefined],
  ])('is looked for %s', (_, env, path, expected) => {
    make({ [path]: '' });
    expect(read('python', [], { env }).expected).toBe(expected);
  });

  test.each([
    ['python3 -I main', '-I'],
    ['python3 -E', '-E'],
    ['python3 -u -BuS main', '-BuS'],
    ['python3 -X dev -W ignore -I main', '-I'],
    ['python3 -mI-c -E', '-E'],
    ['node --run build', '--run'],
    ['node --env-file .env --run build', '--run'],
    ['node -r ./setup.js --import tsx --run build', '--run'],
    ['node -c --run build', '--run'],
    ['node --no-warnings --run=build', '--run=build'],
  ])('cannot be watched as %s', (line, flag) => {
    const [file = '', ...args] = line.split(' ');
    expect(read(file, args)).toMatchObject({ unwatched: [{ obstacle: `With ${flag}, it cannot be watched.` }] });
  });

  test.each([
    'python3 main -I',
    'python3 -u main -I',
    'python3 -m -I',
    'python3 -c -I',
    'python3 -Wignore main -I',
    'python3 -Xa-W main -I',
    'python3 -Wa-I main',
    'node main --run',
    'node -r setup main --run',
    'node --title=a-b main --run',
    'node --env-file=.env main --run',
    'node --no-warnings main --run',
    'node --runs',
    'node --title=--run',
  ])('is watched as %s', (line) => {
    const [file = '', ...args] = line.split(' ');
    expect(read(file, args)).toEqual({ unwatched: [], expected: file });
  });
});

describe('a script', () => {
  function readScript(text: string, args: string[] = []) {
    make({ '/app/bin/tool': text });
    return read('bin/tool', args);
  }

  test.each([
    '#!/usr/bin/env node\n-I',
    '#! /bin/python3 -u',
    '#!/usr/bin/env  -S  node --no-warnings',
    '#!/bin/python3 -v',
  ])('is watched if it begins %j', (text) =>
    expect(readScript(`${text}\n`, ['-I', '--run'])).toEqual({ unwatched: [], expected: 'tool' }),
  );

  test.each(['#!/bin/sh\nnode', '#!/usr/bin/env ruby', '# a\n#!/bin/node', '#!/bin/python3  -u  -I', ''])(
    'must be declared if it begins %j',
    (text) => expect(readScript(`${text}\n`)).toMatchObject({ unwatched: [{ names: ['tool', 'bin/tool'] }] }),
  );

  test('is closed once it has been read', () => {
    const close = jest.spyOn(disk, 'closeSync');
    readScript('');
    expect(close).toHaveBeenCalledTimes(1);
  });
});

describe('a shell', () => {
  test.each(['sh', 'bash', 'dash', 'zsh'])('%s is followed, and declaring it declares its commands', (shell) =>
    expect(read(`/bin/${shell}`, ['-c', 'git status']).unwatched).toMatchObject([
      { names: ['git', 'git', shell, `/bin/${shell}`] },
    ]),
  );

  test('must itself be declared to run a file', () =>
    expect(read('sh', ['main.sh']).unwatched).toMatchObject([{ names: ['sh', 'sh'], obstacle: undefined }]));

  test('with no script starts nothing', () => expect(read('sh', ['-c'])).toEqual({ unwatched: [] }));

  test.each([
    ['a && b || c | d; e\nf', ['a', 'b', 'c', 'd', 'e', 'f']],
    ['  a;b\t;  ', ['a', 'b']],
    ['echo a; true; false; pwd; test a; [ a ]; :; exit', []],
    ['pytest; echoes', ['pytest', 'echoes']],
    ['a 2>&1 >/dev/null; b 2> /dev/null|c >&2', ['a', 'b', 'c']],
    ['a # b; c\nd', ['a', 'd']],
    ['# a note', []],
    ['A=1 LONG_NAME=2 MY_PATH=3 a', ['a']],
    [String.raw`a 'b; $c' "d; \" \$e" f\;g`, ['a']],
    ['node main | git status', ['git']],
  ])('that runs %j needs %j declared', (script, names) => expect(namesIn(script)).toEqual(names));

  const LOADING = ['NODE_OPTIONS', 'PYTHONPATH', 'PYTHONHOME', 'PATH', 'AGENT_SCENARIOS_LINK'];

  test.each([
    'echo a > file',
    'echo a >> file',
    '            echo a > file',
    'echo a >/dev/null2',
    'echo a >&file',
    'node < file',
    'node $A',
    'echo "$(a)"',
    'echo `a`',
    'echo "`a`"',
    '(node)',
    'node &',
    'echo a#; b',
    "echo 'a",
    'node; ./a=b',
    ...LOADING.map((name) => `${name}=a node`),
  ])('must itself be declared to run %j', (script) =>
    expect(inShell(script)).toMatchObject({
      unwatched: [{ names: ['sh', '/bin/sh'], obstacle: expect.stringContaining('only through plain commands') }],
    }),
  );

  test.each([
    [String.raw`git '/a b' "/c d" /e\ f`, ['/a b', '/c d', '/e f']],
    [String.raw`git '/a\$' "/b\$\"\\\c" /d''""e`, ['/a\\$', '/b$"\\\\c', '/de']],
  ])('takes the quotes off %s', (script, paths) =>
    expect(inShell(script).unwatched[0]?.places).toEqual(['/app', ...paths]),
  );

  test('keeps an argument that looks like an assignment', () =>
    expect(inShell('git URL=https://a.test').unwatched[0]?.places).toEqual([]));

  test.each(['cd', 'cd -', 'cd ~/repo', 'cd -P ..'])('does not take "%s" to stay in the folder', (move) =>
    expect(inShell(`cd /store; ${move}; b`).unwatched.map(({ places }) => places)).toEqual([['/']]),
  );

  test('runs each command where "cd" has led', () =>
    expect(inShell('a; cd /store; cd repo && b').unwatched.map(({ places }) => places)).toEqual([
      ['/app'],
      ['/store/repo'],
    ]));

  test.each([
    ['node main && python3 main', 'node'],
    ['cd /bin && python3 main', 'python3'],
    ['cd /none && node main', undefined],
    ['git status && node main', undefined],
    [' test -f a && node main', undefined],
  ])('that runs %j is sure to start %s', (script, expected) => expect(inShell(script).expected).toBe(expected));
});
