// A watched child and its run share a folder. The run writes its policy there, and the child appends its reports.
// Files need no turn of the event loop, so this works while the run waits in `execSync`.
import { randomUUID } from 'node:crypto';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { disk } from '../../util/disk';
import { PACKAGE_ROOT } from '../../util/text/package-root';
import { isRunning } from '../../util/text/processes';
import type { Policy, Refusal } from '../../core/world/effect';

/** The variable that holds a child's link. python/sitecustomize.py reads it too. */
export const LINK_VARIABLE = 'AGENT_SCENARIOS_LINK';
export const PRELOAD = join(PACKAGE_ROOT, 'dist', 'edge', 'preload.js');
export const PYTHON_FOLDER = join(PACKAGE_ROOT, 'dist', 'edge', 'python');

export interface Link {
  folder: string;
  /** Tells this start of a program from all others. */
  id: string;
  /** The program that decides for Python. */
  node: string;
  /** The child's connections go to the relay, so it is to use no proxy. */
  isRelayed: boolean;
  clockShiftMs?: number;
  /** The child is a part of a world's `server`, and connects to the socket `control` in the folder. */
  isApp: boolean;
}

export type Report =
  | { kind: 'started'; id: string; program: string }
  | { kind: 'watched'; id: string; pid: number }
  /** A process of an app is ending with an error. */
  | { kind: 'failed'; pid: number }
  | { kind: 'refused'; refusal: Refusal }
  | { kind: 'server'; address: string; pid: number; isUp: boolean };

export type Variables = Record<string, string | undefined>;

export function newLink(folder: string, { relay, clockShiftMs, app }: Partial<Policy> = {}): Link {
  return { folder, id: randomUUID(), node: process.execPath, isRelayed: !!relay, clockShiftMs, isApp: !!app };
}

export function makeLinkFolder(): string {
  const folder = disk.mkdtempSync(join(tmpdir(), 'agent-scenarios-child-'));
  disk.writeFileSync(reportsFile(folder), '');
  return folder;
}

export const controlSocket = (folder: string) => join(folder, 'control');
export const policyFile = (folder: string) => join(folder, 'policy.json');
export const reportsFile = (folder: string) => join(folder, 'reports.jsonl');

export function report(folder: string, entry: Report): void {
  try {
    disk.appendFileSync(reportsFile(folder), `${JSON.stringify(entry)}\n`);
  } catch (error) {
    // The test file has ended, and has taken the folder with it. Or a program in `allowCommands` has put this child in a sandbox.
    if (!['ENOENT', 'EROFS', 'EACCES', 'EPERM'].includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
  }
}

export function readReports(folder: string): Report[] {
  // The last line is empty, or is still being written.
  const lines = disk.readFileSync(reportsFile(folder), 'utf8').split('\n').slice(0, -1);
  return lines.map((line) => JSON.parse(line) as Report);
}

export const watchedIn = (reports: readonly Report[]) =>
  reports.flatMap((each) => (each.kind === 'watched' ? each.pid : []));

export function serversIn(reports: readonly Report[]): string[] {
  const latest = new Map(reports.flatMap((each) => (each.kind === 'server' ? [[each.address, each] as const] : [])));
  return [...latest.values()].filter(({ isUp, pid }) => isUp && isRunning(pid)).map(({ address }) => address);
}

const leading = (first: string, separator: string, rest = '') =>
  rest.startsWith(first) ? rest : [first, rest].filter(Boolean).join(separator);

/** Next writes the options anew, with "=", and joins the files of two `--require` as if they were one path. */
export function withPreload(options = ''): string {
  const quoted = JSON.stringify(PRELOAD);
  const others = [`--require=${quoted}`, `--require=${PRELOAD}`]
    .reduce((text, ours) => text.replace(ours, ''), options)
    .replace(`--require=${quoted.slice(0, -1)} `, '--require="');
  return leading(`--require ${quoted}`, ' ', others.replaceAll(`--require ${quoted}`, '').trim());
}

/** The variables to set, so that any Node or Python below a child with these is watched. */
export const linkVariables = (link: Link, env: Variables) => ({
  [LINK_VARIABLE]: JSON.stringify(link),
  NODE_OPTIONS: withPreload(env.NODE_OPTIONS),
  PYTHONPATH: leading(PYTHON_FOLDER, delimiter, env.PYTHONPATH),
  // npm and npx would ask the registry for their newest version.
  npm_config_update_notifier: 'false',
});
