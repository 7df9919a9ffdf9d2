import { audit, IMPORTS, SHOP } from '../audit/support';
import { Project } from '../support/project';

// The second scenario waits for the first to be shown, so the line can only have come while Jest was running.
const FILES = {
  'shop.js': SHOP,
  'terminal.js': `
    const { stderr } = process;
    const write = stderr.write.bind(stderr);
    stderr.isTTY = true;
    stderr.write = (text, ...rest) => {
      if (/1 (scenario )?done/.test(text)) require('node:fs').writeFileSync('shown', '');
      return write(text, ...rest);
    };`,
  'a.test.js': `${IMPORTS}
    const spec = { agent: returning, expect: { changes: returned } };
    shop('first', spec);
    shop('second', { ...spec, timeoutMs: 20000 }, async ({ signal }) => {
      while (process.env.NODE_OPTIONS && !signal.aborted && !require('node:fs').existsSync('shown'))
        await new Promise((resolve) => setTimeout(resolve, 20));
    });`,
};
const IN_TERMINAL = { NODE_OPTIONS: '--require ./terminal.js' };
const ARGS = ['--preset', 'agent-scenarios'];

test('in a terminal, a scenario is shown as it ends', async () => {
  const { code, output } = await new Project(FILES).jest(ARGS, IN_TERMINAL);
  expect(output).toContain('[1 done] pass  ✓  first');
  expect(code).toBe(0);
});

test('an audit counts its scenarios in a terminal, and neither command does in a log', async () => {
  const project = new Project(FILES);
  expect((await project.jest(ARGS)).output).not.toContain('done');
  expect((await audit(project, ARGS)).output).not.toContain('done');
  const { code, output, stdout } = await audit(project, ARGS, IN_TERMINAL);
  expect(output).toContain('Planning: 1 done');
  expect(stdout).not.toContain('Planning');
  expect(code).toBe(0);
});
