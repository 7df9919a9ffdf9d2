import { resolveFromJest } from '../from-jest';

type Mark = (this: unknown) => void;

/**
 * Jest 30 takes the end of one concurrent test for the end of all, and then refuses `require()` and `import()` to those
 * that still run. An agent that loads a module on first use would crash. This counts them, until its result is called.
 */
export function countOverlappingTests(): () => void {
  const { prototype } = (
    require(resolveFromJest('jest-circus/package.json', 'jest-runtime')) as { default: { prototype: object } }
  ).default;
  const { enterTestCode: enter, leaveTestCode: leave } = prototype as Partial<Record<string, Mark>>;
  if (!enter || !leave) return () => {};
  let running = 0;
  Object.assign(prototype, {
    enterTestCode() {
      running++;
      enter.call(this);
    },
    leaveTestCode() {
      if ((running = Math.max(0, running - 1)) === 0) leave.call(this);
    },
  });
  return () => void Object.assign(prototype, { enterTestCode: enter, leaveTestCode: leave });
}
