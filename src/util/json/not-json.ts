import { UsageError } from '../text/usage-error';
import { formatPath, type Path } from './path';

export const MAX_DEPTH = 200;

const REMEDIES: Record<string, string> = {
  Date: 'Use an ISO string or a number.',
  Map: 'Use a plain object.',
  Set: 'Use an array.',
  RegExp: 'Use a string or, in an expectation, expect.stringMatching().',
  Promise: 'Await it first.',
};

function describe(value: unknown): string {
  if (value === undefined) return 'undefined inside an array. Use null, or remove the element with splice().';
  if (typeof value === 'number') return `${value}. Use a finite number or null.`;
  if (typeof value === 'bigint') return 'a BigInt. Use a string or a number.';
  if (typeof value !== 'object') return `a ${typeof value}. Use JSON data only.`;
  const name = (value?.constructor as { name?: string } | undefined)?.name || 'class';
  return Object.hasOwn(REMEDIES, name)
    ? `a ${name}. ${REMEDIES[name]}`
    : `an instance of ${name}. Use a plain object, such as { ...instance }.`;
}

function place(subject: string, path: Path): string {
  return path.length === 0 ? subject : `${subject}, at ${formatPath(path)},`;
}

export function notJson(subject: string, path: Path, value: unknown): UsageError {
  return new UsageError(`${place(subject, path)} is not JSON data: it is ${describe(value)}`);
}

/** Every cycle ends up too deep, so cycles cost nothing to look for until then. */
export function tooDeep(subject: string, path: Path, ancestors: readonly unknown[]): UsageError {
  const repeat = ancestors.findIndex((value, depth) => ancestors.indexOf(value) < depth);
  if (repeat === -1) {
    return new UsageError(
      `${place(subject, path)} is nested more than ${MAX_DEPTH} levels deep. Flatten it, and refer to records by id.`,
    );
  }
  const cycle = path.slice(0, path.length - (ancestors.length - 1 - repeat));
  return new UsageError(`${place(subject, cycle)} is not JSON data: it is a cycle. Refer to the record by its id.`);
}
