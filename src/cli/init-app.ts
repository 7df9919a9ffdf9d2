import { ESM_FLAG } from '../hosts/jest/esm-mode';

export interface Manifest {
  type?: string;
  jest?: Record<string, unknown> | string;
  scripts?: Record<string, string>;
  dependencies?: Record<string, string>;
  devDependencies?: Record<string, string>;
}

/** What package.json says of the app. */
export type App = ReturnType<typeof describeApp>;

const ownTools = (entry: string) => `realTools() from 'agent-scenarios/${entry}'`;

/** Frameworks come before the clients that they are built on. */
const SDKS: Record<string, string> = {
  '@mastra/core': ownTools('ai'),
  '@openai/agents': ownTools('openai-agents'),
  '@langchain/langgraph': ownTools('langchain'),
  '@langchain/core': ownTools('langchain'),
  langchain: ownTools('langchain'),
  ai: ownTools('ai'),
  '@anthropic-ai/sdk': "anthropicTools() from 'agent-scenarios/anthropic'",
  openai: "chatTools() from 'agent-scenarios/openai'",
  '@google/genai': 'world.tools',
};

/** Where the root of a package has nothing, in some versions. */
const ENTRIES: Record<string, string> = { '@mastra/core': '/agent', '@langchain/core': '/tools', langchain: '/tools' };

export const entryOf = (sdk: string) => sdk + (ENTRIES[sdk] ?? '');

export function describeApp({ type, scripts = {}, dependencies, devDependencies }: Manifest) {
  const installed = { ...dependencies, ...devDependencies };
  const sdks = Object.keys(SDKS).filter((name) => name in installed);
  const { test = '' } = scripts;
  const runners = [
    ...['vitest', 'mocha', 'ava', '@playwright/test'].filter((name) => name in installed),
    ...(/\bbun test\b/.test(test) ? ['bun'] : []),
    ...(/\s--test\b(?!-)/.test(test) ? ['node:test'] : []),
  ];
  return {
    isModule: type === 'module',
    /** The packages of agents' SDKs that it has. */
    sdks,
    /** How to connect the first of them. */
    wiring: SDKS[sdks[0] ?? ''],
    /** What runs its tests, if that is not Jest. */
    otherRunner: /\bjest\b/.test(test) ? undefined : runners[0],
    /** The app's test script gives Node the flag for ES modules. */
    hasEsmFlag: test.includes(ESM_FLAG),
  };
}
