import { isList } from '../json/json';
import { print } from '../json/print';
import { messageOf } from '../text/message-of';
import { UsageError } from '../text/usage-error';
import { mayReturnValue } from './returns-value';

/** Calls a user's predicate. One that throws or is async has given no answer, and must not be read as one. */
export function ask<Subject>(what: string, predicate: (subject: Subject) => unknown, subject: Subject): boolean {
  let answer: unknown;
  try {
    answer = predicate(subject);
  } catch (error) {
    throw new UsageError(`${what} threw: ${messageOf(error)}`);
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
  return Boolean(answer);
}

/** What `await`, `JSON.stringify` and Jest's equality look for on any object. */
const PROBES = ['then', 'toJSON', 'asymmetricMatch', '$$typeof', 'nodeType', '_isMockFunction', 'length', 'size'];

/** A view of an object that notes in `strays` each name that is read, is absent and is not `known`. */
export function notingStrays<T>(subject: T, known: readonly string[], strays: string[]): T {
  if (typeof subject !== 'object' || subject === null) return subject;
  return new Proxy(subject, {
    get(target, key) {
      const isStray = typeof key === 'string' && !(key in target) && !known.includes(key) && !PROBES.includes(key);
      if (isStray && /^[a-z_]/i.test(key)) strays.push(key);
      return Reflect.get(target, key) as unknown;
    },
  });
}

/** As `ask`, for a subject with fixed fields. Any other is `undefined`, so a predicate that reads one tests nothing. */
export function askAbout<Subject extends object>(
  what: string,
  predicate: (subject: Subject) => unknown,
  subject: Subject,
  { fields, holder }: { fields: readonly string[]; holder: string },
): boolean {
  const strays: string[] = [];
  const answer = ask(what, predicate, notingStrays(subject, fields, strays));
  const [stray] = strays;
  if (stray === undefined) return answer;
  throw new UsageError(
    `${what} reads ${print(stray)}, but it is given { ${fields.join(', ')} }. Write ({ ${holder} }) => ${holder}.${stray} …`,
  );
}
