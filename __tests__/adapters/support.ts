import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Project } from '../support/project';

export const KEY = 'sk-made-up-7d1e5b9c3a2f';

const FIXTURES = join(__dirname, 'fixtures');

/** A project with the fixtures, whose test files are the ones named. */
export function projectWith(...tests: string[]): Project {
  const files = readdirSync(FIXTURES).map((name) => [name, readFileSync(join(FIXTURES, name))]);
  const jest = { preset: 'agent-scenarios', testMatch: tests.map((name) => `<rootDir>/${name}`) };
  return new Project({ ...Object.fromEntries(files), 'package.json': JSON.stringify({ jest }) });
}

/** Points every SDK at a server of the test's own. */
export function providerAt(url: string): Record<string, string> {
  return { OPENAI_BASE_URL: `${url}/v1`, OPENAI_API_KEY: KEY, ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: KEY };
}
