/** `expect.any(String)` and its like. */
export interface AsymmetricMatcher {
  asymmetricMatch(other: unknown): boolean;
}

export function isMatcher(value: unknown): value is AsymmetricMatcher {
  return (
    typeof value === 'object' && typeof (value as Partial<AsymmetricMatcher> | null)?.asymmetricMatch === 'function'
  );
}
