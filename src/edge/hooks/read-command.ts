// Which programs a command starts, and which of them can be watched.
import { basename, delimiter, isAbsolute, resolve } from 'node:path';
import { disk } from '../../util/disk';
import type { Variables } from '../child/link';
import { realPath, statsOf } from '../paths';
import type { CommandEffect, Policy } from '../../core/world/effect';

export interface Start {
  file: string;
  args: string[];
  cwd: string;
  env: Variables;
}

export interface Command {
  /** What must be declared. */
  unwatched: CommandEffect[];
  /** The name of a program that is sure to start, and so must say that it is watched. */
  expected?: string;
}

const SHELL = /^(sh|bash|dash|zsh)$/;
const NODE = /^(node|nodejs)$/;
const PYTHON = /^(python|pypy)[\d.]*$/;
/** With these Python loads no `sitecustomize` of ours, and with `--run` Node hands straight over to a shell. */
const UNWATCHABLE = { python: /^-[bBdiOPqRsuvx]*[IES]/, node: /^--run(=|$)/ };
/** The flags whose value may be the next argument. Node has dozens and keeps adding more, so any of its flags may be one. */
const TAKES_VALUE = { python: /^-[XW]$/, node: /^--?(?!no-)\w[^=]*$/ };
/** These print, and end before any code is loaded. */
const ONLY_PRINTS = /^(-[vVh]|-VV|--version|--help)$/;

