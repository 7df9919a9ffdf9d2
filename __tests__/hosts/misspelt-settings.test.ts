import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readSettings } from '../../src/run/settings';

const folder = mkdtempSync(join(tmpdir(), 'scenario-settings-'));
afterAll(() => rmSync(folder, { recursive: true }));
afterEach(() => jest.restoreAllMocks());

function read(env: Record<string, string>, manifest = {}) {
  writeFileSync(join(folder, 'package.json'), JSON.stringify(manifest));
  jest.replaceProperty(process, 'env', env);
  return readSettings(folder);
}

test.each([
  'AGENT_SCENARIOS_MOD',
  'AGENT_SCENARIO_MODE',
  'AGENT_SENARIOS_MODE',
  'AGENTSCENARIOS_MODE',
  'AGENT-SCENARIOS-MODE',
  'AGENT_SCENARIOS__MODE',
  'agent_scenarios_mode',
])('%s is refused, with the right name', (name) => {
  expect(() => read({ [name]: 'replay' })).toThrow(
    `"${name}" is not a setting of agent-scenarios. Did you mean "AGENT_SCENARIOS_MODE"?`,
  );
});

test("other programs' variables, blank ones and the package's own are not", () => {
  const others = { AGENT_MODE: 'a', SCENARIOS_MODE: 'a', npm_package_agentScenarios_mode: 'a', AGENT_SCENARIOS: 'a' };
  const own = { AGENT_SCENARIOS_ESM: '1', AGENT_SCENARIOS_LINK: '{}', AGENT_SCENARIOS_INVOCATION: '{}' };
  expect(read({ ...others, ...own, AGENT_SCENARIOS_MOD: ' ' }).mode).toBe('live');
});

test.each(['agent-scenarios', 'agentScenario', 'agentscenarios'])('the key %s in package.json is refused', (key) => {
  expect(() => read({}, { [key]: { mode: 'replay' } })).toThrow('Did you mean "agentScenarios"?');
});
