import { intercept } from '../../../util/intercept';
import { resolveFromJest } from '../from-jest';

/**
 * Jest 30 takes the end of one concurrent test for the end of all, and then refuses `require()` and `import()` to those
 * that still run. An agent that loads a module on first use would crash. This counts them, until its result is called.
 */
export function countOverlappingTests(): () => void {
  const file = resolveFromJest('jest-circus/package.json', 'jest-runtime');
  const { prototype } = (require(file) as { default: { prototype: object } }).default;
  let running = 0;
  const stops = [
    intercept(prototype, 'enterTestCode', (enter) => {
      running++;
      return enter();
    }),
    intercept(prototype, 'leaveTestCode', (leave) => {
      running = Math.max(0, running - 1);
      return running === 0 ? leave() : undefined;
    }),
  ];
  return () => stops.forEach((stop) => stop());
}
