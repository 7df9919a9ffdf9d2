const { mkdirSync, mkdtempSync, realpathSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const { install, run } = require('./install');
const { INSTALLS, VITEST_INSTALLS } = require('./installs');
const { gitUrl, pack } = require('./repository');

/** With MATRIX_KEEP=folder, installs stay there for later runs. */
module.exports = async () => {
  const chosen = process.env.MATRIX_KEEP ?? mkdtempSync(join(tmpdir(), 'scenario-matrix-'));
  mkdirSync(chosen, { recursive: true });
  const folder = (process.env.MATRIX_FOLDER = realpathSync(chosen));
  await pack(folder);
  await run(folder, 'npm', 'install', '--no-audit', '--prefix', 'tools', 'pnpm@10');
  await Promise.all(
    Object.entries({ ...INSTALLS, ...VITEST_INSTALLS }).map(([name, { fromGit, ...options }]) =>
      install(name, { ...options, source: fromGit && (() => gitUrl(folder)) }),
    ),
  );
};
