import { Project, REPOSITORY, run } from './support/project';
import { followTutorial, SET_UP } from './support/tutorial';

// With this repository's packages. The matrix follows it from an empty folder.
test("the tutorial's files and commands do as it says", async () => {
  expect(SET_UP.commands.join('\n')).not.toMatch(/\w@/);
  const project = new Project({ 'package.json': JSON.stringify(SET_UP.manifest) });
  await followTutorial(project, (command: string, variables: Record<string, string>) => {
    const line = command
      .replace('npx jest', `node ${REPOSITORY}/node_modules/jest/bin/jest.js`)
      .replace('npx agent-scenarios', 'node node_modules/agent-scenarios/dist/cli/main.js');
    return run('sh', ['-c', `${line} --cacheDirectory=../cache`], project.folder, variables);
  });
}, 400_000);
