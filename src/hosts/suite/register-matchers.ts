type Matchers = typeof import('./matchers');

const NAMES = [
  'toHaveChangedOnly',
  'toHaveChanged',
  'toBeUnchanged',
  'toEndLike',
  'toHaveCalledTool',
] as const satisfies (keyof Matchers)[];

/** Each matcher is loaded when it is first used, so that a test file with no world pays nothing for them. */
export function registerMatchers(expect: { extend(matchers: object): void }): void {
  const lazy = (name: keyof Matchers) =>
    function (this: { isNot?: boolean }, ...args: unknown[]): unknown {
      return Reflect.apply((require('./matchers') as Matchers)[name], this, args);
    };
  expect.extend(Object.fromEntries(NAMES.map((name) => [name, lazy(name)])));
}
