import { dirname, join, resolve } from 'node:path';
import { distance } from 'fastest-levenshtein';
import { checkOptions, kinds, wholeNumber, type OptionKind } from '../util/json/check-options';
import { isRecord } from '../util/json/json';
import { readJsonFile, files } from '../util/json/json-file';
import { print } from '../util/json/print';
import type { Limits } from '../edge/model/limits/suite-log';
import { suggest } from '../util/text/suggest';
import { UsageError } from '../util/text/usage-error';

/** Minimums for the suite as a whole. Each is off unless it is set above 0. */
export interface Gates {
  minScenarios?: number;
  minToolCoverage?: number;
  minSuitePassRate?: number;
}

export interface Settings extends Gates, Limits {
  runs: number;
  /** Runs in flight in one test file. */
  concurrency: number;
  /** The default for each scenario's `concurrent`. */
  concurrent?: boolean;
  /** An absolute path, if one was set. */
  output?: string;
  mode: (typeof MODES)[number];
  /** A doubt fails its test. */
  strict?: boolean;
  /** One saved run to replay in place of a scenario's own. Only the environment sets this. */
  replay?: { file: string; run: number };
}

const MODES = ['live', 'record', 'replay', 'refresh'] as const;
const FLAGS = new Map(Object.entries({ true: true, 1: true, false: false, 0: false }));

export const RUNS = wholeNumber(1, 1000);
export const AMOUNT: OptionKind = ['a number, 0 or more', (value) => Number.isFinite(value) && (value as number) >= 0];
export const SHARE: OptionKind = [
  'a number from 0 to 1',
  (value) => typeof value === 'number' && value >= 0 && value <= 1,
];

export const outputOf = ({ output }: Settings, rootDir: string) => output ?? join(rootDir, 'agent-scenarios-report');

const KINDS: Record<Exclude<keyof Settings, 'replay'>, OptionKind> = {
  mode: ['live, record, replay or refresh', (value) => MODES.some((mode) => mode === value)],
  runs: RUNS,
  strict: kinds.flag,
  minScenarios: wholeNumber(0),
  minToolCoverage: SHARE,
  minSuitePassRate: SHARE,
  concurrency: wholeNumber(1),
  concurrent: kinds.flag,
  maxInFlight: wholeNumber(1),
  requestsPerMinute: ['a number above 0', (value) => Number.isFinite(value) && (value as number) > 0],
  maxSuiteTokens: wholeNumber(0),
  maxSuiteCost: AMOUNT,
  output: ['the path of a folder', (value) => typeof value === 'string' && value.trim() !== ''],
};

export const variableOf = (setting: string) => `AGENT_SCENARIOS_${setting.replace(/[A-Z]/g, '_$&').toUpperCase()}`;

const VARIABLES = [...Object.keys(KINDS), 'replay', 'esm'].map(variableOf);
/** This package sets these for its own workers and children. */
const OTHER_VARIABLES = ['invocation', 'link'].map(variableOf);

/** The settings of the nearest package.json that has any, at or above `folder`, overridden by the environment. */
export function readSettings(folder: string): Settings {
  refuseMisspeltVariables();
  return {
    runs: 3,
    concurrency: 16,
    mode: 'live',
    strict: true,
    ...fromPackage(folder),
    ...fromEnvironment(),
    ...savedRun(),
  };
}

/** Whether a name is "agentScenarios", in any case, with any separators, and with up to two typos. */
const isOurName = (name: string) => distance(name.toLowerCase().replace(/[^a-z]/g, ''), 'agentscenarios') <= 2;

/** A variable that was ignored could turn a replay into a live run, or turn a gate off. */
function refuseMisspeltVariables(): void {
  const known = [...VARIABLES, ...OTHER_VARIABLES];
  for (const name of Object.keys(process.env)) {
    const words = name.split(/[_.-]/);
    const prefixLength = [1, 2].find((length) => words.length > length && isOurName(words.slice(0, length).join()));
    if (!prefixLength || !process.env[name]?.trim()) continue;
    // Windows ignores the case of a variable's name.
    if (known.includes(name.toUpperCase()) && process.env[name.toUpperCase()] === process.env[name]) continue;
    const meant = variableOf(words.slice(prefixLength).join('_').toLowerCase());
    throw new UsageError(
      `The variable ${print(name)} is not a setting of agent-scenarios. ${suggest(meant, VARIABLES)}`,
    );
  }
}

/** For code that runs whether or not there are scenarios. The first scenario, or else the reporter, reports a bad setting. */
export function settingsIfValid(folder: string): Settings | undefined {
  try {
    return readSettings(folder);
  } catch {
    return undefined;
  }
}

function savedRun(): Partial<Settings> {
  const text = process.env.AGENT_SCENARIOS_REPLAY?.trim();
  if (!text) return {};
  const [, file, run] = /^(.+):([1-9]\d*)$/.exec(text) ?? [];
  if (file) return { mode: 'replay', replay: { file: resolve(file), run: Number(run) } };
  throw new UsageError(
    `AGENT_SCENARIOS_REPLAY must be a file and a run's number, as in "saved.json:2", but it is ${print(text)}.`,
  );
}

function fromPackage(folder: string): Partial<Settings> {
  const file = join(folder, 'package.json');
  // A damaged package.json with no settings may be no part of the project, as in a home folder. UTF-16 has NULs.
  const mayHaveSettings = files.existsSync(file) && /agent|\0/i.test(files.readFileSync(file, 'utf8'));
  const manifest = mayHaveSettings ? readJsonFile(file) : undefined;
  const misspelt = Object.keys(isRecord(manifest) ? manifest : {}).find(
    (key) => key !== 'agentScenarios' && isOurName(key),
  );
  if (misspelt) throw new UsageError(`${file} has the key ${print(misspelt)}. Did you mean "agentScenarios"?`);
  if (!isRecord(manifest) || manifest.agentScenarios === undefined) {
    return dirname(folder) === folder ? {} : fromPackage(dirname(folder));
  }
  checkOptions(`${file}, "agentScenarios"`, manifest.agentScenarios, KINDS);
  return withOutputFrom(folder, manifest.agentScenarios as Partial<Settings>);
}

function fromEnvironment(): Partial<Settings> {
  const settings: Record<string, unknown> = {};
  for (const [name, [description, accepts]] of Object.entries(KINDS)) {
    const variable = variableOf(name);
    const text = process.env[variable]?.trim();
    if (!text) continue;
    const number = /^\d*\.?\d+$/.test(text) ? Number(text) : text;
    settings[name] = [text, number, FLAGS.get(text.toLowerCase()) ?? text].find(accepts);
    if (settings[name] === undefined)
      throw new UsageError(`${variable} must be ${description}, but it is ${print(text)}.`);
  }
  return withOutputFrom(process.cwd(), settings);
}

function withOutputFrom(folder: string, settings: Partial<Settings>): Partial<Settings> {
  return settings.output === undefined ? settings : { ...settings, output: resolve(folder, settings.output) };
}
