// A server's start script uses more of the shell than a tool's command does.
import { delimiter } from 'node:path';
import { PRELOAD, PYTHON_FOLDER } from '../child/link';
import type { Start } from '../hooks/read-command';
import { shellWord } from '../../util/text/shell';

const HOOK_VARIABLES = /(?<=^|[\s;&|])(NODE_OPTIONS|PYTHONPATH)=/g;
const VARIABLE = /\$(?:(\w+)|\{(\w+)(?::?-([\w.:/-]*))?\})/g;
/** What may stand before a program, or in its place, and starts none. */
const NO_PROGRAM = /(?<=^|[\s;&|])(?:(?:exec|env|export) +|wait\b|set -\w+|(?:\.|source) +\S*\/activate\b)/g;

/** The same programs, in a script that `readCommand` can follow. It is only read, and never run. */
export function asPlainCommands(start: Start): Start {
  const [flag, script, ...rest] = start.args;
  if (flag !== '-c' || script === undefined) return start;
  const plain = script
    .replace(HOOK_VARIABLES, '_=')
    .replace(/\$\{?(NODE_OPTIONS|PYTHONPATH)\}?/g, '')
    .replace(VARIABLE, (whole, bare?: string, braced?: string, usual = '') => {
      const value = start.env[bare ?? braced ?? ''] || (usual as string);
      return /^[\w.:/@=+,-]*$/.test(value) ? value : whole;
    })
    .replace(/(?<![&>])&(?![&>])/g, ';')
    .replace(NO_PROGRAM, '');
  return { ...start, args: [flag, plain, ...rest] };
}

/** A script that sets these variables would otherwise take the hooks away from what it starts. */
export const keepingHooks = (script: string) =>
  script.replace(HOOK_VARIABLES, (assignment, name) => {
    const ours = name === 'NODE_OPTIONS' ? `--require ${JSON.stringify(PRELOAD)} ` : PYTHON_FOLDER + delimiter;
    return assignment + shellWord(ours);
  });
