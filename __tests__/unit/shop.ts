// For the matchers, and so that a broken rule fails its test.
import '../../src';

export * from '../world/worlds';
export { shop } from '../world/shop';

export function nested(levels: number): object {
  let value = {};
  for (let level = 1; level < levels; level++) value = { a: value };
  return value;
}
