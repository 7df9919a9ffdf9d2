import fs from 'node:fs';
import type { FileHandle } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { disk } from '../../util/disk';
import { intercept } from '../../util/intercept';
import type { FileEffect } from '../../core/world/effect';
import { absolute } from '../paths';
import { claimTempFolder } from '../temp-files';
import { check, currentGuard, refusalOf, unchecked } from './checkpoint';

type Action = FileEffect['action'] | undefined;
type Style = 'sync' | 'callback' | 'promise';

const WRITES = ['appendFile', 'writeFile', 'write', 'writev'];
const CHANGES = ['truncate', 'chmod', 'chown', 'utimes'];
const BY_DESCRIPTOR = ['ftruncate', 'fchmod', 'fchown', 'futimes'];
const OF_LINK = ['lchmod', 'lchown', 'lutimes'];

/** By function, what it does to the file that each argument names. */
const ACTIONS: Record<string, Action[]> = {
  ...Object.fromEntries([...CHANGES, ...BY_DESCRIPTOR, ...OF_LINK].map((name) => [name, ['write to']])),
  appendFile: ['append to'],
  copyFile: [undefined, 'write to'],
  cp: [undefined, 'write to'],
  symlink: [undefined, 'create'],
  // A second name for a real file would let a run change that file.
  link: ['write to', 'create'],
  rename: ['move', 'move'],
  mkdir: ['make the folder'],
  rm: ['delete'],
  rmdir: ['delete'],
  unlink: ['delete'],
};

const { constants } = fs;
const WRITING_FLAGS = constants.O_WRONLY | constants.O_RDWR | constants.O_CREAT | constants.O_TRUNC;
const isWriting = (flags: unknown) =>
  typeof flags === 'number' ? (flags & WRITING_FLAGS) !== 0 : typeof flags === 'string' && /[wa+]/.test(flags);

const { O_APPEND, O_TRUNC } = constants;
const hasFlag = (flags: unknown, letter: string, bit: number) =>
  typeof flags === 'number' ? (flags & bit) !== 0 : String(flags).includes(letter);

function actionOf(flags: unknown): Action {
  if (!isWriting(flags)) return undefined;
  return hasFlag(flags, 'a', O_APPEND) && !hasFlag(flags, 'w', O_TRUNC) ? 'append to' : 'write to';
}

const flagIn = (options: unknown) => (options as { flag?: unknown } | undefined)?.flag;

/** The files that are open for writing, by descriptor. An app may open its log as it loads, and write to it in a run. */
const opened = new Map<number, { path: string; inode: number | undefined; onlyAdds: boolean }>();

function inodeOf(descriptor: number): number | undefined {
  try {
    return disk.fstatSync(descriptor).ino;
  } catch {
    return undefined;
  }
}

/** `undefined` for the console, a pipe, and anything that Node will reject. */
export function pathOf(file: unknown): string | undefined {
  if (typeof file === 'string') return file === '' ? undefined : absolute(file);
  if (ArrayBuffer.isView(file)) return pathOf(Buffer.from(file as Uint8Array).toString());
  const { href, fd = file } = (file ?? {}) as { href?: string; fd?: number };
  if (href?.startsWith('file:')) return fileURLToPath(href);
  const known = opened.get(fd as number);
  // The number may have been closed, and given to something else.
  return known && known.inode === inodeOf(fd as number) ? known.path : undefined;
}

function checkFile(file: unknown, action: Action): void {
  const path = action && pathOf(file);
  if (action && path !== undefined) check({ kind: 'file', path, action });
}

/** A file that was emptied as it was opened, as a log may be, has nothing left to lose. */
function checkWrite(file: unknown, flag: unknown = 'w'): void {
  const { fd = file } = (file ?? {}) as { fd?: number };
  checkFile(file, opened.get(fd as number)?.onlyAdds ? 'append to' : actionOf(flag));
}

interface Hook {
  before(args: unknown[], receiver: object): void;
  /** Gives what is to hear of the function's result, if anything is. */
  after?(args: unknown[]): ((result: unknown) => void) | undefined;
}

function hook(owner: object, name: string, style: Style, { before, after }: Hook): void {
  intercept(owner, name, (call, args, receiver) => {
    const refusal = currentGuard() && refusalOf(() => before(args, receiver));
    const callback = style === 'callback' ? args.at(-1) : undefined;
    if (refusal && style === 'promise') return Promise.reject(refusal);
    if (refusal && typeof callback === 'function') return process.nextTick(callback, refusal);
    if (refusal) throw refusal;
    const hear = after?.(args);
    if (!hear) return call();
    const heard = (result: unknown) => {
      hear(result);
      return result;
    };
    if (style === 'promise') return (call() as Promise<unknown>).then(heard);
    if (typeof callback !== 'function') return heard(call());
    const relay = (error: unknown, result: unknown): unknown =>
      error ? callback(error) : callback(error, heard(result));
    return call([...args.slice(0, -1), relay]);
  });
}

function hookEachStyle(name: string, given: Hook): void {
  hook(fs, name, 'callback', given);
  hook(fs, `${name}Sync`, 'sync', given);
  hook(fs.promises, name, 'promise', given);
}

let areHandlesHooked = false;

function noteOpened(path: string, flags: unknown, result: number | FileHandle): void {
  const descriptor = typeof result === 'number' ? result : result.fd;
  opened.set(descriptor, {
    path,
    inode: inodeOf(descriptor),
    onlyAdds: hasFlag(flags, 'a', O_APPEND) || hasFlag(flags, 'w', O_TRUNC),
  });
  if (typeof result === 'number' || areHandlesHooked) return;
  areHandlesHooked = true;
  // The class is not exported.
  const prototype = Object.getPrototypeOf(result) as object;
  for (const name of WRITES) hook(prototype, name, 'promise', { before: (_, handle) => checkWrite(handle) });
  for (const name of CHANGES)
    hook(prototype, name, 'promise', { before: (_, handle) => checkFile(handle, 'write to') });
}

function claimMade(made: unknown): void {
  const path = pathOf((made as { path?: string }).path ?? made);
  if (path !== undefined) unchecked(() => claimTempFolder(path));
}

const MAKES_TEMP_FOLDER: Hook = {
  before: ([prefix]) => checkFile(`${pathOf(prefix) ?? ''}XXXXXX`, 'create'),
  after: () => (currentGuard()?.policy() ? claimMade : undefined),
};

export function hookFiles(): void {
  for (const [name, actions] of Object.entries(ACTIONS))
    hookEachStyle(name, { before: (args) => actions.forEach((action, at) => checkFile(args[at], action)) });
  hookEachStyle('writeFile', { before: ([file, , options]) => checkWrite(file, flagIn(options)) });
  for (const name of ['write', 'writev']) hookEachStyle(name, { before: ([file]) => checkWrite(file) });
  hookEachStyle('mkdtemp', MAKES_TEMP_FOLDER);
  hookEachStyle('mkdtempDisposable', MAKES_TEMP_FOLDER);
  hookEachStyle('readFile', {
    before: ([file, options]) => checkFile(file, actionOf(flagIn(options))),
  });
  hookEachStyle('open', {
    before: ([file, flags]) => checkFile(file, actionOf(flags)),
    after([file, flags]) {
      const path = isWriting(flags) ? pathOf(file) : undefined;
      return path === undefined ? undefined : (result) => noteOpened(path, flags, result as number | FileHandle);
    },
  });
}
