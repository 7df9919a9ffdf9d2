import { relative, sep } from 'node:path';
import { PACKAGE_ROOT } from './package-root';
import { redactMessage } from './secrets';

const LIBRARY = ['src', 'dist'].map((folder) => PACKAGE_ROOT + sep + folder + sep);

export const isOwnFile = (path: string) => LIBRARY.some((folder) => path.includes(folder));

/** The lines of a stack that are in the user's own code. */
export function userFrames(error: unknown): string[] {
  const { stack, message } = (error ?? {}) as Partial<Error>;
  if (typeof stack !== 'string') return [];
  // The message may hold a stack of its own, or text that looks like one.
  const end = typeof message === 'string' && stack.includes(message) ? stack.indexOf(message) + message.length : 0;
  return stack
    .slice(end)
    .split('\n')
    .filter(
      (line) =>
        /^\s+at .*:\d+:\d+\)?$/.test(line) && !/node_modules|\(?node:|\(eval at /.test(line) && !isOwnFile(line),
    );
}

/** The first place in the user's own code that an error passed through. */
export function userPlace(error: unknown, inFile?: string): { file: string; line: number } | undefined {
  const frame = userFrames(error).find((line) => inFile === undefined || line.includes(inFile));
  const [, file, line] = /^\s+at (?:.*? \(|async )?(?:file:\/\/)?(.*):(\d+):\d+\)?$/.exec(frame ?? '') ?? [];
  return file === undefined ? undefined : { file: relative(process.cwd(), file), line: Number(line) };
}

/** An error that points at the user's line, where `origin` was made, and nowhere else. */
export function errorAt(origin: Error, text: string): Error {
  const message = redactMessage(text);
  const error = new Error(message);
  error.stack = [`Error: ${message}`, ...userFrames(origin)].join('\n');
  return error;
}

/** Remembers the line that called `entry`. Frames of our own are left out, since showing one would load its source map. */
export function captureOrigin(entry: Callee): Error {
  const origin = new Error();
  Error.captureStackTrace(origin, entry);
  return origin;
}

type Callee = (...args: never[]) => unknown;

/** `undefined` for the engine's own functions. A bundler's development build is evaluated text, which has no file name. */
export const fileOf = (site: NodeJS.CallSite) =>
  site.getLineNumber() ? (site.getScriptNameOrSourceURL() ?? 'evaluated code') : undefined;

/** `limit` replaces `Error.stackTraceLimit`, which an app may have set to 0. */
export function callSitesAbove(callee: Callee, limit = Error.stackTraceLimit): NodeJS.CallSite[] {
  const { prepareStackTrace, stackTraceLimit } = Error;
  const holder: { stack?: NodeJS.CallSite[] } = {};
  Error.prepareStackTrace = (_, sites) => sites;
  Error.stackTraceLimit = limit;
  Error.captureStackTrace(holder, callee);
  const sites = holder.stack ?? [];
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return sites;
}
