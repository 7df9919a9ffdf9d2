import { isFiltered, type Filters } from '../../src/hosts/jest/reporter/filters';

test.each<Filters>([
  { nonFlagArgs: ['src/a.js'] },
  { testPathPattern: 'unit' },
  { testPathPatterns: { patterns: ['unit'] } },
  { testNamePattern: 'adds' },
  { onlyChanged: true },
  { onlyFailures: true },
  { filter: '/filter.js' },
  { watchAll: true, watchPlugins: [{}] },
])('%j is a filter', (config) => expect(isFiltered(config, [])).toBe(true));

test.each([
  '--selectProjects unit',
  '--select-projects=unit',
  '--ignoreProjects agents',
  '--projects packages/unit',
  '--roots unit',
  '--testMatch **/unit/*',
  '--testRegex unit',
  '-i --testPathIgnorePatterns agents',
])('%s is a filter', (words) => expect(isFiltered({}, words.split(' '))).toBe(true));

test.each<[Filters, string[]]>([
  [{ nonFlagArgs: [], testPathPatterns: { patterns: [] }, testNamePattern: '' }, ['--ci', '--config', 'projects']],
  [{ filter: '/filter.js', skipFilter: true }, []],
  [{ watchAll: true, watchPlugins: null }, []],
  [{ watchPlugins: [{}] }, []],
])('%j with %j is the whole suite', (config, words) => expect(isFiltered(config, words)).toBe(false));
