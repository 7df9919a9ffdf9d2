import { Scope } from '../../src/util/scope/run-scope';

const turn = () => new Promise((resolve) => setImmediate(resolve));

test('it settles after tracked work, failed work, and the work that those lead to', async () => {
  const scope = new Scope();
  const done: string[] = [];
  const work = (name: string) =>
    scope.track(
      turn()
        .then(turn)
        .then(() => done.push(name)),
    );
  void scope.track(Promise.reject(new Error('No'))).catch(() => work('first').then(() => work('second')));
  await scope.settle();
  expect(done).toEqual(['first', 'second']);
});

test('work that never ends holds it up only until it is aborted', async () => {
  const scope = new Scope();
  void scope.track(new Promise(() => {}));
  const settled = scope.settle().then(() => 'settled');
  expect(
    await Promise.race([
      settled,
      turn()
        .then(turn)
        .then(() => 'waiting'),
    ]),
  ).toBe('waiting');
  scope.abort(new Error('Cut off'));
  expect([await settled, scope.signal.aborted]).toEqual(['settled', true]);
});

test('every clean-up runs, whichever fails, their errors are given, and events are heard after the end', async () => {
  const scope = new Scope<{ kind: 'a' } | { kind: 'b' }>();
  const seen: string[] = [];
  scope.on('a', ({ kind }) => seen.push(kind));
  scope.onEnd(() => JSON.parse('{'));
  scope.onEnd(() => turn().then(() => seen.push('cleaned')));
  scope.onEnd(() => Promise.reject('later'));
  expect(await scope.end()).toEqual([expect.objectContaining({ name: 'SyntaxError' }), 'later']);
  scope.emit({ kind: 'b' });
  scope.emit({ kind: 'a' });
  expect([seen, scope.ended]).toEqual([['cleaned', 'a'], true]);
});
