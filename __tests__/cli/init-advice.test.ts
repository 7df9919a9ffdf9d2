import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { settingsAdvice } from '../../src/cli/init-advice';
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
