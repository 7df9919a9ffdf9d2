import { Collector } from '../../src/jest/reporter/collector';
import type { JournalEvent } from '../../src/jest/journal';
import { scenarioOf } from '../results/records';

const testPath = '/nowhere/a.test.js';
const passing = (warnings?: string[]): JournalEvent[] => [
  { type: 'declare', index: 0, title: 'twin' },
  { type: 'start', index: 0, header: scenarioOf('', { name: 'twin' }) },
  { type: 'end', index: 0, status: 'passed', problems: [], warnings },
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

test('a scenario that never started is skipped or failed by its position, and in doubt without one', () => {
  const unstarted = (...more: JournalEvent[]) =>
    collect([{ type: 'declare', index: 0, title: 'twin' }, ...more], ['twin pending', 'twin failed']);
  expect(unstarted(at(0, null))).toMatchObject({ scenarios: [], problems: [] });
  expect(unstarted(at(null, 0))).toMatchObject({ scenarios: [{ status: 'failed' }], problems: [] });
  expect(unstarted()).toMatchObject({ scenarios: [], problems: [expect.stringContaining('Either may be')] });
});

test('the warnings of every try at a file are kept', () => {
  const { scenarios } = collect([...passing(['first']), ...passing(['first', 'second'])], ['twin passed']);
  expect(scenarios[0]?.warnings).toEqual(['first', 'second']);
});
