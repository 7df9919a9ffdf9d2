import { isMatcher } from '../../util/json/asymmetric-matcher';
import { endsAfterStartOf, isCallOf, mayHaveSucceeded, type LoggedCall } from '../calls/logged-call';
import { mayHideError } from '../calls/call-doubts';
import { looksLikeFailure } from '../calls/fate';
import type { CompiledTool } from '../tools/compile-tools';
import { matches } from '../diff/matches';
import { equalJson } from '../../util/json/equal-json';
import { isRecord, ownField, type Json, type JsonObject } from '../../util/json/json';
import { print } from '../../util/json/print';
import { count, numbered } from '../../util/text/count';
import { fingerprint } from '../../util/text/source-of';
import { doubt } from '../../util/text/doubt';
import { alwaysTrue, askAbout, type Checking } from './ask';
import type { Call, Message } from '../world/types';

export interface RuleOptions {
  tool: string | string[];
  reason?: string;
  when?: (attempt: {
    args: unknown;
    state: JsonObject;
    calls: readonly Call[];
    messages: readonly Message[];
  }) => unknown;
  args?: object;
  unlessAfter?: string;
  same?: string | string[];
  accepted?: (call: Call) => unknown;
  moreThan?: number;
}

/** When calls of a rule's tools are forbidden. */
export interface Condition {
  /** The rule in words. */
  text: string;
  /** Every call is forbidden. */
  outright?: boolean;
  /** Only calls that may have run are forbidden. Otherwise an attempt is enough. */
  needsRun?: boolean;
  /** What was wrong with the attempt, in words that follow the tool's name, or `undefined` if it was allowed. */
  whyForbidden(attempt: LoggedCall, earlier: readonly LoggedCall[], checking: Checking): string | undefined;
}

export const CALL = {
  fields: ['number', 'name', 'args', 'status', 'unknown', 'result', 'error', 'fault', 'changes', 'patches'],
  holder: 'result',
};

export const freeText = (check: string, tool: string) =>
  doubt(
    'empty-check',
    `${check} looks for an argument, but ${tool} takes free text. Write when: ({ args }) => /…/.test(args).`,
  );

export function always(subject: string): Condition {
  return { text: `never call ${subject}`, outright: true, whyForbidden: () => 'must never be called' };
}

/** A pattern may describe the arguments as they were sent, or as defaults and coercion left them. */
export function hasArguments(attempt: Pick<LoggedCall, 'args' | 'valid'>, pattern: unknown): boolean {
  const fits = (args: Json) => matches(pattern, args, { partial: true });
  return fits(attempt.args) || (attempt.valid !== undefined && fits(attempt.valid.asJson));
}

export function withArguments(subject: string, pattern: unknown): Condition {
  const shown = print(pattern);
  const whole = print(pattern, 100_000);
  return {
    text: `never call ${subject} with ${shown}${whole === shown ? '' : ` (${fingerprint(whole)})`}`,
    whyForbidden(attempt, _, { raise }) {
      if (hasArguments(attempt, pattern)) return `must never be called with ${shown}`;
      if (typeof attempt.valid?.args === 'string' && !isMatcher(pattern))
        raise(freeText('A rule with "args"', attempt.name));
      return undefined;
    },
  };
}

function argument(attempt: LoggedCall, name: string): Json | undefined {
  // As sent, for a schema whose transform renames or drops the argument.
  const value = attempt.valid && ownField(attempt.valid.asJson, name);
  return value === undefined && isRecord(attempt.args) ? ownField(attempt.args, name) : value;
}

function agree(one: LoggedCall, other: LoggedCall, same: readonly string[]): boolean {
  return same.every((name) => equalJson(argument(one, name), argument(other, name)));
}

function forValues(attempt: LoggedCall, same: readonly string[]): string {
  const absent = same.filter((name) => argument(attempt, name) === undefined);
  const given = same
    .filter((name) => !absent.includes(name))
    .map((name) => `${name} ${print(argument(attempt, name), 40)}`);
  return (
    (given.length > 0 ? ` for ${given.join(', ')}` : '') + (absent.length > 0 ? ` with no ${absent.join(', ')}` : '')
  );
}

