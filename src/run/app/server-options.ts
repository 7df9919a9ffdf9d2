import { resolve } from 'node:path';
import { alsoCalled, checkOptions, kinds, wholeNumber, type OptionKind } from '../../util/json/check-options';
import { isRecord } from '../../util/json/json';
import { callSitesAbove } from '../../util/text/stack';

/**
 * A world's app, as a run or `setup` reaches it.
 *
 * @example
 * const agent = ({ request, server }: Run) => server.fetch('/api/chat', { method: 'POST', body: JSON.stringify({ request }) });
 */
export interface Server {
  /** Such as `'http://localhost:21347'`. */
  url: string;
  /** As `fetch`, for a path of the app. It keeps cookies, and adds the headers that `setup` has returned. */
  fetch(path: string, init?: RequestInit): Promise<Response>;
}

type Headers = Record<string, string> | undefined | void;

/** An app that runs in its own process. It is started once for the whole suite. */
export interface ServerOptions {
  /** A shell command, such as `'npm run dev'`. It gets `PORT`, and each store's `env`. */
  command: string;
  /** The command's folder, relative to the working directory. */
  cwd?: string;
  /** Further variables. `$PORT` in a value stands for the app's port. */
  env?: Record<string, string | undefined>;
  /** A path that answers below 500 once the app is up. By default, its port is to accept a connection. */
  ready?: string;
  /** Runs once the app is up. What it writes is the starting data. Its cookies, and the headers that it returns, go with each run's requests. */
  setup?: (server: Server) => Headers | Promise<Headers>;
  /** How many copies of the app may run at once, over all workers. Each serves one run at a time. Default 1. */
  copies?: number;
  /** For starting and for `setup`. Default 120,000. */
  startTimeoutMs?: number;
}

export interface CompiledServer extends ServerOptions {
  cwd: string;
  /** Where its world was defined, which is the same in each test file that imports that module. */
  place: string;
}

const isPort = (port: unknown) =>
  port === undefined || (/^\d+$/.test(port as string) && Number(port) > 0 && Number(port) < 65_536);

const OPTIONS: Record<keyof ServerOptions, OptionKind> = {
  command: ['a shell command, such as "npm run dev"', (value) => typeof value === 'string' && value.trim() !== ''],
  cwd: kinds.text,
  env: [
    "an object of strings, with any PORT such as '3000'",
    (env) =>
      isRecord(env) &&
      Object.values(env).every((value) => value === undefined || typeof value === 'string') &&
      isPort(env.PORT),
  ],
  ready: [
    'a path, such as "/api/health"',
    (value) => typeof value === 'string' && value.startsWith('/'),
    ['url', 'health'],
  ],
  setup: kinds.callback,
  copies: alsoCalled(wholeNumber(1, 64), 'workers', 'instances'),
  startTimeoutMs: alsoCalled(wholeNumber(1, 3_600_000), 'timeout', 'timeoutMs'),
};

const timesDefined = new Map<string, number>();

export function compileServer(options: ServerOptions, defineWorld: (...args: never[]) => unknown): CompiledServer {
  checkOptions('defineWorld, server', options, OPTIONS, ['command']);
  const lines = callSitesAbove(defineWorld, 30).map((site) => `${site.getFileName()}:${site.getLineNumber()}`);
  // What loads a module is no part of its place.
  const end = lines.findIndex((line) => /node_modules|^node:/.test(line));
  const place = lines.slice(0, end === -1 ? undefined : end).join();
  timesDefined.set(place, (timesDefined.get(place) ?? 0) + 1);
  return { ...options, cwd: resolve(options.cwd ?? '.'), place: `${place} ${timesDefined.get(place)}` };
}
