import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isRecord, type Json } from '../util/json/json';
import { readJsonFile } from '../util/json/json-file';
import { isOurs, type ResolvedConfig, type UserProject } from './init-jest-project';
import { shown, step } from './init-runner';

/** With any of these in a config, the preset would replace something of the project's, or be replaced by it. */
const CONFLICTS = ['preset', 'projects', 'reporters', 'testEnvironment', 'transform'];

/** No other runner takes such a file for a test. */
export const OWN_TESTS = '**/*.scenario.[jt]s';

const IMPORT = "import { withAgentScenarios } from 'agent-scenarios/config';";
const REQUIRE = "const { withAgentScenarios } = require('agent-scenarios/config');";

export const isConnected = ({ hasReporter }: UserProject, chosen: ResolvedConfig) =>
  hasReporter && chosen.setupFilesAfterEnv.some(isOurs);

/** Whether `--preset` would connect the project's config, and replace nothing of it. */
export const takesPreset = ({ jsonConfig }: UserProject) =>
  jsonConfig !== undefined && !CONFLICTS.some((option) => option in jsonConfig);

/** The one change that connects the project's config, where `chosen` is the part of it that has the new scenario. */
export function configAdvice(project: UserProject, chosen: ResolvedConfig): string {
  const { configFile, jsonConfig, configs, besideRunner } = project;
  if (besideRunner) {
    return step(
      `Scenarios run under Jest, and your other tests stay with ${besideRunner}. So that each finds only its own, add to ${shown(configFile)}:`,
      `"jest": { "preset": "agent-scenarios", "testMatch": ["${OWN_TESTS}"] }`,
    );
  }
  const change = jsonConfig ? changeJson(configFile, jsonConfig) : wrapCode(configFile);
  return configs.length > 1 || chosen.rootDir !== dirname(configFile)
    ? `${change}\n\nIf it lists projects by path, do the same in the config of the one that has scenarios.`
    : change;
}

/** There is no advice where the project has made its choice. */
export function settingsAdvice(scenarioFile: string): string[] {
  const manifests = manifestsAbove(dirname(scenarioFile));
  // Only the nearest settings are read, so new ones below them would hide them.
  const owner = manifests.find((file) => settingsIn(file) !== undefined);
  const settings = owner && settingsIn(owner);
  if (isRecord(settings) && settings.concurrent !== undefined) return [];
  const [place, code] = owner
    ? [`"agentScenarios" in ${shown(owner)}`, '"concurrent": true']
    : [shown(manifests[0] ?? 'package.json'), '"agentScenarios": { "concurrent": true }'];
  return [step(`So that a file's scenarios run side by side, add to ${place}:`, code)];
}

function manifestsAbove(folder: string): string[] {
  const file = join(folder, 'package.json');
  return [...(existsSync(file) ? [file] : []), ...(dirname(folder) === folder ? [] : manifestsAbove(dirname(folder)))];
}

function settingsIn(manifestFile: string): Json | undefined {
  const manifest = readJsonFile(manifestFile);
  return isRecord(manifest) ? manifest.agentScenarios : undefined;
}

function wrapCode(file: string): string {
  const lines = /^\s*export\s+default\b/m.test(readFileSync(file, 'utf8'))
    ? [IMPORT, '', 'export default withAgentScenarios(config);']
    : [REQUIRE, '', 'module.exports = withAgentScenarios(config);'];
  return step(`In ${shown(file)}, wrap the config that it exports:`, ...lines);
}

function changeJson(file: string, config: Record<string, unknown>): string {
  const inManifest = basename(file) === 'package.json';
  const place = inManifest ? `"jest" in ${shown(file)}` : shown(file);
  if (CONFLICTS.some((option) => option in config)) {
    return step(
      `Replace ${place} with ${shown(join(dirname(file), 'jest.config.cjs'))}:`,
      REQUIRE,
      '',
      `module.exports = withAgentScenarios(${JSON.stringify(config, null, 2)});`,
    );
  }
  return inManifest && Object.keys(config).length === 0
    ? step(`Add to ${shown(file)}:`, '"jest": { "preset": "agent-scenarios" }')
    : step(`Add to ${place}:`, '"preset": "agent-scenarios"');
}
