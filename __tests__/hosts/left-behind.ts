import { fails, passes } from '../e2e/cases';

export const leaving = (work: string) =>
  `addsOne(NAME, { runs: 2, agent: async (run) => { if (run.number === 2) { ${work} } await add(run); } });`;

export const LEFT_BEHIND = [
  fails(
    'a violation on a second world',
    leaving('await refund({ world: shop.create() });'),
    'passed failed',
    'in a world made with create()',
  ),
  fails(
    'a violation on a shared world',
    leaving('await refund({ world: shared });'),
    'passed failed',
    'needs an earlier approve',
  ),
  passes(
    'a second world that is not enforced',
    leaving('await refund({ world: shop.create(undefined, { enforce: false }) });'),
    'passed passed',
  ),
  fails(
    "a call on an unref'd timer of a minute",
    leaving('setTimeout(() => add(run).catch(() => {}), 60000).unref();'),
    'passed failed',
    'after the end',
  ),
  fails(
    'a throw from a timer',
    leaving("setTimeout(() => { throw new Error('Tick'); }); await sleep(20);"),
    'passed failed',
    'Tick',
  ),
  fails(
    'a rejection that nothing handles',
    leaving("Promise.reject(new Error('Lost')); await sleep(20);"),
    'passed failed',
    'Lost',
  ),
  passes(
    'a timer that is cleared, or does nothing',
    leaving('clearTimeout(setTimeout(() => refund(run), 50)); setTimeout(() => {}, 60000).unref();'),
    'passed passed',
  ),
];

/** Each is the last scenario of a file, whose worker is stopped soon after. */
export const LAST = [
  fails(
    'a call deferred in the last scenario',
    leaving('setTimeout(() => refund(run), 300);'),
    'passed failed',
    'after the end',
  ),
  fails(
    'a call after two promised timers',
    leaving(
      "const { setTimeout: wait } = process.getBuiltinModule('node:timers/promises'); wait(100).then(() => wait(100)).then(() => refund(run)).catch(() => {});",
    ),
    'passed failed',
    'after the end',
  ),
  fails(
    'a throw deferred in the last scenario',
    leaving("setTimeout(() => { throw new Error('Tock'); }, 200);"),
    'passed failed',
    'Tock',
  ),
  fails(
    'a write after a slow answer in the last scenario',
    leaving('void fetch(process.env.SLOW_URL).then(() => add(run)).catch(() => {});'),
    'passed failed',
    'after the end',
  ),
  fails(
    'a write after a child process in the last scenario',
    leaving(
      "process.getBuiltinModule('node:child_process').execFile(process.execPath, ['-e', '0'], () => add(run).catch(() => {}));",
    ),
    'passed failed',
    'after the end',
  ),
];
