import { jestGlobals } from './jest/api/jest-globals';
import { testFile } from './jest/api/test-file';

// Worlds
export { defineWorld } from './world/define-world';
export type { Call, Patch, Violation, World, WorldDefinition } from './world/types';
export type { AnyTools, Tool, ToolBuilder } from './world/tool-types';
export type { Rule } from './world/rule-types';
export type { Change } from './diff/change';
export type { CollectionDiff } from './diff/diff-collections';

// Scenarios and matchers
export { scenario } from './jest/api/scenario';
export type { Scenario } from './jest/api/scenario-types';
export type { Run, ScenarioSpec } from './runner/spec';
export type { Changes } from './expectations/change-types';
export type { WorldMatchers } from './jest/api/matcher-types';

// Models
export { openaiAgent, type OpenaiAgentOptions } from './adapters/openai-agent';
export type { Step } from './model/script';
export { transcript } from './model/transcript';

// results.json
export type { Results } from './results/record';

// Outside Jest, worlds work all the same.
const globals = jestGlobals();
if (globals) testFile(globals);
