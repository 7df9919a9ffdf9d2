import { dirname, join, resolve } from 'node:path';
import { checkOptions, wholeNumber, type OptionKind } from '../json/check-options';
import { isRecord } from '../json/json';
import { readJsonFile, files } from '../json/json-file';
import { print } from '../json/print';
import { UsageError } from '../text/usage-error';

export interface Settings {
  runs: number;
  /** Runs in flight in one test file. */
  concurrency: number;
  /** An absolute path, if one was set. */
  output?: string;
}

export const RUNS = wholeNumber(1, 1000);
export const DEFAULT_OUTPUT = 'agent-scenarios-report';

const KINDS: Record<keyof Settings, OptionKind> = {
  runs: RUNS,
  concurrency: wholeNumber(1),
  output: ['the path of a folder', (value) => typeof value === 'string' && value.trim() !== ''],
};

/** The settings of the nearest package.json that has any, at or above `folder`, overridden by the environment. */
export function readSettings(folder: string): Settings {
  return { runs: 3, concurrency: 16, ...fromPackage(folder), ...fromEnvironment() };
}

function fromPackage(folder: string): Partial<Settings> {
  const file = join(folder, 'package.json');
  const manifest = files.existsSync(file) ? readJsonFile(file) : undefined;
  if (!isRecord(manifest) || manifest.agentScenarios === undefined) {
    return dirname(folder) === folder ? {} : fromPackage(dirname(folder));
  }
  checkOptions(`${file}, "agentScenarios"`, manifest.agentScenarios, KINDS);
  return withOutputFrom(folder, manifest.agentScenarios as Partial<Settings>);
}

function fromEnvironment(): Partial<Settings> {
  const settings: Record<string, unknown> = {};
  for (const [name, [description, accepts]] of Object.entries(KINDS)) {
    const variable = `AGENT_SCENARIOS_${name.toUpperCase()}`;
    const text = process.env[variable]?.trim();
    if (!text) continue;
    settings[name] = [text, /^\d+$/.test(text) ? Number(text) : text].find(accepts);
    if (settings[name] === undefined)
      throw new UsageError(`${variable} must be ${description}, but it is ${print(text)}.`);
  }
  return withOutputFrom(process.cwd(), settings);
}

function withOutputFrom(folder: string, settings: Partial<Settings>): Partial<Settings> {
  return settings.output === undefined ? settings : { ...settings, output: resolve(folder, settings.output) };
}
