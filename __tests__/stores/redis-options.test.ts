import { explain } from '../../src/edge/explain';
import { redisStore } from '../../src/edge/stores';
import { defineWorld } from '../../src/index';

test('with no server on PATH, the message says how to get one', () => {
  const { PATH } = process.env;
  process.env.PATH = __dirname;
  try {
    expect(() => redisStore()).toThrow(/found neither.*apt install redis-server.*brew install redis/);
  } finally {
    process.env.PATH = PATH;
  }
});

test.each([
  [{ setup: 'SET a b' }, '"setup" must be a list of commands, each a list of words'],
  [{ setup: ['SET', 'a', 'b'] }, '"setup" must be a list of commands'],
  [{ setup: [[]] }, '"setup" must be a list of commands'],
  [{ setup: [['SET', 'a', { b: 1 }]] }, '"setup" must be a list of commands'],
  [{ env: 'A=b' }, '"env" must be the name of a variable'],
  [{ from: 'dump.rdb' }, 'unknown option "from"'],
])('%j is refused', (options: any, message) => {
  expect(() => redisStore(options)).toThrow(message);
});

test("the refusal of Redis's port names the store", () => {
  const effect = { kind: 'network', url: 'tcp://cache.invalid:6379' } as const;
  expect(explain({ effect, reason: 'undeclared' }, 'the agent')).toContain('Give the world a redisStore(), or');
});

test.each([
  ['bull:q:*', 'bull:q:meta', true],
  ['bull:*:meta', 'bull:a:b:meta', true],
  ['(db 1) *', '(db 1) a\nb', true],
  ['bull:q:*', 'bull:quick:1', false],
  ['bull:q:*', 'my:bull:q:1', false],
  ['bull:*:meta', 'bull:q:metadata', false],
  ['*.log', 'a-log', false],
  ['[ab]*', 'a', false],
])('in ignore, whether %j covers the key %j is %j', async (pattern, key, isCovered) => {
  const world = await defineWorld({
    state: { cache: {} as Record<string, string> },
    ignore: [['cache', pattern]],
    tools: (tool) => ({ set: tool({ run: (_, { state }) => void (state.cache[key] = 'x') }) }),
  }).create();
  await world.tools.set();
  (isCovered ? expect(world) : expect(world).not).toBeUnchanged();
});
