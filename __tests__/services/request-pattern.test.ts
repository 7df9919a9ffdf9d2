import { fitsPattern, REQUEST_PATTERN } from '../../src/core/tools/request-pattern';

test.each([
  ...['POST /refunds', 'GET /', 'PUT /orders/*/items'].map((value) => [value, true]),
  ...['post /a', 'xPOST /a', '/a', 'POST a', 'POST /a?b', 'POST /a#b', 'POST /a b', ['GET /']].map((value) => [
    value,
    false,
  ]),
])('whether %j is a pattern: %s', (value, expected) => expect(REQUEST_PATTERN[1](value)).toBe(expected));

test('the words for a pattern give an example', () => expect(REQUEST_PATTERN[0]).toContain('"POST /refunds"'));

test.each([
  ['POST /orders/*/search', 'POST', '/orders/12/search', true],
  ['POST /orders/*/search', 'PUT', '/orders/12/search', false],
  ['POST /orders/*/search', 'POST', '/orders/12/cancel', false],
  ['POST /orders/*', 'POST', '/orders/12/cancel', false],
  ['POST /orders/*', 'POST', '/orders', false],
  ['POST /orders*', 'POST', '/orders1', false],
])('whether %s fits %s %s: %s', (pattern, method, path, expected) =>
  expect(fitsPattern(pattern, { method, path })).toBe(expected),
);
