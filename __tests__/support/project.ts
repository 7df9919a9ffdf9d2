import { spawn, type ChildProcess } from 'node:child_process';
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import type { Results } from '../../src';

export const REPOSITORY = join(__dirname, '../..');

export interface Finished {
  code: number | null;
  stdout: string;
  /** Both streams, without colours. */
  output: string;
}

// One that outlasts its test's time limit would keep this Jest from ending.
const children: ChildProcess[] = [];
afterAll(() => children.splice(0).forEach((child) => child.kill('SIGKILL')));

/** Runs a program with a clean environment: Jest picks its reporter by variables, and no real key may be used. */
export function run(command: string, args: string[], cwd: string, env: Record<string, string> = {}): Promise<Finished> {
  const { PATH, HOME, TMPDIR } = process.env;
  const child = spawn(command, args, { cwd, env: { PATH, HOME, TMPDIR, ...env }, stdio: ['ignore', 'pipe', 'pipe'] });
  children.push(child);
  let stdout = '';
  let output = '';
  child.stdout.setEncoding('utf8').on('data', (text) => ((stdout += text), (output += text)));
  child.stderr.setEncoding('utf8').on('data', (text) => (output += text));
  return new Promise((resolve, reject) => {
    child
      .on('error', reject)
      .on('close', (code) => resolve({ code, stdout, output: stripVTControlCharacters(output) }));
  });
}

const made: string[] = [];
afterAll(() => made.splice(0).forEach((folder) => rmSync(folder, { recursive: true, force: true })));

/** A user's project in a temporary folder, with a copy of the built package and this repository's other packages. */
export class Project {
  readonly folder: string;

  constructor(files: Record<string, string | Buffer>) {
    const base = realpathSync(mkdtempSync(join(tmpdir(), 'scenario-project-')));
    made.push(base);
    symlinkSync(join(REPOSITORY, 'node_modules'), join(base, 'node_modules'));
    this.folder = join(base, 'project');
    for (const part of ['package.json', 'dist', 'preset']) {
      cpSync(join(REPOSITORY, part), this.path('node_modules/agent-scenarios', part), { recursive: true });
    }
    this.write({ 'package.json': '{}', ...files });
  }

  path(...parts: string[]): string {
    return join(this.folder, ...parts);
  }

  write(files: Record<string, string | Buffer>): void {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(this.path(name)), { recursive: true });
      writeFileSync(this.path(name), content);
    }
  }

  /** In one step. A watcher may see a plain write twice: as it empties the file, and as it fills it. */
  replace(name: string, content: string): void {
    writeFileSync(this.path('../replacement'), content);
    renameSync(this.path('../replacement'), this.path(name));
  }

  read(name: string): string {
    return readFileSync(this.path(name), 'utf8');
  }

  results(folder = 'agent-scenarios-report'): Results {
    return JSON.parse(this.read(`${folder}/results.json`));
  }

  vitest(args: string[] = [], env: Record<string, string> = {}): Promise<Finished> {
    return run(
      process.execPath,
      [join(REPOSITORY, 'node_modules/vitest/vitest.mjs'), 'run', ...args],
      this.folder,
      env,
    );
  }

  jest(args = ['--preset', 'agent-scenarios'], env: Record<string, string> = {}): Promise<Finished> {
    const cache = `--cacheDirectory=${join(dirname(this.folder), 'cache')}`;
    return run(process.execPath, [join(REPOSITORY, 'node_modules/jest/bin/jest.js'), cache, ...args], this.folder, env);
  }
}
