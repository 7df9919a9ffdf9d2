import { spawnSync } from 'node:child_process';
import { relative } from 'node:path';
import { UsageError } from '../util/text/usage-error';
import type { Runner } from './find-runner';
import type { App, Manifest } from './init-app';
import { RunnerTask } from './runner-task';

/** What `init` knows before it asks the runner. */
export interface InitRequest {
  manifestFile: string;
  manifest: Manifest;
  app: App;
  /** The value of `--config`, and the same as arguments for the runner. */
  configFile: string | undefined;
  configArguments: string[];
}

/** The first scenario's file, the command that runs it, and whether the runner takes a file that exists for a test. */
export type Placed = { file: string; command: string; isTest: (file: string) => boolean };

export const shown = (file: string) => relative(process.cwd(), file);
export const step = (text: string, ...code: string[]) => `${text}\n\n${code.join('\n').replace(/^(?=.)/gm, '  ')}`;

export function tell(text: string): void {
  process.stdout.write(`${text}\n\n`);
}

export function tellPlace(file: string, existed: boolean): void {
  tell(
    existed ? `${shown(file)} exists, and is left as it is.` : `Wrote ${shown(file)}. It needs no model and no key.`,
  );
}

/** Starts the runner's program, and parses the JSON that it prints. */
export function askRunner(runner: Runner, args: string[]): unknown {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8', maxBuffer: Infinity });
  if (status !== 0) throw new UsageError(`${runner} cannot read this project's config:\n\n${stderr.trim()}`);
  // A config may print something of its own first.
  return JSON.parse(stdout.slice([...stdout.matchAll(/^[[{]/gm)].at(-1)?.index));
}

/** Throws unless the file loads. No test is run, since the file may be the user's own by now. */
export async function requireLoading(file: string, args: string[]): Promise<{ inEsmMode: boolean }> {
  const task = new RunnerTask('audit', ['--testNamePattern=(?!)', ...args, file]);
  const { hasFailed } = await task.run('replay', 'Loading').finally(() => task.close());
  if (!hasFailed) return task;
  throw new UsageError(
    `${shown(file)} does not load under this config, for the reason that ${task.runner} gives above.`,
  );
}
