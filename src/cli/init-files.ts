import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { listFiles } from '../util/list-files';
import { orElse } from '../util/or-else';

const NOT_THE_APP = /^(\..*|node_modules|venv|site-packages|dist|build|docs?|examples?|(__)?tests?(__)?|fixtures)$/;

/** The files of the app in `root`, as paths from there. The nearest come first. What cannot be read counts as not found. */
export function appFiles(root: string) {
  const paths = listFiles(root, NOT_THE_APP);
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
