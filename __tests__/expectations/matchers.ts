import type { Finding } from '../../src/core/expectations/finding';
// Loaded here, or Stryker would credit their constants to the one test that first uses a matcher.
import '../../src/hosts/suite/matchers';
import { registerMatchers } from '../../src/hosts/suite/register-matchers';
import type { Loose } from '../world/worlds';

// The preset has registered the matchers as they were last built. These are the source's.
registerMatchers(expect);

/** Whether a matcher holds. It must say the opposite under `.not`. */
export function holds(world: unknown, matcher: string, ...args: unknown[]): boolean {
  const passes = (assertion: Loose) => {
    try {
      assertion[matcher](...args);
      return true;
    } catch (error) {
      if (!(error as Loose).matcherResult) throw error;
      return false;
    }
  };
  const verdict = passes(expect(world));
  expect(passes(expect(world).not)).toBe(!verdict);
  return verdict;
}

/** What a matcher finds wrong with a world. */
export function findingsOf(world: unknown, matcher: string, ...args: unknown[]): Finding[] {
  try {
    (expect(world) as Loose)[matcher](...args);
    return [];
  } catch (error) {
    if (!(error as Loose).matcherResult) throw error;
    return (error as Loose).matcherResult.findings;
  }
}

/** `wrong-value ~ a  has other values | n: expected 1, found 2 | by 1,2` */
export const inBrief = ({ kind, text, details = [], calls }: Finding) =>
  [`${kind} ${text}`, ...details, ...(calls.length > 0 ? [`by ${calls}`] : [])].join(' | ');
