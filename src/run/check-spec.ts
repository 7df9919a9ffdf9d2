import { DOUBT_CODES } from '../util/text/doubt';
import { types } from 'node:util';
import { isReplyCheck } from '../core/expectations/check-reply';
import { alsoCalled, checkOptions, kinds, wholeNumber, type OptionKind } from '../util/json/check-options';
import { isList, isRecord } from '../util/json/json';
import { print } from '../util/json/print';
import { CHAT_CLIENT } from '../edge/model/chat-client';
import { blueprintOf } from '../core/world/blueprint';
import { NOW } from '../core/tools/clock';
import { AMOUNT, RUNS, SHARE } from './settings';
import type { Expectations, ScenarioSpec } from './spec';

const isFunction = (value: unknown) => typeof value === 'function';
const isFilledList = (value: unknown): value is unknown[] => isList(value) && value.length > 0;

const isWords = (value: unknown) => typeof value === 'string' && value.trim() !== '';
const isTexts = (value: unknown) => isList(value) && value.every((item) => typeof item === 'string');
const hasAnyField = (value: unknown) => isRecord(value) && Object.values(value).some((field) => field !== undefined);

const WORDS: OptionKind = ['a string that is not blank', isWords];

export const LONGEST_TIMER_MS = 2 ** 31 - 1;

const SPEC: Record<keyof ScenarioSpec, OptionKind> = {
  world: ['what defineWorld() returns', (value) => blueprintOf(value) !== undefined],
  state: ['an object of top-level keys, or a recipe', (value) => isRecord(value) || isFunction(value)],
  agent: alsoCalled(kinds.callback, 'run', 'target'),
  request: alsoCalled(kinds.text, 'prompt', 'input', 'message', 'query', 'question', 'task'),
  turns: [
    'a list of strings, or a function that returns one',
    (value) => isTexts(value) || isFunction(value),
    ['messages'],
  ],
  user: kinds.record,
  judge: kinds.record,
  faults: kinds.list,
  budget: ['an object with at least one of calls, tokens and cost', hasAnyField],
  prices: kinds.record,
  now: NOW,
  variant: WORDS,
  expect: [
    'an object with at least one of changes, endsLike, calls, blocked, reply, said and judge, or "draft"',
    (value) => hasAnyField(value) || value === 'draft',
    ['assert', 'assertions'],
  ],
  forbid: alsoCalled(kinds.list, 'never', 'deny', 'rules'),
  invariants: kinds.record,
  runs: alsoCalled(RUNS, 'repeat', 'repeats', 'trials', 'times'),
  minPassRate: SHARE,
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
  acknowledge: [
    `a list of the codes of doubts, which are ${DOUBT_CODES.join(', ')}`,
    (value) => isList(value) && value.every((code) => DOUBT_CODES.some((known) => known === code)),
  ],
};

const REPLY_CHECKS: OptionKind = [
  'a substring that is not empty, a RegExp, { number }, { not: a substring or RegExp } or a predicate, or a list of at least one of them',
  (value) => isReplyCheck(value) || (isFilledList(value) && value.every(isReplyCheck)),
];

const EXPECT: Record<keyof Expectations, OptionKind> = {
  changes: ["an object of changes, or 'any'", (value) => isRecord(value) || value === 'any'],
  endsLike: ['a recipe, or a list of reference calls', (value) => isList(value) || isFunction(value)],
  calls: [
    "a list of at least one tool's name, or 'none'",
    (value) => isFilledList(value) || value === 'none',
    ['tools', 'toolCalls'],
  ],
  blocked: ["a list of at least one tool's name, or { tool, args }", isFilledList],
  reply: alsoCalled(REPLY_CHECKS, 'output', 'response', 'answer', 'text'),
  said: alsoCalled(REPLY_CHECKS, 'replies', 'outputs', 'messages'),
  judge: [
    'a criterion in words, or a list of at least one',
    (value) => isWords(value) || (isFilledList(value) && value.every(isWords)),
  ],
};

const HELPER_MODEL = { model: WORDS, client: CHAT_CLIENT, script: SPEC.script };
const USER = { ...HELPER_MODEL, goal: WORDS, facts: ['a list of strings', isTexts], maxTurns: wholeNumber(1) } as const;
const BUDGET = { calls: wholeNumber(0), tokens: wholeNumber(0), cost: AMOUNT };

/** Checks each option by itself, as far as that can be done without the world. */
export function checkSpec(place: string, spec: unknown): asserts spec is ScenarioSpec {
  checkOptions(place, spec, SPEC);
  const { expect, user, judge, budget, prices = {} } = spec as ScenarioSpec;
  if (isRecord(expect)) checkOptions(`${place}, expect`, expect, EXPECT);
  if (user) checkOptions(`${place}, user`, user, USER, ['goal', 'model']);
  if (judge) checkOptions(`${place}, judge`, judge, HELPER_MODEL, ['model']);
  if (budget) checkOptions(`${place}, budget`, budget, BUDGET);
  for (const [model, price] of Object.entries(prices)) {
    checkOptions(`${place}, prices of ${print(model)}`, price, { input: AMOUNT, output: AMOUNT, cachedInput: AMOUNT }, [
      'input',
      'output',
    ]);
  }
}
