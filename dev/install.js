// Installs what only the tests need, unless that has been done, and links it into the repository's node_modules.
// As devDependencies of the package itself, npm would fetch and compile all of it for anyone who installs a git URL.
const { execSync } = require('node:child_process');
const { createHash } = require('node:crypto');
const fs = require('node:fs');
const { dirname, join } = require('node:path');
const { devDependencies } = require('./package.json');

const MODULES = join(__dirname, 'node_modules');
const STAMP = join(MODULES, '.installed');

const lockfile = fs.readFileSync(join(__dirname, 'package-lock.json'));
// The SQLite driver is built for one version of Node.
const stamp = `${createHash('sha1').update(lockfile).digest('hex')} ${process.versions.modules}`;

if (!fs.existsSync(STAMP) || fs.readFileSync(STAMP, 'utf8') !== stamp) {
  console.error('Installing the packages in dev/package.json, once. It can take a few minutes.');
  execSync('npm ci --prefix . --include=dev --loglevel=error', {
    cwd: __dirname,
    // To stderr, since a script's stdout may be its result.
    stdio: ['ignore', 2, 2],
    env: { JOBS: 'max', ...process.env },
  });
  fs.writeFileSync(STAMP, stamp);
}

const commands = fs.readdirSync(join(MODULES, '.bin')).map((name) => join('.bin', name));
for (const name of [...Object.keys(devDependencies), ...commands]) {
  const link = join(__dirname, '../node_modules', name);
  if (fs.existsSync(link)) continue;
  fs.mkdirSync(dirname(link), { recursive: true });
  fs.rmSync(link, { force: true });
  fs.symlinkSync(join(MODULES, name), link, name in devDependencies ? 'junction' : 'file');
}
