const { cpSync, existsSync, renameSync } = require('node:fs');
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { run } = require('./install');

const REPOSITORY = join(__dirname, '../../..');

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

module.exports = { gitUrl, pack };
