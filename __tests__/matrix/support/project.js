const { spawn } = require('node:child_process');
const { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, writeFileSync } = require('node:fs');
const { basename, dirname, join } = require('node:path');
const { stripVTControlCharacters } = require('node:util');

const ESM_MODE = { NODE_OPTIONS: '--experimental-vm-modules' };

const made = [];
afterAll(() => process.env.MATRIX_KEEP || made.forEach((folder) => rmSync(folder, { recursive: true, force: true })));

/** A user's project, in a new folder below one of the installs. A file that is not a string is written as JSON. */
class Project {
  constructor(install, files) {
    this.modules = join(process.env.MATRIX_FOLDER, install, 'node_modules');
    this.folder = mkdtempSync(join(dirname(this.modules), 'project-'));
    made.push(this.folder);
    this.write({ 'package.json': {}, ...files });
  }

  path(name) {
    return join(this.folder, name);
  }

  write(files) {
    for (const [name, content] of Object.entries(files)) {
      mkdirSync(dirname(this.path(name)), { recursive: true });
      writeFileSync(this.path(name), typeof content === 'string' ? content : JSON.stringify(content));
    }
  }

  /** In one step. A watcher may see a plain write twice: as it empties the file, and as it fills it. */
  replace(name, content) {
    const beside = `${this.folder}.replacement`;
    writeFileSync(beside, typeof content === 'string' ? content : JSON.stringify(content));
    renameSync(beside, this.path(name));
  }

  read(name) {
    return readFileSync(this.path(name), 'utf8');
  }

  /** With a clean environment, since Jest picks its reporter by variables. */
  start(command, args, env = {}) {
    const { PATH, HOME } = process.env;
    const child = spawn(command, args, {
      cwd: this.folder,
      env: { PATH, HOME, TMPDIR: process.env.MATRIX_FOLDER, ...env },
    });
    let text = '';
    for (const stream of [child.stdout, child.stderr]) stream.setEncoding('utf8').on('data', (more) => (text += more));
    const output = () => stripVTControlCharacters(text);
    const finished = new Promise((resolve, reject) => {
      child.on('error', reject).on('close', (code) => resolve({ code, output: output() }));
    });
    return { child, output, finished };
  }

  bin(name, args, env) {
    return this.start(join(this.modules, '.bin', name), args, env).finished;
  }

  /** Not through .bin, where pnpm would widen NODE_PATH and so hide a dependency that is not declared. */
  startJest(args, env) {
    return this.start(process.execPath, [join(this.modules, 'jest/bin/jest.js'), ...args], env);
  }

  /** Also gives Jest's JSON, and the status of each test by "file: title". */
  async jest(args = [], env) {
    rmSync(this.path('outcome.json'), { force: true });
    const finished = await this.startJest(['--json', '--outputFile=outcome.json', ...args], env).finished;
    if (!existsSync(this.path('outcome.json'))) {
      throw new Error(`Jest did not finish:\n${finished.output}`);
    }
    const json = JSON.parse(this.read('outcome.json'));
    const statuses = json.testResults.flatMap(({ name, assertionResults, message }) =>
      assertionResults.length === 0
        ? [[basename(name), stripVTControlCharacters(message)]]
        : assertionResults.map(({ title, status }) => [`${basename(name)}: ${title}`, status]),
    );
    return { ...finished, json, statuses: Object.fromEntries(statuses) };
  }

  /** The status of each scenario in results.json, by name. */
  scenarios() {
    const { scenarios } = JSON.parse(this.read('agent-scenarios-report/results.json'));
    return Object.fromEntries(scenarios.map(({ name, status }) => [name, status]));
  }
}

function expectPassed({ code, output, json }, tests) {
  if (code !== 0) throw new Error(output);
  expect(json.numPassedTests).toBe(tests);
}

module.exports = { ESM_MODE, expectPassed, Project };
