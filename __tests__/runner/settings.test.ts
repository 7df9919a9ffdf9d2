import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { readSettings } from '../../src/run/settings';

const folder = mkdtempSync(join(tmpdir(), 'scenario-settings-'));
afterAll(() => rmSync(folder, { recursive: true }));
afterEach(() => jest.restoreAllMocks());

function read(manifest: string, env: Record<string, string> = {}, from = folder) {
  writeFileSync(join(folder, 'package.json'), manifest);
  jest.replaceProperty(process, 'env', env);
  return readSettings(from);
}
const manifestWith = (agentScenarios: unknown) => JSON.stringify({ agentScenarios });

test('the defaults are 3 runs, and 16 in flight', () => {
  expect(read('{}')).toMatchObject({ runs: 3, concurrency: 16 });
});

test('the nearest package.json with settings counts, and output is relative to it', () => {
  const inner = join(folder, 'inner');
  mkdirSync(inner);
  writeFileSync(join(inner, 'package.json'), '{ "type": "module" }');
  expect(read(manifestWith({ runs: 5, output: 'out' }), {}, inner)).toMatchObject({
    runs: 5,
    output: join(folder, 'out'),
  });
});

test('a byte order mark and Windows line ends are read', () => {
  expect(read('\uFEFF{\r\n"agentScenarios": { "runs": 5 }\r\n}').runs).toBe(5);
});

test('the environment overrides, unless a variable is blank', () => {
  const env = { AGENT_SCENARIOS_RUNS: ' 7 ', AGENT_SCENARIOS_CONCURRENCY: '', AGENT_SCENARIOS_OUTPUT: '2024' };
  expect(read(manifestWith({ runs: 5, concurrency: 2 }), env)).toMatchObject({
    runs: 7,
    concurrency: 2,
    output: resolve('2024'),
  });
});

test.each([
  [manifestWith({ run: 5 }), /package\.json.*unknown option.*runs/],
  [manifestWith({ runs: '5' }), /package\.json.*"runs" must be/],
  [manifestWith({ runs: 1001 }), /1 to 1,000/],
  [manifestWith({ concurrency: 0 }), /"concurrency" must be/],
  [manifestWith({ output: ' ' }), /"output" must be/],
  [manifestWith(null), /expected an object/],
  ['{ "agentScenarios": ', /package\.json cannot be read/],
])('%s is refused', (manifest, message) => {
  expect(() => read(manifest)).toThrow(message);
});

test.each(['0', '1001', '2.5', '-1', '3 runs'])('AGENT_SCENARIOS_RUNS=%s is refused', (value) => {
  expect(() => read('{}', { AGENT_SCENARIOS_RUNS: value })).toThrow('AGENT_SCENARIOS_RUNS must be');
});
