import { Collector } from '../../src/hosts/suite/reporting/collector';
import type { JournalEvent } from '../../src/hosts/suite/journal';
import { scenarioOf } from '../results/records';

const testPath = '/nowhere/a.test.js';
const passing = (warnings?: string[]): JournalEvent[] => [
  { type: 'declare', index: 0, title: 'twin' },
  { type: 'start', index: 0, header: scenarioOf('', { name: 'twin' }) },
  { type: 'end', index: 0, problems: [], warnings },
];
const at = (...scenarios: (number | null)[]): JournalEvent => ({ type: 'positions', scenarios });

/** `tests` are Jest's results, each as "title status". */
function collect(events: JournalEvent[], tests: string[]) {
  const collector = new Collector('/nowhere');
  for (const event of events) collector.add({ testPath, ...event });
  const testResults = tests.map((test) => {
    const [title = '', status = ''] = test.split(' ');
    return { title, fullName: title, status, failureMessages: status === 'failed' ? ['Error: no'] : [] };
  });
  collector.addFileResult({ testFilePath: testPath, testResults }, { id: 'only' });
  return collector.finish({}).results;
}

test.each([
  ['passed', [], at(0, null)],
  ['failed', ['Error: no'], at(null, 0)],
])('of two tests with one name, a scenario is %s as its own is', (status, problems, positions) => {
  const { scenarios } = collect([...passing(), positions], ['twin passed', 'twin failed']);
  expect(scenarios).toMatchObject([{ status, problems }]);
});

test.each([
  ['no positions', []],
  ["a position that is another test's", [at(null, null, 0)]],
])('with %s, the failure of a namesake counts', (_, positions) => {
  const { scenarios } = collect([...passing(), ...positions], ['twin passed', 'twin failed', 'other passed']);
  expect(scenarios).toMatchObject([{ status: 'failed', problems: [expect.stringContaining('Rename'), 'Error: no'] }]);
});

test('a scenario that never started is skipped or failed by its position, and failed without one', () => {
  const unstarted = (...more: JournalEvent[]) =>
    collect([{ type: 'declare', index: 0, title: 'twin' }, ...more], ['twin pending', 'twin failed']);
  expect(unstarted(at(0, null))).toMatchObject({ scenarios: [], problems: [] });
  expect(unstarted(at(null, 0))).toMatchObject({ scenarios: [{ status: 'failed' }], problems: [] });
  expect(unstarted()).toMatchObject({
    scenarios: [{ status: 'failed', problems: [expect.stringContaining('Rename'), 'Error: no'] }],
  });
});

test("with no positions, a scenario that never started is not blamed for another scenario's failure", () => {
  const skipped: JournalEvent = { type: 'declare', index: 1, title: 'twin' };
  expect(collect([...passing(), skipped], ['twin failed']).scenarios).toHaveLength(1);
});

test('the warnings of every try at a file are kept', () => {
  const { scenarios } = collect([...passing(['first']), ...passing(['first', 'second'])], ['twin passed']);
  expect(scenarios[0]?.warnings).toEqual(['first', 'second']);
});

const PASSED = { title: 'twin', fullName: 'twin', status: 'passed', failureMessages: [] };

function collector(events: object[], result: object = {}, project: any = { id: 'only' }) {
  const made = new Collector('/nowhere');
  for (const event of events) made.add({ testPath, ...event } as never);
  made.addFileResult({ testFilePath: testPath, testResults: [PASSED], ...result }, project);
  return made;
}

test.each<[object, string]>([
  [{ testExecError: { message: ' \x1b[31mIt broke\x1b[0m\nin two \n    at there', stack: 'no' } }, 'It broke\nin two'],
  [{ testExecError: { message: '', stack: 'Its stack' }, failureMessage: 'no' }, 'Its stack'],
  [{ testExecError: { message: '' }, failureMessage: 'x'.repeat(3000) }, 'x'.repeat(2000)],
  [{ testExecError: { message: '' } }, ''],
])('a file that fails as a whole is a problem: %#', (result, reason) => {
  expect(collector(passing(), result).finish({}).results.problems).toEqual([`a.test.js failed as a whole: ${reason}`]);
});

test.each<[string, object[], object, string | undefined, boolean]>([
  ['a scenario ran', passing(), {}, undefined, true],
  ['there is none', [], {}, undefined, false],
  ['it was skipped', passing().slice(0, 1), {}, undefined, false],
  ['its file failed', passing().slice(0, 1), { testExecError: { message: 'No' } }, undefined, true],
  ['another file failed', [], { testExecError: { message: 'No' } }, undefined, false],
  ['Jest stopped before it', passing().slice(0, 1), {}, 'Stopped', true],
  ['Jest stopped, with none', [], {}, 'Stopped', false],
])('whether there is anything to report, where %s', (_, events, result, cutShort, expected) => {
  const { anyRan, results } = collector(events, result).finish({}, cutShort);
  expect([anyRan, results.problems.includes('Stopped')]).toEqual([expected, cutShort !== undefined]);
});

test('what went wrong after the tests is a problem', () => {
  const [clean, late] = [collector(passing()), collector([...passing(), { type: 'problem', message: 'Late' }])];
  expect([clean.failedAfterTests, late.failedAfterTests, late.finishedFiles]).toEqual([false, true, 1]);
  expect([clean, late].map((each) => each.finish({}).results.problems)).toEqual([[], ['Late']]);
  expect(clean.finish({ root: 'here' }).results).toMatchObject({ root: 'here', unusedRecordings: undefined });
});

test("a project's failure counts only against its own scenarios, which come in the order of their file", () => {
  const of = (project: string, index: number) => passing().map((event) => ({ ...event, project, index }));
  const testResults = [{ ...PASSED, status: 'failed' }];
  const made = collector(
    [...of('two', 2), ...of('two', 1).map(named('first')), ...of('one', 0)],
    { testResults },
    { id: 'one', displayName: { name: 'One' } },
  );
  const { scenarios } = made.finish({}).results;
  expect(
    scenarios.map(({ name, status, problems, ...rest }) => [name, status, problems, 'project' in rest && rest.project]),
  ).toEqual([
    ['first', 'passed', [], false],
    ['twin', 'passed', [], false],
    ['twin', 'failed', [''], 'One'],
  ]);
});

function named(name: string) {
  return (event: any) => (event.header ? { ...event, header: { ...event.header, name } } : event);
}

test('a scenario that a hook kept from starting is recorded under its name', () => {
  const testResults = [{ ...PASSED, fullName: 'group twin', status: 'failed', failureMessages: ['In a hook'] }];
  expect(collector(passing().slice(0, 1), { testResults }).finish({}).results.scenarios).toMatchObject([
    { name: 'group twin', title: 'twin', file: 'a.test.js', plannedRuns: 0, problems: ['In a hook'], runs: [] },
  ]);
});
