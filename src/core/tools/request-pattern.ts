import type { OptionKind } from '../../util/json/check-options';

const PATTERN = /^[A-Z]+ \/[^\s?#]*$/;

export const isRequestPattern = (value: unknown) => typeof value === 'string' && PATTERN.test(value);

export const REQUEST_PATTERN: OptionKind = [
  'a method in capitals and a path with no query, such as "POST /refunds"',
  isRequestPattern,
];

/** A `*` stands for one step of the path. */
export function fitsPattern(pattern: string, { method, path }: { method: string; path: string }): boolean {
  const [wanted, steps] = [pattern.split('/'), `${method} ${path}`.split('/')];
  return wanted.length === steps.length && wanted.every((step, at) => step === '*' || step === steps[at]);
}

/** Such as `POST /graphql (CloseIssue)`. */
export const describeRequest = ({ method, path, operation }: { method: string; path: string; operation?: string }) =>
  `${method} ${path}${operation === undefined ? '' : ` (${operation})`}`;
