import { isRecord } from './json';

/** `expect.any(String)` and its like. */
export interface AsymmetricMatcher {
  asymmetricMatch(other: unknown): boolean;
}

/** Whether the matcher was made with `expect.not`. Such a matcher also holds for any value of a kind that it is not about. */
export function isInverse(matcher: AsymmetricMatcher): boolean {
  return 'inverse' in matcher && matcher.inverse === true;
}

export function isMatcher(value: unknown): value is AsymmetricMatcher {
  return (
    typeof value === 'object' && typeof (value as Partial<AsymmetricMatcher> | null)?.asymmetricMatch === 'function'
  );
}

/** An object that names fields, and is no matcher. */
export const isPlain = (value: unknown): value is Record<string, unknown> => isRecord(value) && !isMatcher(value);
