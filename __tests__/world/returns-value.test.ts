import { mayReturnValue } from '../../src/core/tools/returns-value';

// As text, so that no compiler or formatter changes them.
test.each<[string, boolean]>([
  ['(a) => a.b', true],
  ['(a) => a.b === function () {}', true],
  ['(a) => { if (a) return a.b; }', true],
  ['function (a) { for (const b of [, null]) { return b; } }', true],
  ['({ check(a) { return a; } }).check', true],
  ['Boolean', true],
  ['(function () {}).bind(null)', true],
  ['(a) => { a.b; }', false],
  ['(a) => { a.kind === "return" /* return */; }', false],
  ['(a) => { if (a) return; }', false],
  ['(a) => { a.some((b) => { return b; }); }', false],
  ['(a) => { a.some(function (b) { return b; }); }', false],
  ['(a) => { function b() { return 1; } b(); }', false],
  ['({ check(a) { a.b; } }).check', false],
  ['(a) => { a.b ??= 1; }', false],
])('%s may return a value: %s', (source, expected) => {
  const predicate = new Function(`return ${source}`)();
  expect([mayReturnValue(predicate), mayReturnValue(predicate)]).toEqual([expected, expected]);
});
