import { absolute, isInside, placeOf, realPath, statsOf } from '../../src/edge/paths';
import { disk } from '../../src/util/disk';
import { make, useOwnDisk } from './support';

useOwnDisk();

test('a relative path starts at the working directory, and keeps its ".."', () => {
  expect([absolute('link/../a', '/app'), absolute('/a', '/app')]).toEqual(['/app/link/../a', '/a']);
  expect(absolute('a')).toBe(`${process.cwd()}/a`);
});

test.each([
  ['/app', '/app', true],
  ['/app/a/b', '/app', true],
  ['/app/a', '/app/', true],
  ['/app', '/', true],
  ['/app-2/a', '/app', false],
  ['/other/app/', '/app', false],
])('whether %s is inside %s: %s', (path, folder, expected) => expect(isInside(path, folder)).toBe(expected));

test('a path has no stats if nothing is there, or a step of it is a file', () => {
  make({ '/file': '' });
  expect([statsOf('/file')?.isFile(), statsOf('/none'), statsOf('/file/a')]).toEqual([true, undefined, undefined]);
});

describe('with links', () => {
  beforeEach(() =>
    make({
      '/real/deep/file': '',
      '/app/folder': { link: '/real/deep' },
      '/app/file': { link: '/real/deep/file' },
      '/app/dangling': { link: '../real/new' },
      '/app/chain': { link: 'dangling' },
      '/app/past-folder': { link: 'folder/../new' },
      '/app/to-absolute': { link: '/real/new' },
      '/app/double-loop': { link: 'double-loop/../double-loop' },
      '/app/loop': { link: 'loop' },
    }),
  );

  test.each([
    ['/', '/'],
    ['/app/file', '/real/deep/file'],
    ['/app/folder/new/newer', '/real/deep/new/newer'],
    ['/app/folder/../new', '/real/new'],
    ['/app/dangling', '/real/new'],
    ['/app/dangling/a', '/real/new/a'],
    ['/app/chain', '/real/new'],
    ['/app/past-folder', '/real/new'],
    ['/app/to-absolute', '/real/new'],
    ['/app/loop', '/app/loop'],
  ])('%s leads to %s', (path, expected) => expect(realPath(path)).toBe(expected));

  test.each(['/app/loop', '/app/double-loop'])('%s is given up after 64 links', (path) => {
    const readLink = jest.spyOn(disk, 'readlinkSync');
    realPath(path);
    expect(readLink).toHaveBeenCalledTimes(64);
  });

  test.each([
    ['write to', '/app/file', '/real/deep/file'],
    ['delete', '/app/file', '/app/file'],
    ['move', '/app/file', '/app/file'],
    ['delete', '/app/dangling', '/app/dangling'],
    ['delete', '/app/folder/file', '/real/deep/file'],
    ['delete', '/app/folder/', '/real/deep'],
  ] as const)('to %s %s acts on %s', (action, path, expected) =>
    expect(placeOf({ kind: 'file', action, path })).toBe(expected),
  );
});