// A script is followed only if it is plain commands: no redirect to a file, no substitution, and no change to how children load.
const WORD = String.raw`(?:[^\s'"\\$\x60;&|<>(){}#]|\\.|'[^']*'|"(?:[^"\\$\x60]|\\.)*")+`;
const SHELL_TOKEN = new RegExp(
  String.raw`[ \t]*(?:(&&|\|\|?|;|\n)|\d?>(?:&\d| *\/dev\/null)(?![^\s;&|])|(?<!\S)#.*|(${WORD}))`,
  'gy',
);
/** The shell does these itself, and they change nothing. */
const BUILT_IN = /^(echo|true|false|pwd|test|\[|:|exit|type|command -[vV])(\s|$)/;
const OWN_DOING =
  'A shell is followed only through plain commands, with no redirect to a file, variable or substitution.';
const ASSIGNMENT = /^(?!(NODE_OPTIONS|PYTHON(PATH|HOME)|PATH|AGENT_SCENARIOS_\w+)=)\w+=/;

const nameOf = (file: string) => basename(file).replace(/\.exe$/i, '');

export function readCommand(start: Start, policy: Policy | undefined): Command {
  const script = SHELL.test(nameOf(start.file)) && start.args[0] === '-c' ? (start.args[1] ?? '') : undefined;
  const parts = script === undefined ? undefined : commandsIn(start);
  if (script !== undefined && !parts) return { unwatched: [effectOf(start, OWN_DOING)] };
  const commands = (parts ?? [start]).map(readProgram);
  const shell = parts ? [nameOf(start.file), start.file] : [];
  const unwatched = commands
    .flatMap((each) => each.unwatched)
    .map((each) => ({ ...each, names: [...each.names, ...shell] }));
  // A later command runs only if the first has ended in some way. One that is declared may run unwatched.
  const isSureToStart = !BUILT_IN.test(script?.trim() ?? '') && statsOf(parts?.[0]?.cwd ?? start.cwd);
  const { expected } = (isSureToStart && commands[0]) || {};
  return { unwatched, ...(expected !== undefined && !policy?.commands.includes(expected) && { expected }) };
}

export function effectOf({ file, args, cwd }: Omit<Start, 'env'>, obstacle?: string): CommandEffect {
  const paths = args.map((arg) => arg.replace(/^--?[\w-]+=/, '')).filter((arg) => isAbsolute(arg));
  return {
    kind: 'command',
    action: 'start',
    names: [nameOf(file), file],
    places: args.some((arg) => arg.includes('://')) ? [] : [cwd, ...paths],
    obstacle,
  };
}

/** `undefined` if the shell does anything by itself. */
function commandsIn({ args: [, script = ''], cwd: first, env }: Start): Start[] | undefined {
  const tokens = [...script.trim().matchAll(SHELL_TOKEN)];
  if (tokens.reduce((length, [token]) => length + token.length, 0) < script.trim().length) return undefined;
  const lines: string[][] = [[]];
  for (const [, separator, word] of tokens) {
    const line = lines.at(-1) ?? [];
    if (separator) lines.push([]);
    else if (word !== undefined && (line.length > 0 || !ASSIGNMENT.test(word))) line.push(unquoted(word));
  }
  let cwd = first;
  const starts = lines.flatMap(([file, ...args]) => {
    // Only the shell knows where `cd`, `cd -` and `cd ~` lead, so the root, which is in no store, stands for that.
    if (file === 'cd') cwd = resolve(cwd, /^[^-~]/.test(args[0] ?? '') ? args.join(' ') : '/');
    return file === undefined || file === 'cd' || (!/\s/.test(file) && BUILT_IN.test(`${file} ${args[0]}`))
      ? []
      : { file, args, cwd, env };
  });
  return starts.every(({ file }) => !file.includes('=')) ? starts : undefined;
}

const unquoted = (word: string) =>
  word.replace(
    /\\(.)|'([^']*)'|"((?:[^"\\]|\\.)*)"/g,
    (_, char?: string, single?: string, double?: string) =>
      char ?? single ?? double?.replace(/\\([$`"\\])/g, '$1') ?? '',
  );

function readProgram(start: Start): Command {
  const [name, path] = [nameOf(start.file), find(start)];
  const isInterpreter = NODE.test(name) || PYTHON.test(name) || path === process.execPath;
  // A script's first line names its interpreter, as for npx and uvicorn.
  const [interpreter = '', ...args] = isInterpreter ? [name, ...start.args] : interpreterOf(path);
  const kind = PYTHON.test(interpreter) ? 'python' : isInterpreter || NODE.test(interpreter) ? 'node' : undefined;
  if (!kind) return { unwatched: [{ ...effectOf(start), path }] };
  const end = args.findIndex(
    (arg, at) =>
      (kind === 'python' && /^-[cm]$/.test(arg)) ||
      !(arg.startsWith('-') || TAKES_VALUE[kind].test(args[at - 1] ?? '')),
  );
  const flag = args.slice(0, end === -1 ? undefined : end).find((arg) => UNWATCHABLE[kind].test(arg));
  if (flag) return { unwatched: [effectOf(start, `With ${flag}, it cannot be watched.`)] };
  // This very program loads the hooks before any code, so if it says nothing it was stopped or given a wrong flag.
  const isInDoubt =
    path !== undefined &&
    realPath(path) !== realPath(process.execPath) &&
    !(isInterpreter && args.length === 1 && ONLY_PRINTS.test(args[0] ?? ''));
  return { unwatched: [], ...(isInDoubt && { expected: name }) };
}

function find({ file, cwd, env }: Start): string | undefined {
  const folders = basename(file) === file ? (env.PATH ?? env.Path ?? '/usr/bin:/bin').split(delimiter) : [''];
  const isFile = (path: string) => {
    try {
      return disk.statSync(path).isFile();
    } catch {
      return false;
    }
  };
  return folders.flatMap((folder) => [file, `${file}.exe`].map((name) => resolve(cwd, folder, name))).find(isFile);
}

function interpreterOf(path: string | undefined): string[] {
  const start = Buffer.alloc(256);
  try {
    const descriptor = disk.openSync(path ?? '', 'r');
    disk.readSync(descriptor, start);
    disk.closeSync(descriptor);
  } catch {
    return [];
  }
  const [, program = '', args = ''] = /^#! *(?:\S*\/env +(?:-S +)?)?(\S+)(.*)/.exec(start.toString()) ?? [];
  return [nameOf(program), ...args.split(' ').filter(Boolean)];
}
