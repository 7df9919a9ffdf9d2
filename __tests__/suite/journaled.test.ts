import type { JournalEvent } from '../../src/hosts/suite/journal';
import { Journaled } from '../../src/hosts/suite/journaled';
import { scenarioOf } from '../results/records';

/** One try, with a run for each mark. */
function tried(marks: string, { minPassRate = 1, ends = true } = {}): JournalEvent[] {
  const { runs, problems, status: _, ...header } = scenarioOf(marks, { name: 'adds', minPassRate });
  return [
    { type: 'declare', index: 0, title: 'adds' },
    { type: 'start', index: 0, header },
    ...runs.map((run) => ({ type: 'run' as const, index: 0, run })),
    ...(ends ? [{ type: 'end' as const, index: 0, problems }] : []),
  ];
}
const LATE: JournalEvent = { type: 'late', index: 0, message: 'a late call' };

function recordOf(...events: JournalEvent[]) {
  const journaled = new Journaled('/nowhere');
  for (const event of events) journaled.add({ testPath: '/nowhere/a.test.js', ...event });
  return journaled.scenarios[0]?.record;
}

test.each([
  ['✓', '✓', 'passed'],
  ['!', '✓', 'errored'],
  ['✓', '!', 'errored'],
  ['✗', '✓', 'failed'],
  ['!', '✗', 'failed'],
])('a try of %s and then one of %s has %s, with both runs', (first, second, status) => {
  expect(recordOf(...tried(first), ...tried(second))).toMatchObject({ status, runs: [{ number: 1 }, { number: 2 }] });
});

test('a try that did not finish has errored, though the next passes', () => {
  expect(recordOf(...tried('✓', { ends: false }), ...tried('✓'))).toMatchObject({
    status: 'errored',
    problems: [expect.stringContaining('did not finish')],
  });
});

test('a second try does not raise the pass rate of the first', () => {
  const half = { minPassRate: 0.5 };
  expect(recordOf(...tried('✗✗', half), ...tried('✓✓', half))?.status).toBe('failed');
});

test('what comes late fails a scenario, after its end, before it, or with none', () => {
  const [end, ...before] = tried('✓').reverse();
  before.reverse();
  for (const events of [[end!, LATE], [LATE, end!], [LATE]])
    expect(recordOf(...before, ...events)).toMatchObject({
      status: 'failed',
      problems: expect.arrayContaining(['a late call']),
    });
});

test('a run that comes again after the end is judged again', () => {
  const [run] = scenarioOf('L').runs;
  expect(recordOf(...tried('✓'), { type: 'run', index: 0, run: run! })?.status).toBe('failed');
});

test('a scenario that never started has no record', () => {
  expect(recordOf({ type: 'declare', index: 0, title: 'adds' })).toBeUndefined();
});

test('the worst try comes first, with its runs, and warnings are kept only if there are any', () => {
  const outcomes = (...events: JournalEvent[]) => recordOf(...events)?.runs.map(({ outcome }) => outcome);
  expect(outcomes(...tried('✓'), ...tried('!'), ...tried('✗'))).toEqual(['failed', 'passed', 'errored']);
  expect(recordOf(...tried('✓'))).not.toHaveProperty('warnings');
  expect(recordOf(...tried('✓'))).toMatchObject({ file: 'a.test.js', status: 'passed', problems: [] });
});

test('a lone try keeps the numbers of the runs that finished, and has errored although one failed', () => {
  const [declare, start, , second] = tried('✓✗');
  expect(recordOf(declare!, start!, second!)).toMatchObject({ status: 'errored', runs: [{ number: 2 }] });
});

test('only an end gives a record, with its problems and warnings', () => {
  const journaled = new Journaled('/');
  const end: JournalEvent = { type: 'end', index: 0, problems: ['wrong'], warnings: ['odd'] };
  const records = [end, ...tried('✓', { ends: false }), LATE, end].map((event) =>
    journaled.add({ testPath: '/in/a.test.js', ...event }),
  );
  expect(records.slice(0, -1)).toEqual(Array(5).fill(undefined));
  expect(records.at(-1)).toMatchObject({ file: 'in/a.test.js', problems: ['a late call', 'wrong'], warnings: ['odd'] });
});

test('scenarios are kept apart by project, file and index, and what belongs to none is kept by itself', () => {
  const journaled = new Journaled('/');
  const add = (event: object, more = {}) => journaled.add({ testPath: '/a', ...event, ...more } as never);
  add({ type: 'command', key: '', stage: 'started' }, { testPath: '/task' });
  add({ type: 'problem', message: 'outside' }, { testPath: '/task' });
  add(tried('')[1]!);
  for (const more of [{}, { project: 'p' }, { testPath: '/b' }, { index: 1 }]) add(tried('')[0]!, more);
  for (const file of ['one.csv', 'two.csv']) add({ type: 'input', file });
  add({ type: 'positions', scenarios: [1, null, 0] });
  expect(journaled.scenarios.map(({ position, tries }) => [position, tries.length])).toEqual([
    [2, 0],
    [undefined, 0],
    [undefined, 0],
    [0, 0],
  ]);
  expect([journaled.problems, [...journaled.inputs]]).toEqual([
    ['outside'],
    [
      ['/a', new Set(['one.csv', 'two.csv'])],
      ['/b', new Set()],
    ],
  ]);
});

test("a host's problem joins the last try, or makes one", () => {
  const problemsAfter = (events: JournalEvent[]) => {
    const journaled = new Journaled('/');
    for (const event of events) journaled.add({ testPath: '/a', ...event });
    const [scenario] = journaled.scenarios;
    scenario!.addProblems(['hook'], scenarioOf(''));
    return [scenario!.tries.map(({ problems }) => problems), scenario!.record?.problems, scenario!.record?.runs.length];
  };
  expect(problemsAfter([...tried('✓'), ...tried('✓'), ...tried('✓')])).toEqual([[[], [], ['hook']], ['hook'], 3]);
  expect(problemsAfter(tried('').slice(0, 1))).toEqual([[['hook']], ['hook'], 0]);
});
