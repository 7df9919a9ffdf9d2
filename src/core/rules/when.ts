import { equalJson } from '../../util/json/equal-json';
import { isList, isRecord, type Json, type JsonObject } from '../../util/json/json';
import { print } from '../../util/json/print';
import { doubt } from '../../util/text/doubt';
import { fingerprint, sourceOf } from '../../util/text/source-of';
import { suggest } from '../../util/text/suggest';
import { UsageError } from '../../util/text/usage-error';
import { unknownStatus } from '../calls/call-doubts';
import type { LoggedCall } from '../calls/logged-call';
import type { Call } from '../world/types';
import { askAbout, watchState } from './ask';
import { CALL, freeText, type Condition, type RuleOptions } from './conditions';

const ATTEMPT = { fields: ['args', 'state', 'calls', 'messages'], holder: 'args' };
const MESSAGE = ['role', 'content'];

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
  const reads = (field: string, owner: string, known: readonly string[], name: string) =>
    `${what} reads the ${field} ${print(name)}, which no ${owner} has. ${suggest(name, known)}`;

  return {
    // Reports know a rule by its text.
    text: `never call ${subject} when ${shown}${isShown ? '' : ` (${fingerprint(predicate.toString())})`}`,
    needsRun: true,
    whyForbidden(attempt, earlier, checking) {
      const { valid, began, observed } = attempt;
      if (!valid) return undefined;
      const names = argumentNames(observed && checking.offeredArguments?.());
      const args = valid.isJson ? valid.asJson : valid.args;
      const sentNames = isRecord(attempt.args) ? Object.keys(attempt.args) : [];
      const strayArgument = (name: string) =>
        checking.raise(doubt('empty-check', reads('argument', 'valid call', names ?? [], name)));
      let mistake: string | undefined;
      const strayField = (owner: string, known: readonly string[]) => (name: string) => {
        mistake ??= reads('field', owner, known, name);
      };
      const holds = (state: JsonObject, calls: readonly Call[], { messages } = began) =>
        askAbout(what, predicate, ATTEMPT, (watch) => ({
          args: names ? watch(args, names, strayArgument) : args,
          state: watchState(what, state, watch, checking),
          messages: messages.map((message) => watch(message, MESSAGE, strayField('message', MESSAGE))),
          calls: calls
            .map((call) =>
              names && call.name === attempt.name
                ? { ...call, args: watch(call.args, [...names, ...sentNames], strayArgument) }
                : call,
            )
            .map((call) => watch(call, CALL.fields, strayField('call', CALL.fields))),
        }));

      const records = earlier.map(({ record }) => record);
      if (holds(began.state, records)) return `is forbidden when ${shown}`;
      if (mistake !== undefined) throw new UsageError(mistake);
      if (typeof args === 'string' && readsFieldOfArgs(predicate)) checking.raise(freeText(what, attempt.name));
      const unknown = earlier.findLast(({ record }) => record.unknown);
      if (unknown && otherHistories(records).some((history) => mayHold(() => holds(began.state, history))))
        checking.raise(unknownStatus(what, unknown));
      const { mayHaveBegun } = attempt.facts;
      if (mayHaveBegun && mayHold(() => holds(mayHaveBegun.state, records, mayHaveBegun))) {
        const text = `${what} held when the model asked for a call, whose result was seen only in a later turn. Nothing shows that the call waited until then. With a gate of your own, check the changes too, and acknowledge this.`;
        checking.raise(doubt('own-gate', text));
      }
      if (mayHold(() => holdsAfterOthers(attempt, earlier, (state) => holds(state, records)))) {
        const text = `${what} held back no call, since calls overlapped and each found the state as it was before them all. One after another, they may have broken the rule. Use an invariant, or have "when" read "calls".`;
        checking.raise(doubt('unknown-outcome', text));
      }
      return undefined;
    },
  };
}

/** A guess from the source, for a call whose arguments are text, which cannot be watched. */
const readsFieldOfArgs = (predicate: (attempt: never) => unknown) =>
  [...predicate.toString().matchAll(/\bargs\??\.(\w+)/g)].some(([, name = '']) => !(name in String.prototype));

/** A predicate may throw for a history that did not happen, such as an `ok` call with no result. */
function mayHold(ask: () => boolean): boolean {
  try {
    return ask();
  } catch {
    return true;
  }
}

/** The calls as they would be if all unknown ones had succeeded, if all had failed, and if each likeliest status were wrong. */
function otherHistories(calls: readonly Call[]): Call[][] {
  const guesses = [() => true, () => false, ({ status }: Call) => status !== 'ok'];
  return guesses.map((isOk) =>
    calls.map((call) => (call.unknown ? { ...call, status: isOk(call) ? 'ok' : 'error' } : call)),
  );
}

/** Whether a predicate would have held for the attempt, had it waited for the writes of the earlier calls that it overlapped. */
function holdsAfterOthers(attempt: LoggedCall, earlier: readonly LoggedCall[], holds: (state: JsonObject) => boolean) {
  const others = earlier.filter(({ facts }) => facts.lastWrite && facts.lastWrite.index > attempt.began.index);
  const writes = [...others, attempt].flatMap(({ facts }) => facts.lastWrite ?? []);
  const after = writes.toSorted((one, other) => one.index - other.index).at(-1)?.state;
  if (!after || others.length === 0 || !holds(after)) return false;
  // Of two equal calls, either may have made any of the writes.
  const hasTwin = others.some(({ name, args }) => name === attempt.name && equalJson(args, attempt.args));
  if (hasTwin || !attempt.facts.lastWrite) return true;
  // Each record in turn is taken for the attempt's own write. The rest are then those of the others.
  return withoutOneWrite(attempt.began.state, after, writes.length).every((state) => holds(state as JsonObject));
}

/** Copies of `after`, in each of which one thing that differs is as in `before`. */
function withoutOneWrite(before: Json | undefined, after: Json | undefined, writers: number): (Json | undefined)[] {
  if (equalJson(before, after)) return [];
  if (isList(before) && isList(after) && after.length >= before.length)
    return after.flatMap((item, at) =>
      withoutOneWrite(before[at], item, writers).map((old) =>
        after.toSpliced(at, 1, ...(old === undefined ? [] : [old])),
      ),
    );
  // Each call may have added its share to one number, such as a balance.
  if (typeof before === 'number' && typeof after === 'number') return [after + (before - after) / writers];
  if (!isRecord(before) || !isRecord(after)) return [before];
  return Object.keys({ ...before, ...after }).flatMap((key) => {
    const withField = (old: Json | undefined) =>
      Object.fromEntries(Object.entries({ ...after, [key]: old }).filter(([, value]) => value !== undefined));
    return withoutOneWrite(before[key], after[key], writers).map(withField) as JsonObject[];
  });
}
