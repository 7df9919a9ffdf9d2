import type { CommandEffect, FileEffect, NetworkEffect, Policy } from '../../src/core/world/effect';
import { unixAddressOf } from '../../src/edge/addresses';
import { decide, type Decision } from '../../src/edge/decide';
import { birthOf, make, policyWith, useOwnDisk } from './support';

useOwnDisk();

const onNetwork = (effect: Omit<NetworkEffect, 'kind'>, policy?: Partial<Policy>) =>
  decide({ kind: 'network', ...effect }, policyWith(policy));
const onFile = (action: FileEffect['action'], path: string, policy?: Partial<Policy>) =>
  decide({ kind: 'file', action, path }, policyWith(policy));

describe('the network', () => {
  const hosts = ['a.test'];

  test('a host is refused unless it is declared', () => {
    expect(onNetwork({ url: 'https://a.test', method: 'POST' }, { hosts })).toBe('declared');
    expect(onNetwork({ url: 'https://b.test', method: 'GET' }, { hosts })).toBe('undeclared');
    expect(onNetwork({ url: 'https://a.test', destination: 'tcp://b.test:443' }, { hosts })).toBe('undeclared');
  });

  test("only the test's own server on loopback is its own, even after a broken rule", () => {
    const policy = { servers: ['tcp://127.0.0.1:3000'], readOnly: 'broken' } as const;
    expect(onNetwork({ url: 'http://127.0.0.1:3000', method: 'POST' }, policy)).toBe('own');
    expect(onNetwork({ url: 'http://127.0.0.1:3001', method: 'POST' }, policy)).toBe('undeclared');
  });

  test.each<[Partial<NetworkEffect>, Decision]>([
    [{ method: 'get' }, 'declared'],
    [{ method: 'HEAD' }, 'declared'],
    [{ method: 'OPTIONS' }, 'declared'],
    [{ method: 'CONNECT' }, 'declared'],
    [{ isConnecting: true }, 'declared'],
    [{ method: 'POST' }, 'invented'],
    [{}, 'invented'],
  ])('in a run that may only read, %j to a declared host is %s', (effect, expected) =>
    expect(onNetwork({ url: 'https://a.test', ...effect }, { hosts, readOnly: 'invented' })).toBe(expected),
  );

  test.each<[string, Partial<Policy>, Decision]>([
    ['/run/db.sock', {}, 'undeclared'],
    ['/run/none.sock', {}, 'undeclared'],
    ['/run/db.sock', { paths: ['/other', '/run/db.sock'] }, 'declared'],
    ['/run/db.sock', { paths: ['/link'] }, 'declared'],
    ['/link', { paths: ['/run/db.sock'] }, 'declared'],
    ['/run/db.sock', { paths: ['/run/db.sock'], readOnly: 'broken' }, 'broken'],
    ['/run/db.sock', { paths: ['/run'] }, 'undeclared'],
    ['/temp/theirs/db.sock', {}, 'undeclared'],
    ['/temp/theirs/db.sock', { since: -1 }, 'own'],
    ['/temp/theirs/none.sock', {}, 'own'],
  ])('the socket %s, under %j, is %s', (path, policy, expected) => {
    make({ '/run/db.sock': '', '/link': { link: '/run/db.sock' }, '/temp/theirs/db.sock': '' });
    expect(onNetwork({ url: unixAddressOf(path) }, policy)).toBe(expected);
  });
});

