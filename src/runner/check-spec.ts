import { types } from 'node:util';
import { isReplyCheck } from '../expectations/check-reply';
import { checkOptions, kinds, wholeNumber, type OptionKind } from '../json/check-options';
import { isList, isRecord } from '../json/json';
import { blueprintOf } from '../world/blueprint';
import { RUNS } from './settings';
import type { Expectations, ScenarioSpec } from './spec';

const isFunction = (value: unknown) => typeof value === 'function';
const isFilledList = (value: unknown): value is unknown[] => isList(value) && value.length > 0;

export const LONGEST_TIMER_MS = 2 ** 31 - 1;

const SPEC: Record<keyof ScenarioSpec, OptionKind> = {
  world: ['what defineWorld() returns', (value) => blueprintOf(value) !== undefined],
  state: ['an object of top-level keys, or a recipe', (value) => isRecord(value) || isFunction(value)],
  agent: kinds.callback,
  request: kinds.text,
  expect: [
    'an object with at least one of changes, endsLike, calls and reply',
    (value) => isRecord(value) && Object.values(value).some((field) => field !== undefined),
  ],
  forbid: kinds.list,
  invariants: kinds.record,
  runs: RUNS,
  minPassRate: ['a number from 0 to 1', (value) => typeof value === 'number' && value >= 0 && value <= 1],
  concurrent: kinds.flag,
  timeoutMs: wholeNumber(1, LONGEST_TIMER_MS),
  maxCalls: wholeNumber(0),
  script: ['a list of steps, or a function that returns one', (value) => isList(value) || isFunction(value)],
  mask: [
    'a list of RegExps, and of paths such as "metadata.traceId"',
    (value) =>
      isList(value) && value.every((mask) => types.isRegExp(mask) || (typeof mask === 'string' && mask !== '')),
  ],
  idleOk: kinds.flag,
};

const EXPECT: Record<keyof Expectations, OptionKind> = {
  changes: ["an object of changes, or 'any'", (value) => isRecord(value) || value === 'any'],
  endsLike: ['a recipe, or a list of reference calls', (value) => isList(value) || isFunction(value)],
  calls: ["a list of at least one tool's name, or 'none'", (value) => isFilledList(value) || value === 'none'],
  reply: [
    'a substring that is not empty, a RegExp or a predicate, or a list of at least one of them',
    (value) => isReplyCheck(value) || (isFilledList(value) && value.every(isReplyCheck)),
  ],
};

/** Checks each option by itself, as far as that can be done without the world. */
export function checkSpec(place: string, spec: unknown): asserts spec is ScenarioSpec {
  checkOptions(place, spec, SPEC);
  const { expect } = spec as ScenarioSpec;
  if (expect) checkOptions(`${place}, expect`, expect, EXPECT);
}
