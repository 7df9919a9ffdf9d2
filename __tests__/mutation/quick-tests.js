// A suite has many test files as one, since Jest takes longer to set a file up than these take to run.
const { readdirSync } = require('node:fs');
const { join } = require('node:path');

const TESTS = join(__dirname, '..');

// Tests with a second dot in their names, such as diff-values.random.test.ts, take seconds and are left out.
exports.inFolder = (folder) =>
  readdirSync(join(TESTS, folder))
    .filter((name) => /^[\w-]+\.test\.ts$/.test(name))
    .map((name) => `${folder}/${name}`);

// Stryker names the tests that reach a mutant in an escaped pattern. A file with none of them is not loaded.
exports.declare = (files) => {
  const wanted = globalThis.testNamePattern?.replaceAll('\\', '');
  for (const file of files) {
    if (!wanted || wanted.includes(file)) describe(file, () => void require(join(TESTS, file)));
  }
};
