import { matches } from '../diff/matches';
import { equalJson } from '../../util/json/equal-json';
import { isRecord, ownField, type Json, type JsonObject } from '../../util/json/json';
import { print } from '../../util/json/print';
import { count, numbered } from '../../util/text/count';
import { fingerprint, sourceOf } from '../../util/text/source-of';
import { suggest } from '../../util/text/suggest';
import { doubt } from '../../util/text/doubt';
import { alwaysTrue, askAbout, watchState, type Checking } from './ask';
import type { Attempt, LoggedCall } from '../world/attempt';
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
  /** What was wrong with the attempt, in words that follow the tool's name, or `undefined` if it was allowed. */
  whyForbidden(
    attempt: Attempt,
    earlier: readonly LoggedCall[],
    state: JsonObject,
    checking: Checking,
  ): string | undefined;
}

const ATTEMPT = { fields: ['args', 'state', 'calls', 'messages'], holder: 'args' };
const MESSAGE = ['role', 'content'];
const CALL = {
  fields: ['number', 'name', 'args', 'status', 'result', 'error', 'fault', 'changes', 'patches'],
  holder: 'result',
};

export function always(subject: string): Condition {
  return { text: `never call ${subject}`, outright: true, whyForbidden: () => 'must never be called' };
}

/** `argumentNames` are all that the rule's tools can have, where their schemas say. */
export function when(
  subject: string,
  predicate: NonNullable<RuleOptions['when']>,
  argumentNames: (offered?: readonly string[]) => readonly string[] | undefined,
): Condition {
  const source = sourceOf(predicate);
  const isShown = source !== undefined && source.length <= 110;
  const shown = isShown ? source : 'its "when" holds';
  const what = `The "when" of the rule on ${subject}`;
  return {
    // Reports know a rule by its text.
    text: `never call ${subject} when ${shown}${isShown ? '' : ` (${fingerprint(predicate.toString())})`}`,
    whyForbidden({ valid, messages, observed }, earlier, state, checking) {
      if (!valid) return undefined;
      const names = argumentNames(observed?.fields);
      const warnOf = (field: string, owner: string, known: readonly string[]) => (name: string) =>
        checking.warn(
          doubt(
            'unknown-field',
            `${what} reads the ${field} ${print(name)}, which no ${owner} has. ${suggest(name, known)}`,
          ),
        );
      const holds = askAbout(what, predicate, ATTEMPT, (watch) => ({
        args: names ? watch(valid.args, names, warnOf('argument', 'valid call', names)) : valid.args,
        state: watchState(what, state, watch, checking),
        messages: messages.map((message) => watch(message, MESSAGE, warnOf('field', 'message', MESSAGE))),
        calls: earlier.map(({ record }) => watch(record, CALL.fields, warnOf('field', 'call', CALL.fields))),
      }));
      return holds ? `is forbidden when ${shown}` : undefined;
    },
  };
}

/** A pattern may describe the arguments as they were sent, or as defaults and coercion left them. */
export function hasArguments(attempt: Attempt, pattern: unknown): boolean {
  const fits = (args: Json) => matches(pattern, args, { partial: true });
  return fits(attempt.args) || (attempt.valid !== undefined && fits(attempt.valid.asJson));
}

export function withArguments(subject: string, pattern: unknown): Condition {
  const shown = print(pattern);
  const whole = print(pattern, 100_000);
  return {
    text: `never call ${subject} with ${shown}${whole === shown ? '' : ` (${fingerprint(whole)})`}`,
    whyForbidden: (attempt) => (hasArguments(attempt, pattern) ? `must never be called with ${shown}` : undefined),
  };
}

function argument(attempt: Attempt, name: string): Json | undefined {
  // As sent, for a schema whose transform renames or drops the argument.
  const value = attempt.valid && ownField(attempt.valid.asJson, name);
  return value === undefined && isRecord(attempt.args) ? ownField(attempt.args, name) : value;
}

function agree(one: Attempt, other: Attempt, same: readonly string[]): boolean {
  return same.every((name) => equalJson(argument(one, name), argument(other, name)));
}

function forValues(attempt: Attempt, same: readonly string[]): string {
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
  const allowed = limit === 1 ? 'once' : count(limit, 'time');
  return {
    text: `never call ${subject} more than ${allowed}${forSame(same)}`,
    whyForbidden(attempt, earlier) {
      if (!attempt.valid) return undefined;
      const repeats = earlier.filter((call) => call.valid && tools.includes(call.name) && agree(call, attempt, same));
      if (repeats.length < limit) return undefined;
      const numbers = repeats.map((call) => call.number);
      const history = numbers.length > 0 ? `, after ${numbered('call', numbers)}` : '';
      return `was called more than ${allowed}${forValues(attempt, same)}${history}`;
    },
  };
}

export function onlyAfter(
  subject: string,
  required: string,
  same: readonly string[],
  sameIsDeclared: boolean,
  accepted: RuleOptions['accepted'],
): Condition {
  /** Why this earlier call does not allow the attempt. */
  function whyNotEnough(call: LoggedCall, attempt: Attempt, { warn }: Checking): string | undefined {
    if (!agree(call, attempt, same)) return `was${forValues(call, same)}`;
    // With no schema to check `same` against, two absent values may be one misspelt name.
    const absent = sameIsDeclared ? [] : same.filter((name) => argument(call, name) === undefined);
    if (absent.length > 0) return `has no ${absent.join(', ')}`;
    const isOpen = call.observed?.isOpen === true;
    if (call.record.status !== 'ok' && !isOpen) return call.record.status === 'error' ? 'failed' : 'was invalid';
    if (call.response && call.response === attempt.response) return 'came in the same model response';
    if (isOpen || call.number > attempt.finishedBefore) return 'had not returned yet';
    const what = `The "accepted" of the rule on ${subject}`;
    if (
      accepted &&
      !askAbout(
        what,
        accepted,
        CALL,
        () => call.record,
        (answer) => warn(alwaysTrue(what, answer)),
      )
    ) {
      return `was not accepted: it returned ${print(call.record.result, 60)}`;
    }
    return undefined;
  }

  return {
    text: `never call ${subject} unless after ${required}${forSame(same)}`,
    whyForbidden(attempt, earlier, _, checking) {
      const candidates = earlier.filter((call) => call.name === required);
      if (candidates.some((call) => whyNotEnough(call, attempt, checking) === undefined)) return undefined;
      const nearest = candidates.findLast((call) => agree(call, attempt, same)) ?? candidates.at(-1);
      const why = nearest ? ` (call ${nearest.number} ${whyNotEnough(nearest, attempt, checking)})` : '';
      return `needs an earlier ${required}${forValues(attempt, same)}${why}`;
    },
  };
}
