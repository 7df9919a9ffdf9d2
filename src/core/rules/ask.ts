import { isList, isRecord, type JsonObject } from '../../util/json/json';
import { print } from '../../util/json/print';
import { messageOf } from '../../util/text/message-of';
import { suggest } from '../../util/text/suggest';
import { UsageError } from '../../util/text/usage-error';
import { doubt, type RaiseDoubt, type Doubt } from '../../util/text/doubt';
import { mayReturnValue } from '../tools/returns-value';

/**
 * Calls a user's predicate. A predicate that throws or is async has given no answer, and must not be read as one. `onOdd` hears
 * of an answer that counts as true, and was probably not meant to.
 */
export function ask<Subject>(
  what: string,
  predicate: (subject: Subject) => unknown,
  subject: Subject,
  onOdd?: (answer: unknown) => void,
): boolean {
  let answer: unknown;
  try {
    answer = predicate(subject);
  } catch (error) {
    throw Object.assign(new UsageError(`${what} threw: ${messageOf(error)}`), { cause: error });
  }
  if (typeof (answer as PromiseLike<unknown> | undefined)?.then === 'function') {
    Promise.resolve(answer).catch(() => {});
    throw new UsageError(`${what} returned a promise. Make it synchronous, and return true or false.`);
  }
  // `undefined` from a lookup that found nothing is a fair "no". From a block that can return nothing else, it is not.
  if (answer === undefined && !mayReturnValue(predicate))
    throw new UsageError(`${what} has no return. Return true or false.`);
  if (typeof answer === 'function' || (isList(answer) && typeof answer[0] !== 'string')) {
    // A list that starts with text may be from `match()`, which gives null for "no".
    const remedy = isList(answer) ? 'Use some() or every().' : 'Call it.';
    throw new UsageError(`${what} returned ${print(answer, 40)}, which always counts as true. ${remedy}`);
  }
  const isPlainlyTrue = answer === true || isList(answer) || (typeof answer === 'number' && answer > 0);
  if (answer && !isPlainlyTrue) onOdd?.(answer);
  return Boolean(answer);
}

/** The remedy for an answer that always passes a check. It does not quote the answer, so that the cause is told once. */
export function alwaysTrue(what: string, answer: unknown): Doubt {
  const kind = typeof answer === 'string' ? 'a text' : typeof answer === 'number' ? 'a negative number' : 'an object';
  return doubt('empty-check', `${what} returned ${kind}, which counts as true. Return true or false.`);
}

/** What `await`, `JSON.stringify` and Jest's equality look for on any object. */
const PROBES = ['then', 'toJSON', 'asymmetricMatch', '$$typeof', 'nodeType', '_isMockFunction', 'length', 'size'];

/** Gives a view of an object that tells `onStray` of each name that is read, is absent and is not `known`. */
export type Watch = <T>(value: T, known: readonly string[], onStray: (name: string) => void) => T;

export const watchReads: Watch = (value, known, onStray) => {
  if (!isRecord(value)) return value;
  return new Proxy(value, {
    get(target, key) {
      const isStray = typeof key === 'string' && !(key in target) && !known.includes(key) && !PROBES.includes(key);
      if (isStray && /^[a-z_]/i.test(key)) onStray(key);
      return Reflect.get(target, key) as unknown;
    },
  });
};

/** Asks with views, which show a predicate that tests a misspelt field. A predicate that clones its subject is asked without. */
export function askWatching(askWith: (watch: Watch) => boolean): boolean {
  try {
    return askWith(watchReads);
  } catch (error) {
    if (((error as Error).cause as Partial<Error> | undefined)?.name !== 'DataCloneError') throw error;
    return askWith((value) => value);
  }
}

/** As `ask`, for a subject with fixed fields. Any other is `undefined`, so a predicate that reads one tests nothing. */
export function askAbout<Subject extends object>(
  what: string,
  predicate: (subject: Subject) => unknown,
  { fields, holder }: { fields: readonly string[]; holder: string },
  subjectWith: (watch: Watch) => Subject,
  onOdd?: (answer: unknown) => void,
): boolean {
  let stray: string | undefined;
  const answer = askWatching((watch) =>
    ask(
      what,
      predicate,
      watch(subjectWith(watch), fields, (name) => (stray ??= name)),
      onOdd,
    ),
  );
  if (stray === undefined) return answer;
  throw new UsageError(
    `${what} reads ${print(stray)}, but it is given { ${fields.join(', ')} }. Write ({ ${holder} }) => ${holder}.${stray} …`,
  );
}

/** What a rule or an invariant is checked with, beside its subject. */
export interface Checking {
  /** The top-level keys that the state was declared with. */
  collections: readonly string[];
  raise: RaiseDoubt;
  /** The world says which results are errors. */
  hasFailed?: boolean;
  /** The arguments that the call's tool has by the schema that the model was offered, where that says. */
  offeredArguments?(): readonly string[] | undefined;
}

export function watchState(
  what: string,
  state: JsonObject,
  watch: Watch,
  { collections, raise }: Checking,
): JsonObject {
  return watch(state, collections, (name) =>
    raise(
      doubt(
        'empty-check',
        `${what} reads ${print(name)}, which the state lacks. ${suggest(name, collections)} If it comes later, set it to undefined in the world's state.`,
      ),
    ),
  );
}
