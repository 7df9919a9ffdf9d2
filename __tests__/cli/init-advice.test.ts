import { mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { settingsAdvice } from '../../src/cli/init-advice';
import { agentsAdvice } from '../../src/cli/init-agents';
import { writeAtomically } from '../../src/util/json/json-file';

const root = mkdtempSync(join(tmpdir(), 'init-advice-'));
afterAll(() => rmSync(root, { recursive: true }));

test.each([
  [undefined, [/app.package\.json:\n\n {2}"agentScenarios": \{ "concurrent": true \}$/]],
  [{ runs: 5 }, [/"agentScenarios" in .*init-advice-\w+.package\.json:\n\n {2}"concurrent": true$/]],
  [{ concurrent: false }, []],
])('settings are advised to suit the settings %j of a folder above', (agentScenarios, advice) => {
  writeAtomically(join(root, 'package.json'), JSON.stringify({ agentScenarios }));
  writeAtomically(join(root, 'app/package.json'), '{}');
  expect(settingsAdvice(join(root, 'app/test/first.test.js'))).toEqual(
    advice.map((text) => expect.stringMatching(text)),
  );
});

test('lines for AGENTS.md are offered until it has them, and it is not edited', () => {
  const [app, file] = [join(root, 'app'), join(root, 'AGENTS.md')];
  mkdirSync(join(root, 'node_modules/agent-scenarios'), { recursive: true });
  writeAtomically(file, 'We use agent-scenarios.');
  const [advice = ''] = agentsAdvice(app, ['--config', 'my tests.js']);
  expect(advice).toContain('Read ../node_modules/agent-scenarios/docs/writing.md');
  expect(advice).toMatch(/`npx agent-scenarios draft --write --config .my tests\.js.`[^]*audit --config/);
  expect(readFileSync(file, 'utf8')).toBe('We use agent-scenarios.');
  writeAtomically(file, advice);
  expect(agentsAdvice(app, [])).toEqual([]);
});