describe('files', () => {
  const CONSOLE = ['null', 'stdout', 'stderr', 'tty', 'fd/1', 'fd/2'].map((name) => `/dev/${name}`);

  test.each([...CONSOLE, '/proc/self/fd/1', String.raw`\\.\nul`])('%s may be written to', (path) =>
    expect([onFile('write to', path), onFile('append to', path)]).toEqual(['own', 'own']),
  );

  test.each<[FileEffect['action'], string, Decision]>([
    ['delete', '/dev/null', 'undeclared'],
    ['write to', '/dev/fd/3', 'undeclared'],
    ['write to', '/dev/tty1', 'undeclared'],
    ['write to', '/app/dev/null', 'undeclared'],
    ['write to', '/app/file', 'undeclared'],
    ['create', '/app/new', 'undeclared'],
    ['delete', '/app', 'undeclared'],
    ['write to', '/store/new', 'own'],
    ['write to', '/store/../app/file', 'undeclared'],
    ['write to', '/store/out', 'undeclared'],
    ['delete', '/store/out', 'own'],
    ['write to', '/logs/today/new', 'declared'],
    ['write to', '/target/new', 'declared'],
    ['delete', '/allowed-link', 'declared'],
    ['make the folder', '/app', 'own'],
    ['make the folder', '/app/new', 'undeclared'],
    ['make the folder', '/logs', 'own'],
    ['create', '/logs', 'undeclared'],
    ['make the folder', '/home/.npm', 'own'],
    ['write to', '/home/.npm/_logs/debug.log', 'own'],
    ['write to', '/home/.npm/other', 'undeclared'],
    ['write to', '/app/node_modules/.cache/built.js', 'own'],
    ['make the folder', '/app/node_modules/.cache', 'own'],
    ['delete', '/app/node_modules/.cache', 'own'],
    ['write to', '/app/node_modules/.cached', 'undeclared'],
    ['write to', '/app/my_node_modules/.cache/a', 'undeclared'],
    ['write to', '/temp/new', 'own'],
  ])('to %s %s is %s', (action, path, expected) => {
    make({ '/app/file': '', '/store/out': { link: '/app/file' }, '/allowed-link': { link: '/target' } });
    const policy = { folders: ['/other', '/store'], paths: ['/logs/today', '/allowed-link'] };
    expect(onFile(action, path, policy)).toBe(expected);
  });

  describe('that are declared, in a run that may only read', () => {
    const policy = { paths: ['/data'], readOnly: 'invented' } as const;

    test.each<[FileEffect['action'], string, Decision]>([
      ['write to', '/data/old', 'invented'],
      ['delete', '/data/old', 'invented'],
      ['move', '/data/old', 'invented'],
      ['append to', '/data/old', 'declared'],
      ['make the folder', '/data', 'declared'],
      ['write to', '/data/new', 'declared'],
    ])('to %s %s is %s', (action, path, expected) => {
      make({ '/data/old': '' });
      expect(onFile(action, path, policy)).toBe(expected);
    });

    test('a file may be changed only if it was born after the run began', () => {
      make({ '/data/born': '' });
      const since = birthOf('/data/born');
      expect(onFile('delete', '/data/born', { ...policy, since })).toBe('invented');
      expect(onFile('delete', '/data/born', { ...policy, since: since - 1 })).toBe('declared');
    });

    test('a path that a run found free stays open to that run alone', () => {
      onFile('create', '/data/made', policy);
      make({ '/data/made': '', '/data/old': '' });
      expect([onFile('delete', '/data/made', policy), onFile('delete', '/data/old', policy)]).toEqual([
        'declared',
        'invented',
      ]);
      expect(onFile('delete', '/data/made', { ...policy, since: birthOf('/data/made') })).toBe('invented');
    });
  });
});

test.each<[string, string[], Policy['readOnly'], Decision]>([
  ['curl', ['/store'], undefined, 'undeclared'],
  ['git', ['/app'], undefined, 'declared'],
  ['git', ['/store'], 'broken', 'broken'],
  ['git', ['/app'], 'invented', 'invented'],
  ['git', [], 'invented', 'invented'],
  ['git', ['/store/out'], 'invented', 'invented'],
  ['git', ['/app', '/store/repo'], 'invented', 'declared'],
])('to start %s at %j, where the reason to only read is %s, is %s', (name, places, readOnly, expected) => {
  make({ '/store/out': { link: '/app' } });
  const effect: CommandEffect = { kind: 'command', action: 'start', names: [name, `/bin/${name}`], places };
  expect(decide(effect, policyWith({ commands: ['git'], folders: ['/other', '/store'], readOnly }))).toBe(expected);
});
