const BABEL = ['@babel/core@7', '@babel/preset-env@7', '@babel/preset-react@7', '@babel/preset-typescript@7'];
const TOOLS = [...BABEL, '@swc/core@1', '@swc/jest@0.2', '@types/node@20', 'jest-junit@16', 'react@19'];

/** Users' node_modules, each shared by many projects in folders below it. */
const INSTALLS = {
  'npm-jest30-ts7': {
    manager: 'npm',
    packages: ['jest@30', 'typescript@7', '@types/jest@30', 'jest-environment-jsdom@30', 'jest-jasmine2@30', ...TOOLS],
  },
  'pnpm-jest29-ts5': {
    manager: 'pnpm',
    packages: [
      ...['jest@29', 'typescript@5', '@types/jest@29', '@jest/globals@29', 'jest-environment-jsdom@29'],
      ...['jest-environment-node@29', 'jest-jasmine2@29', 'ts-jest@29', ...TOOLS],
    ],
  },
  'git-jest30-ts6': {
    manager: 'npm',
    fromGit: true,
    packages: ['jest@30', 'typescript@6', '@types/jest@30', '@types/node@20', 'ts-jest@29', 'ts-node@10'],
  },
  'npm-jest29': { manager: 'npm', packages: ['jest@29'] },
  'pnpm-jest30-ts7': { manager: 'pnpm', packages: ['jest@30', 'typescript@7', '@jest/globals@30', '@types/node@20'] },
};

const withVitest = (manager, ...packages) => ({ manager, packages: [...packages, 'typescript@5', '@types/node@22'] });

const VITEST_INSTALLS = {
  'pnpm-vitest3': withVitest('pnpm', 'vitest@3', 'vite@6'),
  // Vitest 5 needs Node 22.
  ...(parseInt(process.versions.node) >= 22
    ? { 'npm-vitest5': withVitest('npm', 'vitest@5') }
    : { 'npm-vitest4': withVitest('npm', 'vitest@4') }),
};

/** The two that have every tool. */
const EQUIPPED = ['npm-jest30-ts7', 'pnpm-jest29-ts5'];

module.exports = { EQUIPPED, INSTALLS, VITEST_INSTALLS };
