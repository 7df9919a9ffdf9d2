// eslint-disable-next-line @typescript-eslint/triple-slash-reference -- CommonJS cannot import it
/// <reference path="./hosts/vitest/matcher-types.mts" preserve="true" />
import { findHost } from './hosts/find-host';
// Only types: the matchers' place in each host's `expect`.
import './hosts/jest/api/matcher-types';
import { joinTestFile } from './suite/test-file';

// Worlds
export { defineWorld } from './world/define-world';
export type { Call, Patch, Violation, World, WorldDefinition } from './world/types';
export type { AnyTools, Tool, ToolBuilder } from './world/tools/tool-types';
export type { Rule } from './world/rules/rule-types';
export type { Change } from './diff/change';
export type { CollectionDiff } from './diff/diff-collections';

// Scenarios and matchers
export { scenario } from './suite/scenario';
export type { Scenario } from './suite/scenario-types';
export type { Run, ScenarioSpec } from './runner/spec';
export type { Changes } from './expectations/change-types';
export type { WorldMatchers } from './suite/matcher-types';

// Models
export { openaiAgent, type OpenaiAgentOptions } from './adapters/openai-agent';
export type { Step } from './model/script';
export { transcript } from './model/transcript';

// results.json
export type { Results } from './results/record';

joinTestFile(findHost);
