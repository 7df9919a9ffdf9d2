import { createRequire } from 'node:module';

/**
 * Resolves a package that Jest itself depends on, so that its version is the user's, under pnpm too. Each further name
 * is a dependency of the one before.
 */
export function resolveFromJest(...names: string[]): string {
  return ['jest/package.json', '@jest/core/package.json', 'jest-config/package.json', ...names].reduce(
    (from, next) => createRequire(from).resolve(next),
    __filename,
  );
}

export const jestResolve = () => require(resolveFromJest('jest-resolve')) as typeof import('jest-resolve');
