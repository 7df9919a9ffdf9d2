const { execFile } = require('node:child_process');
const {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  realpathSync,
  renameSync,
  writeFileSync,
} = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { promisify } = require('node:util');
const { INSTALLS } = require('./installs');

const REPOSITORY = join(__dirname, '../..');

// `npm run` names this repository as the place to install to.
const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => name !== 'npm_config_local_prefix'));
const run = async (cwd, command, ...args) =>
  (await promisify(execFile)(command, args, { cwd, env, maxBuffer: Infinity })).stdout;

async function pack(folder) {
  const name = (await run(REPOSITORY, 'npm', 'pack', '--pack-destination', folder)).trim().split('\n').at(-1);
  renameSync(join(folder, name), join(folder, 'package.tgz'));
  return join(folder, 'package.tgz');
}

/** A repository of the working tree, so that changes count before they are committed. */
async function gitUrl(folder) {
  const copy = join(folder, 'repository');
  const names = await run(REPOSITORY, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
  for (const name of names.split('\0')) {
    if (name && existsSync(join(REPOSITORY, name))) cpSync(join(REPOSITORY, name), join(copy, name));
  }
  await run(copy, 'git', 'init');
  await run(copy, 'git', 'add', '.');
  await run(copy, 'git', '-c', 'user.name=matrix', '-c', 'user.email=matrix@example.com', 'commit', '-m', 'Copy');
  return `git+${pathToFileURL(copy)}`;
}

async function install(folder, name, tarball) {
  const { manager, packages, fromGit } = INSTALLS[name];
  const cwd = join(folder, name);
  const installed = join(cwd, 'node_modules/agent-scenarios');
  if (existsSync(installed)) {
    await run(installed, 'tar', '-xzf', tarball, '--strip-components=1');
    return chmodSync(join(installed, 'dist/cli/main.js'), 0o755);
  }
  mkdirSync(cwd, { recursive: true });
  writeFileSync(join(cwd, 'package.json'), '{ "private": true }');
  const wanted = ['--save-dev', ...packages, fromGit ? await gitUrl(folder) : tarball];
  return manager === 'npm'
    ? run(cwd, 'npm', 'install', '--no-audit', '--no-fund', '--prefer-offline', ...wanted)
    : run(cwd, process.execPath, join(folder, 'tools/node_modules/pnpm/bin/pnpm.cjs'), 'add', ...wanted);
}

/** With MATRIX_KEEP=folder, installs stay there, and later runs renew only this package's own files. */
module.exports = async () => {
  const chosen = process.env.MATRIX_KEEP ?? mkdtempSync(join(tmpdir(), 'scenario-matrix-'));
  mkdirSync(chosen, { recursive: true });
  const folder = (process.env.MATRIX_FOLDER = realpathSync(chosen));
  const tarball = await pack(folder);
  await run(folder, 'npm', 'install', '--no-audit', '--prefer-offline', '--prefix', 'tools', 'pnpm@10');
  await Promise.all(Object.keys(INSTALLS).map((name) => install(folder, name, tarball)));
};
