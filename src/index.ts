// eslint-disable-next-line @typescript-eslint/triple-slash-reference -- CommonJS cannot import it
/// <reference path="./hosts/vitest/matcher-types.mts" preserve="true" />
import { findHost } from './hosts/find-host';
// Only types: the matchers' place in each host's `expect`.
import './hosts/jest/api/matcher-types';
import { joinTestFile } from './hosts/suite/test-file';

// Worlds
export { defineWorld } from './run/define-world';
export type { Call, Patch, Violation, World, WorldDefinition } from './core/world/types';
export type { AnyTools, Tool, ToolBuilder } from './core/tools/tool-types';
export type { Server } from './run/app/server-options';
export type { Rule } from './core/rules/rule-types';
export type { Change } from './core/diff/change';
export type { CollectionDiff } from './core/diff/diff-collections';

// Scenarios and matchers
export { scenario } from './hosts/suite/scenario';
export type { Scenario } from './hosts/suite/scenario-types';
export type { Run, ScenarioSpec } from './run/spec';
export type { Changes } from './core/expectations/change-types';
export type { WorldMatchers } from './hosts/suite/matcher-types';

// Models
export { openaiAgent, type OpenaiAgentOptions } from './sdk/openai-agent';
export type { Step } from './edge/model/script';
export { transcript } from './edge/model/transcript';

// results.json
export type { Results } from './run/record/record';

joinTestFile(findHost);
