const { copyFileSync, rmSync } = require('node:fs');
const { join } = require('node:path');
const { followTutorial, SET_UP } = require('../support/tutorial');
const { version } = require('../../package.json');
const { run } = require('./support/install');
const { Project } = require('./support/project');

test("the tutorial passes word for word, from an empty folder with today's versions", async () => {
  const project = new Project('.', {});
  rmSync(project.path('package.json'));
  copyFileSync(join(process.env.MATRIX_FOLDER, 'package.tgz'), project.path(`agent-scenarios-${version}.tgz`));
  for (const command of SET_UP.commands) await run(project.folder, 'sh', '-c', command);
  project.write({ 'package.json': { ...JSON.parse(project.read('package.json')), ...SET_UP.manifest } });
  await followTutorial(project, (command, variables) => project.start('sh', ['-c', command], variables).finished);
});
