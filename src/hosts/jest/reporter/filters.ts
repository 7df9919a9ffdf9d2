import type { Config } from '@jest/types';

/** Jest's global config, which watch mode's keys change too. `testPathPattern` is Jest 29's. */
export type Filters = Partial<Config.GlobalConfig> & { testPathPattern?: string };

/** Jest tells a reporter nothing of these, or not whether they come from the config, where they define the suite. */
const OPTIONS = [
  'selectProjects',
  'ignoreProjects',
  'projects',
  'roots',
  'testMatch',
  'testRegex',
  'testPathIgnorePatterns',
];

/** Whether Jest was asked for a part of the suite, in which case a lack of scenarios says nothing of the whole. */
export function isFiltered(config: Filters, commandLine: readonly string[]): boolean {
  const { nonFlagArgs, testPathPattern, testPathPatterns, testNamePattern, onlyChanged, onlyFailures } = config;
  const byPath = nonFlagArgs?.length || testPathPattern || testPathPatterns?.patterns.length;
  // A watch plugin can veto test files, unseen.
  const byCode = (config.filter && !config.skipFilter) || (config.watchAll && config.watchPlugins?.length);
  const byOption = commandLine.some((word) => OPTIONS.includes(optionIn(word)));
  return Boolean(byPath || testNamePattern || onlyChanged || onlyFailures || byCode || byOption);
}

/** Jest takes `--select-projects=a` for `--selectProjects a`. */
function optionIn(word: string): string {
  const [, name = ''] = /^--([^=]+)/.exec(word) ?? [];
  return name.replace(/-(.)/g, (_, letter: string) => letter.toUpperCase());
}
