// The tests of this folder only ask for decisions, and never perform an effect.
import fs from 'node:fs';
import os from 'node:os';
import { dirname, join, resolve } from 'node:path';
import type { Policy } from '../../src/core/world/effect';
import { disk } from '../../src/util/disk';

const BY_PATH = ['lstatSync', 'statSync', 'openSync', 'readFileSync', 'readdirSync'] as const;
const WRITING = ['mkdirSync', 'writeFileSync', 'rmSync'] as const;

let root = '';

/** Where a path of a test really is. */
export function onDisk(path: string): string {
  const real = `${root}/${path}`;
  if (root === '' || !`${resolve(real)}/`.startsWith(`${root}/`)) throw new Error(`${path} leaves the test's folder.`);
  return real;
}

const fromDisk = (path: string) => (path.startsWith(root) ? join('/', path.slice(root.length)) : path);

/**
 * Makes a new temporary folder stand for `/` in each test. The gate writes and deletes claims in `/tmp`, and a
 * mutant of that code could otherwise delete any file there.
 */
export function useOwnDisk(): void {
  const real = { ...disk };
  const confined = [...BY_PATH, ...WRITING].map((name) => [
    name,
    (path: string, ...rest: unknown[]): unknown => Reflect.apply(fs[name], fs, [onDisk(path), ...rest]),
  ]);
  beforeEach(() => {
    root = fs.realpathSync(fs.mkdtempSync(join(os.tmpdir(), 'gate-test-')));
    for (const name of Object.keys(disk)) Reflect.deleteProperty(disk, name);
    Object.assign(disk, Object.fromEntries(confined), {
      readSync: fs.readSync,
      closeSync: fs.closeSync,
      readlinkSync: (path: string) => fromDisk(fs.readlinkSync(onDisk(path))),
      realpathSync: { native: (path: string) => fromDisk(fs.realpathSync.native(onDisk(path))) },
    });
    jest.spyOn(os, 'tmpdir').mockReturnValue('/current-temp');
  });
  afterEach(() => {
    jest.restoreAllMocks();
    Object.assign(disk, real);
    fs.rmSync(root, { recursive: true });
    root = '';
  });
}

/** A name that ends in `/` is a folder. */
export function make(entries: Record<string, string | { link: string }>): void {
  for (const [path, content] of Object.entries(entries)) {
    fs.mkdirSync(onDisk(path.endsWith('/') ? path : dirname(path)), { recursive: true });
    if (typeof content === 'object')
      fs.symlinkSync(content.link.startsWith('/') ? onDisk(content.link) : content.link, onDisk(path));
    else if (!path.endsWith('/')) fs.writeFileSync(onDisk(path), content);
  }
}

export const birthOf = (path: string) => fs.lstatSync(onDisk(path)).birthtimeMs;

/** By default nothing is declared, and every file is older than the run. */
export const policyWith = (parts: Partial<Policy> = {}): Policy => ({
  hosts: [],
  paths: [],
  commands: [],
  folders: [],
  servers: [],
  since: Number.MAX_SAFE_INTEGER,
  temp: '/temp',
  ...parts,
});
