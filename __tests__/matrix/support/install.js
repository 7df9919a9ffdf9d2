const { execFile } = require('node:child_process');
const { chmodSync, existsSync, mkdirSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { promisify } = require('node:util');

// `npm run` names this repository as the place to install to.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => name !== 'npm_config_local_prefix'));
const run = async (cwd, command, ...args) =>
  (await promisify(execFile)(command, args, { cwd, env, maxBuffer: Infinity })).stdout;

const pnpm = (cwd, ...args) =>
  run(cwd, process.execPath, join(process.env.MATRIX_FOLDER, 'tools/node_modules/pnpm/bin/pnpm.cjs'), ...args);

/** A user's node_modules. In one that has been kept, only this package's own files are renewed. */
async function install(name, { manager = 'npm', packages, flags = [], source }) {
  const cwd = join(process.env.MATRIX_FOLDER, name);
  const tarball = join(process.env.MATRIX_FOLDER, 'package.tgz');
  const installed = join(cwd, 'node_modules/agent-scenarios');
  if (existsSync(installed)) {
    await run(installed, 'tar', '-xzf', tarball, '--strip-components=1');
    return chmodSync(join(installed, 'dist/cli/main.js'), 0o755);
  }
  mkdirSync(cwd, { recursive: true });
  writeFileSync(join(cwd, 'package.json'), '{ "private": true }');
  const wanted = ['--save-dev', ...flags, ...packages, (await source?.()) ?? tarball];
  // With --prefer-offline, npm may read a tag from a fresh list and miss that version in a cached one.
  return manager === 'npm'
    ? run(cwd, 'npm', 'install', '--no-audit', '--no-fund', ...wanted)
    : pnpm(cwd, 'add', ...wanted);
}

module.exports = { install, pnpm, run };
