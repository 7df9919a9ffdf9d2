// Each use of another package's private parts must fail loudly when those change.
import { EventEmitter } from 'node:events';
import { Socket } from 'node:net';
import { Pool } from 'undici';
import { endQuietly } from '../../src/edge/hooks/postgres-sockets';
import { checkHelpers } from '../../src/hosts/jest/loading/helper-edits';
import { Collector } from '../../src/hosts/suite/reporting/collector';
import { VitestHost } from '../../src/hosts/vitest/vitest-host';
import { intercept } from '../../src/util/intercept';
import { acting } from '../containment/support';
import { PAY, playCode } from '../whole-app/support';

test("a compiler's helper that has changed is refused, each time", () => {
  const check = (sample: string) => () => checkHelpers('a compiler', [['old text', 'ours']], () => sample);
  expect(check('new text')).toThrow('a compiler, whose helpers have changed');
  expect(check('new text')).toThrow('a compiler, whose helpers have changed');
  expect(check('the old text')).not.toThrow();
});

test("a request that waited in undici's pool is given to no run, whatever the name of the pool's listener", async () => {
  const base = Object.getPrototypeOf(Pool.prototype);
  const listener = base[Object.getOwnPropertySymbols(base).find(({ description }) => description === 'onDrain')!];
  const { name } = listener;
  const pool = new Pool(PAY, { connections: 1 });
  const send = () => pool.request({ method: 'POST', path: '/refunds' }).then(({ body }) => body.text());
  Object.defineProperty(listener, 'name', { value: 'renamed' });
  const { text } = await playCode(() => Promise.all([send(), send()]).catch(() => ''), {
    runs: 3,
    expect: { changes: 'any', reply: () => true },
  }).finally(() => Object.defineProperty(listener, 'name', { value: name }));
  expect(text).toContain('cannot be told whose it is');
});

describe("the end of a store's connection", () => {
  function ending(listener: (client: EventEmitter) => void) {
    const socket = new Socket();
    const client = Object.assign(new EventEmitter(), { connection: { stream: socket } });
    endQuietly(socket);
    return () => socket.on('close', () => listener(client)).emit('close');
  }
  const lost = new Error('Lost');

  test("is no error of pg's client or pool", () => {
    const heard = jest.fn();
    const pool = new EventEmitter().on('error', heard);
    ending((client) => [client.emit('error', lost), pool.emit('error', lost, client)])();
    expect(heard).not.toHaveBeenCalled();
  });

  test('hides no other error, and leaves all emitters as they were', () => {
    const { emit } = EventEmitter.prototype;
    expect(ending(() => new EventEmitter().emit('error', lost, 'more'))).toThrow('Lost');
    expect(EventEmitter.prototype.emit).toBe(emit);
  });
});

test('a function that cannot be hooked is named', () => {
  expect(() => intercept(Object.freeze({ emit() {} }), 'emit', (call) => call())).toThrow('cannot watch "emit"');
});

test.each([
  ['passed', [expect.stringContaining('the runner reported no failure')]],
  ['failed', []],
])('a test that was failed from outside, and that the runner reports as %s', (status, problems) => {
  const collector = new Collector('/');
  collector.add({ type: 'failed', testPath: '/a.test.js', project: 'one' });
  const testResults = [{ title: 'a', fullName: 'a', status, failureMessages: [] }];
  collector.addFileResult({ testFilePath: '/a.test.js', testResults }, { id: 'one' });
  expect([collector.checkFailedFiles(), collector.finish({}).results.problems]).toEqual([problems, problems]);
});

test("a Vitest that keeps a group's tests or hooks elsewhere is refused", () => {
  const vitest = { test() {}, getCurrentSuite: () => ({ tasks: [] }), getHooks: () => ({}) };
  const host = new (VitestHost as any)(vitest, { maxConcurrency: 1 }, { filepath: '/a.test.js' }, {});
  expect(() => host.declare({ title: 'a', concurrency: 0 })).toThrow('cannot find the test');
  expect(() => host.markHooks({})).toThrow("cannot find a group's hooks");
});

test("in a run under Jest, a clone has the sandbox's own classes", async () => {
  function clone() {
    const cycle: any = { list: [new Map([[1, { at: new Date() }]])] };
    const copy = structuredClone(Object.assign(cycle, { cycle }));
    const parts = [copy.cycle, copy.list, copy.list[0], copy.list[0].get(1).at];
    return [Object, Array, Map, Date].map((each, at) => parts[at].constructor === each);
  }
  expect([(await acting(clone)).result, clone()]).toEqual([Array(4).fill(true), Array(4).fill(false)]);
});
