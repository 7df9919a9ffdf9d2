import { readdirSync, readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { orElse } from '../util/or-else';

const NOT_THE_APP = /^(\..*|node_modules|venv|site-packages|dist|build|docs?|examples?|(__)?tests?(__)?|fixtures)$/;

/** The files of the app in `root`, as paths from there. The nearest come first. What cannot be read counts as not found. */
export function appFiles(root: string) {
  const paths: string[] = [];
  const folders = ['.'];
  // The limit keeps a folder of data from holding init up.
  for (const folder of folders) {
    for (const entry of paths.length < 20_000
      ? orElse(() => readdirSync(join(root, folder), { withFileTypes: true }), [])
      : []) {
      if (!entry.isDirectory()) paths.push(posix.join(folder, entry.name));
      else if (!NOT_THE_APP.test(entry.name)) folders.push(posix.join(folder, entry.name));
    }
  }
  return {
    root,
    find: (pattern: RegExp) => paths.filter((path) => pattern.test(path)),
    read: (path: string) =>
      orElse(() => new TextDecoder().decode(readFileSync(join(root, path))), '').replace(/\r\n?/g, '\n'),
  };
}

export type AppFiles = ReturnType<typeof appFiles>;

/** A string literal of JavaScript. */
export const literal = (text: string) => (/^[^'\\\n\r]*$/.test(text) ? `'${text}'` : JSON.stringify(text));
