type Matchers = typeof import('./matchers');
export type Matcher = (this: { isNot?: boolean }, ...args: unknown[]) => { pass: boolean; message(): string };

const NAMES = [
  'toHaveChangedOnly',
  'toHaveChanged',
  'toBeUnchanged',
  'toEndLike',
  'toHaveCalledTool',
] as const satisfies (keyof Matchers)[];

/** Each matcher is loaded when it is first used, so that a test file with no world pays nothing for them. */
export function registerMatchers(expect: { extend(matchers: object): void }, wrap = (each: Matcher) => each): void {
  const lazy = (name: keyof Matchers): Matcher =>
    function (world, ...args) {
      return (require('./matchers') as Matchers)[name].call(this, world, ...args);
    };
  expect.extend(Object.fromEntries(NAMES.map((name) => [name, wrap(lazy(name))])));
}
