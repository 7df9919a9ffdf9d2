import { createRequire } from 'node:module';

/** Resolves a package that Jest itself depends on, so that its version is the user's, under pnpm too. */
export function resolveFromJest(name: string): string {
  return ['jest/package.json', '@jest/core/package.json', 'jest-config/package.json', name].reduce(
    (from, next) => createRequire(from).resolve(next),
    __filename,
  );
}
