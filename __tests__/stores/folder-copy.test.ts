import { statSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { disk } from '../../src/util/disk';
import { FolderCopy } from '../../src/edge/stores/folder/folder-copy';
import type { FolderSeed } from '../../src/edge/stores/folder/folder-seed';
import { ownRun } from './own-file';

afterEach(() => jest.restoreAllMocks());

test('a write shows that leaves the size and puts the time back, as `cp -p` does', async () => {
  const seed: FolderSeed = { contents: new Map([['a.txt', { bytes: Buffer.from('old') }]]), folders: [] };
  const copy = new FolderCopy(seed, { 'a.txt': 'old' }, { fail() {} });
  try {
    const file = join(copy.path, 'a.txt');
    const before = statSync(file, { bigint: true });
    writeFileSync(file, 'new');
    // A file system's clock goes in steps.
    do utimesSync(file, before.atime, before.mtime);
    while (statSync(file, { bigint: true }).ctimeNs === before.ctimeNs);
    expect(copy.takeWrites()).toEqual([{ path: ['a.txt'], value: 'new' }]);
    expect(copy.takeWrites()).toEqual([]);
  } finally {
    await copy.close();
  }
});

test('a second write shows where the file system gives it the time of the first', async () => {
  const copy = new FolderCopy({ contents: new Map(), folders: [] }, {}, ownRun());
  const file = join(copy.path, 'a.txt');
  writeFileSync(file, 'one');
  expect(copy.takeWrites()).toEqual([{ path: ['a.txt'], value: 'one' }]);
  const stats = statSync(file, { bigint: true });
  writeFileSync(file, 'two');
  const stopped = jest
    .spyOn(disk, 'lstatSync')
    .mockImplementation((path) => (path === file ? stats : statSync(path, { bigint: true })));
  expect(copy.takeWrites()).toEqual([{ path: ['a.txt'], value: 'two' }]);
  stopped.mockRestore();
  await copy.close();
});

test('a folder that cannot be read at the end fails the run', async () => {
  const run = ownRun();
  const copy = new FolderCopy({ contents: new Map(), folders: [] }, {}, run);
  jest.spyOn(disk, 'readdirSync').mockImplementationOnce(() => {
    throw new Error('Lost');
  });
  await copy.close();
  expect(run.failures).toEqual(["The run's folder could not be read. Lost"]);
});
