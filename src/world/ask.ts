import { messageOf } from '../text/message-of';
import { UsageError } from '../text/usage-error';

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
  if (answer === undefined && lacksReturn(predicate))
    throw new UsageError(`${what} has no return. Return true or false.`);
  return Boolean(answer);
}

/** `undefined` from a lookup that found nothing is a fair "no". From a block that cannot return anything else, it is not. */
function lacksReturn(predicate: object): boolean {
  const source = Function.prototype.toString.call(predicate);
  return source.endsWith('}') && !/\breturn\b|\[native code\]/.test(source);
}
