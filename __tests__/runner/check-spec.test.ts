import { checkSpec } from '../../src/run/check-spec';

test.each([
  [{ prompt: 'Go' }, 'request'],
  [{ input: 'Go' }, 'request'],
  [{ messages: [] }, 'turns'],
  [{ trials: 3 }, 'runs'],
  [{ expect: { output: 'Done' } }, 'reply'],
])("for another tool's name in %j, ours is suggested", (spec, name) => {
  expect(() => checkSpec('Scenario', spec)).toThrow(`Did you mean "${name}"?`);
});

test('for a name that is like none, all are listed', () => {
  expect(() => checkSpec('Scenario', { zzzzzzzz: 1 })).toThrow(/Choose from: .*idleOk.*\.$/);
});
