import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { say } from '../../src/cli/say';
import { writeJournal } from '../../src/hosts/suite/journal';
import { formatAnnotations } from '../../src/report/annotations';
import { isOurs } from '../../src/report/output-folder';
import { lastResults, publish } from '../../src/report/publish';
import { appendStepSummary } from '../../src/report/step-summary';
import type { Exploration } from '../../src/report/results/exploration';
import type { Review } from '../../src/report/results/review';
import { writeResults } from '../../src/report/results/results-file';
import { assembleResults } from '../../src/report/results/summarize';
import { errorAt } from '../../src/util/text/stack';
import { runOf, scenarioOf } from '../results/records';

// Each format escapes some of its middle, so the tests look for its ends.
const SECRET = 'Zq7Lead"<|%`\\>Xw9Tail';
const planted = (kind: string) => `${kind} ${SECRET}`;

const change = { kind: 'created' as const, path: [planted('path')], after: planted('value'), calls: [1] };
const args = { [planted('key')]: planted('argument') };
const run = runOf('V', 1, {
  findings: [{ kind: 'violation', text: planted('finding'), details: [planted('detail')], calls: [1] }],
  calls: [
    { number: 1, name: planted('tool'), args, result: planted('result'), status: 'ok', changes: [change] },
    { number: 2, name: 'other', args: {}, error: planted('error'), status: 'error', changes: [] },
  ],
  changes: [change],
  violations: [{ kind: 'rule', rule: planted('rule'), message: planted('violation'), call: 1, tool: 'other' }],
  notes: [planted('note')],
  conversation: [{ role: 'user', content: planted('turn'), callsBefore: 0 }],
  reply: planted('reply'),
});
const texts = { name: planted('name'), variant: planted('variant'), request: planted('request') };
const scenario = scenarioOf('', { ...texts, runs: [run], problems: [planted('late')], warnings: [planted('warning')] });
const results = assembleResults([scenario], [planted('problem')]);

let folder: string;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'redaction-'));
  jest.replaceProperty(process, 'env', { SHOP_SECRET: SECRET, GITHUB_STEP_SUMMARY: join(folder, 'step.md') });
});
afterEach(() => {
  jest.restoreAllMocks();
  rmSync(folder, { recursive: true });
});

const written = () =>
  readdirSync(folder)
    .filter((name) => name !== '.gitignore')
    .map((name) => readFileSync(join(folder, name), 'utf8'));

function expectRedacted(outputs: string[], length: number): void {
  const marks = outputs.map((text) => [text.match(/.{0,30}(Zq7Lead|Xw9Tail)/)?.[0], text.includes('[redacted]')]);
  expect(marks).toEqual(Array(length).fill([undefined, true]));
}

test("a suite's reports have no secret, whichever text held it", () => {
  const said: string[] = [];
  publish(results, { folder, say: (text) => said.push(text), coverage: true });
  expectRedacted([...written(), said.join(), formatAnnotations(results).join()], 6);
});

test("nor have an exploration's, with the results that its page shows", async () => {
  const exploration = JSON.parse(readFileSync(join(__dirname, '../formats/explore-v1.json'), 'utf8')) as Exploration;
  exploration.problems.push(planted('problem'));
  for (const finding of exploration.findings) Object.assign(finding, { tool: planted('tool'), paste: planted('code') });
  for (const probe of exploration.probes) Object.assign(probe, { scenario: planted('name') });
  writeResults(join(folder, 'results.json'), results);
  const said: string[] = [];
  publish(exploration, { folder, say: (text) => said.push(text), last: await lastResults(folder) });
  rmSync(join(folder, 'results.json'));
  expectRedacted([...written(), said.join()], 5);
});

test("nor have a review's, which needs no earlier results", async () => {
  const sample = readFileSync(join(__dirname, '../formats/review-v1.json'), 'utf8');
  const review = JSON.parse(sample.replaceAll('Be lazy.', JSON.stringify(planted('edit')).slice(1, -1))) as Review;
  const said: string[] = [];
  publish(review, { folder, say: (text) => said.push(text), last: await lastResults(folder) });
  expectRedacted([...written(), said.join()], 5);
});

test("nor has the journal, a step's summary, a command's output or a test's error", () => {
  const source = { testPath: 'a.test.ts' };
  writeJournal(folder, source, { type: 'start', index: 0, header: scenario });
  writeJournal(folder, source, { type: 'run', index: 0, run });
  writeJournal(folder, source, { type: 'problem', message: planted('problem') });
  appendStepSummary([planted('block')]);
  const said: string[] = [];
  say(planted('text'), { write: (text: string) => said.push(text) } as unknown as NodeJS.WriteStream);
  const { message, stack = '' } = errorAt(new Error(), planted('failure'));
  expectRedacted([...written(), ...said, message, stack], 5);
});

test('a variable that happens to hold a name which files are found by leaves it be', () => {
  process.env.PROJECT_KEY = 'agent-scenarios';
  const testPath = '/agent-scenarios/a.test.ts';
  writeJournal(folder, { testPath }, { type: 'input', file: '/agent-scenarios/cases.csv' });
  expect(written().map((line) => JSON.parse(line))).toMatchObject([{ testPath, file: '/agent-scenarios/cases.csv' }]);
  publish(results, { folder, say() {}, coverage: false });
  expect(isOurs(join(folder, 'results.json'))).toBe(true);
});
