import { formatPage } from '../../src/report/page/format-page';
import { Project } from '../support/project';

test('a run of the suite writes the page of its results, and names it', async () => {
  const project = new Project({
    'greets.test.js': `
      const { defineWorld, scenario } = require('agent-scenarios');
      const world = defineWorld({ state: { notes: [] }, tools: (tool) => ({ ping: tool({ run: () => 'pong' }) }) });
      scenario('greets', { world, request: 'Hi', agent: () => 'Hello', expect: { reply: 'Hello' } });`,
  });
  const { code, output } = await project.jest();
  expect(output).toMatch(/^Report: +agent-scenarios-report.index\.html$/m);
  expect(project.read('agent-scenarios-report/index.html')).toBe(formatPage(JSON.stringify(project.results())));
  expect(code).toBe(0);
});
