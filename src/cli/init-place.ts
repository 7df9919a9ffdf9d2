import { existsSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { UsageError } from '../util/text/usage-error';
import type { ResolvedConfig, UserProject } from './init-jest-project';
import { FIRST_SCENARIO } from './init-scenario';

/** A path that Jest takes for a test, beside the project's other tests if it has any. */
export function choosePlace(project: UserProject): { file: string; config: ResolvedConfig } {
  const [only] = project.configs;
  if (project.besideRunner && only) {
    const extension = existsSync(join(only.rootDir, 'tsconfig.json')) ? 'ts' : 'js';
    return { file: join(only.rootDir, 'scenarios', `${FIRST_SCENARIO}.scenario.${extension}`), config: only };
  }
  // Agents' SDKs do not run in a browser's environment.
  for (const config of project.configs.toSorted((one, other) => Number(isBrowser(one)) - Number(isBrowser(other)))) {
    const tests = project.testFiles.filter((file) => project.isTestFile(config, file)).sort();
    const earlier = tests.find((file) => basename(file).startsWith(`${FIRST_SCENARIO}.`));
    if (earlier) return { file: earlier, config };
    for (const file of candidates(config, tests)) {
      if (project.isTestFile(config, file)) return { file, config };
    }
  }
  throw new UsageError(
    `No name for a new test fits the testMatch or testRegex of ${project.configFile}. Add a pattern such as "**/*.test.js", and run init again.`,
  );
}

function* candidates(config: ResolvedConfig, tests: string[]): Generator<string> {
  const { rootDir, roots, testMatch, moduleFileExtensions } = config;
  const prefersTypeScript =
    tests.length > 0 ? tests.some((file) => /\.[cm]?tsx?$/.test(file)) : existsSync(join(rootDir, 'tsconfig.json'));
  const compilesTypeScript = config.transform.some(([pattern]) => new RegExp(pattern).test('a.ts'));
  const preferred = prefersTypeScript && compilesTypeScript ? ['ts', 'tsx'] : [];
  const extensions = [...preferred, 'js', 'jsx', 'mjs', 'cjs', 'ts'];

  const patternFolders = testMatch.filter(isAbsolute).map((glob) => dirname(glob.replace(/[*?{(].*/, '_')));
  const usualFolders = roots.flatMap((root) => ['__tests__', 'test', 'tests', '.'].map((name) => join(root, name)));
  const testFolders = tests.map((file) => dirname(file)).sort((one, other) => one.length - other.length);
  const folders = [...testFolders, ...patternFolders, ...usualFolders.filter(existsSync), ...usualFolders];
  const infixes = [...tests, ...testMatch].map((name) => /(\.[\w.-]+)\.[^.]+$/.exec(basename(name))?.[1] ?? '.test');
  // A longer one, such as .int.test, may mark tests that the usual command leaves out.
  const plain = infixes.filter((infix) => infix === '.test' || infix === '.spec');

  for (const extension of extensions.filter((each) => moduleFileExtensions.includes(each))) {
    for (const folder of new Set(folders)) {
      for (const infix of new Set([...plain, '.test', '.spec', ...infixes])) {
        yield join(folder, `${FIRST_SCENARIO}${infix}.${extension}`);
      }
    }
  }
}

export const isBrowser = (config: ResolvedConfig) => /jsdom|happy-dom/.test(JSON.stringify(config));