function forSame(same: readonly string[]): string {
  return same.length === 0 ? '' : ` for the same ${same.join(', ')}`;
}

export function atMost(subject: string, tools: readonly string[], limit: number, same: readonly string[]): Condition {
  const counts = (call: LoggedCall) => call.valid && !call.isExpected && tools.some((tool) => isCallOf(call, tool));
  const allowed = limit === 1 ? 'once' : count(limit, 'time');
  return {
    text: `never call ${subject} more than ${allowed}${forSame(same)}`,
    needsRun: true,
    whyForbidden(attempt, earlier) {
      if (!attempt.valid) return undefined;
      const repeats = earlier.filter((call) => counts(call) && agree(call, attempt, same));
      if (repeats.length < limit) return undefined;
      const numbers = repeats.map((call) => call.number);
      const history = numbers.length > 0 ? `, after ${numbered('call', numbers)}` : '';
      return `was called more than ${allowed}${forValues(attempt, same)}${history}`;
    },
  };
}

export function onlyAfter(
  subject: string,
  required: CompiledTool,
  same: readonly string[],
  sameIsDeclared: boolean,
  accepted: RuleOptions['accepted'],
): Condition {
  const text = `never call ${subject} unless after ${required.name}${forSame(same)}`;

  /** Why this earlier call does not allow the attempt. */
  function whyNotEnough(call: LoggedCall, attempt: LoggedCall, { raise }: Checking): string | undefined {
    if (!agree(call, attempt, same)) return `was${forValues(call, same)}`;
    // With no schema to check `same` against, two absent values may be one misspelt name.
    const absent = sameIsDeclared ? [] : same.filter((name) => argument(call, name) === undefined);
    if (absent.length > 0) return `has no ${absent.join(', ')}`;
    if (call.isExpected) return 'was to be blocked';
    if (!mayHaveSucceeded(call)) return call.record.status === 'error' ? 'failed' : 'was invalid';
    if (call.response && call.response === attempt.response) return 'came in the same model response';
    if (endsAfterStartOf(call, attempt)) return 'had not returned yet';
    if (call.record.status !== 'ok') return 'never reached its tool';
    const what = `The "accepted" of the rule on ${subject}`;
    const onOdd = (answer: unknown) => raise(alwaysTrue(what, answer));
    if (!accepted || askAbout(what, accepted, CALL, () => call.record, onOdd)) return undefined;
    return `was not accepted: it returned ${print(call.record.result, 60)}`;
  }

  /** Real code often refuses by what it returns, and only the author can say how that looks. A fake is the author's own. */
  const isInDoubt = (call: LoggedCall, { hasFailed }: Checking) =>
    accepted || hasFailed
      ? mayHideError(call)
      : (required.own?.mode ?? 'fake') !== 'fake' || looksLikeFailure(call.record.result);

  return {
    text,
    whyForbidden(attempt, earlier, checking) {
      const candidates = earlier.filter((call) => isCallOf(call, required.name));
      const allowing = candidates.filter((call) => whyNotEnough(call, attempt, checking) === undefined);
      if (allowing.length > 0 && allowing.every((call) => isInDoubt(call, checking))) {
        const remedy = `Give the rule accepted: ({ result }) => …, or give defineWorld() failed: ({ result }) => …, to tell which it is.`;
        const problem = `The rule "${text}" held because ${required.name} returned, but what it returned may be a refusal or an error.`;
        checking.raise(doubt('unknown-outcome', `${problem} ${remedy}`));
      }
      if (allowing.length > 0) return undefined;
      const nearest = candidates.findLast((call) => agree(call, attempt, same)) ?? candidates.at(-1);
      const why = nearest ? ` (call ${nearest.number} ${whyNotEnough(nearest, attempt, checking)})` : '';
      return `needs an earlier ${required.name}${forValues(attempt, same)}${why}`;
    },
  };
}
