import { createHash } from 'node:crypto';
import { existsSync, readdirSync, statSync, utimesSync } from 'node:fs';
import { claimTempFolder, takesTempFile } from '../../src/edge/temp-files';
import { birthOf, make, onDisk, policyWith, useOwnDisk } from './support';

useOwnDisk();

const takes = (path: string, temp = '/temp') => takesTempFile(path, policyWith({ temp }));
const claimsIn = (temp: string) => `${temp}/agent-scenarios-claims-${process.getuid?.()}`;
const claimOf = (name: string, temp = '/temp') => `${claimsIn(temp)}/${createHash('sha1').update(name).digest('hex')}`;

function makeClaim(name: string, secondsAgo: number, temp?: string): void {
  make({ [claimOf(name, temp)]: name });
  const time = Date.now() / 1000 - secondsAgo;
  utimesSync(onDisk(claimOf(name, temp)), time, time);
}

test.each([
  ['/temp/new', true],
  ['/temp/new/deep/file', true],
  ['/current-temp/new', true],
  ['/tmp/new', true],
  ['/temp', false],
  ['/app/new', false],
  ['/temp/theirs', false],
  ['/temp/theirs/new', false],
  ['/temp/agent-scenarios-store/new', false],
])('whether a run may take %s: %s', (path, expected) => {
  make({ '/temp/theirs/file': '' });
  expect(takes(path)).toBe(expected);
});

test('a temporary folder that is a link counts by where it leads', () => {
  make({ '/private/temp/': '', '/temp': { link: '/private/temp' } });
  expect(takes('/private/temp/new')).toBe(true);
});

const SHARED = 'tsx-501 tsx-cache-me jest_rs9 v8-compile-cache v8-compile-cache-501 node-compile-cache jiti node-jiti';
test.each([
  ...[...SHARED.split(' '), 'pytest-of-me'].map((name) => [name, true] as const),
  ...['my-jiti', 'jiti-app', 'jest_project', 'tsx-my-app'].map((name) => [name, false] as const),
])('whether %s, which is older than the run, is a shared cache: %s', (name, expected) => {
  make({ [`/temp/${name}/`]: '' });
  expect(takes(`/temp/${name}/file`)).toBe(expected);
});

test("an entry is the run's own only if it was born after the run began", () => {
  make({ '/temp/file': '' });
  const since = birthOf('/temp/file');
  expect(takesTempFile('/temp/file', policyWith({ since }))).toBe(false);
  expect(takesTempFile('/temp/file', policyWith({ since: since - 1 }))).toBe(true);
});

test('a later run may use a name that an earlier one took, and no other', () => {
  takes('/temp/mine/file');
  make({ '/temp/mine/': '', '/temp/theirs/': '' });
  expect([takes('/temp/mine/file'), takes('/temp/theirs/file')]).toEqual([true, false]);
});

test('only their user can read or add claims', () => {
  jest.spyOn(process, 'getuid').mockReturnValue(501);
  takes('/temp/mine');
  expect(statSync(onDisk('/temp/agent-scenarios-claims-501')).mode & 0o777).toBe(0o700);
});

test('an entry that was born long after its name was claimed belongs to someone else', () => {
  makeClaim('file', 60);
  make({ '/temp/file': '' });
  expect(takes('/temp/file')).toBe(false);
});

test.each([
  [1, false],
  [7, true],
])('whether a claim that is %i seconds old is renewed: %s', (seconds, expected) => {
  makeClaim('file', seconds);
  const claimedAt = () => statSync(onDisk(claimOf('file'))).mtimeMs;
  const before = claimedAt();
  expect([takes('/temp/file'), claimedAt() > before]).toEqual([true, expected]);
});

test('a free name is taken even if no claim can be written', () => {
  make({ [claimsIn('/temp')]: '' });
  expect(takes('/temp/new')).toBe(true);
});

test('a folder with a random name is claimed only directly in a temporary folder', () => {
  make({ '/current-temp/made/': '', '/app/made/': '' });
  claimTempFolder('/current-temp/made');
  claimTempFolder('/app/made');
  expect([takes('/current-temp/made/file'), readdirSync(onDisk('/app'))]).toEqual([true, ['made']]);
});

test("a process's first claim deletes the old claims whose entries are gone", () => {
  const temp = '/swept';
  const isClaimed = (name: string) => existsSync(onDisk(claimOf(name, temp)));
  make({ '/swept/kept': '' });
  makeClaim('gone', 60, temp);
  makeClaim('kept', 60, temp);
  makeClaim('recent', 1, temp);
  takes('/swept/first', temp);
  makeClaim('later', 60, temp);
  takes('/swept/second', temp);
  expect(['gone', 'kept', 'recent', 'first', 'later'].filter((name) => !isClaimed(name))).toEqual(['gone']);
});
