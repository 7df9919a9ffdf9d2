import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { formatAnnotations } from '../../src/report/annotations';
import { formatScenarioFailure } from '../../src/report/scenario-text';
import { appendStepSummary } from '../../src/report/step-summary';
import { summaryBlocks } from '../../src/report/summary-markdown';
import { formatSummary } from '../../src/report/summary-text';
import { applyGates } from '../../src/report/results/gates';
import { firstDivergence } from '../../src/report/results/outcomes';
import { readResults } from '../../src/report/results/read-results';
import { assembleResults } from '../../src/report/results/summarize';
import { oneLine } from '../../src/util/text/one-line';
import { callsOf, runOf, scenarioOf } from './records';

const folder = mkdtempSync(join(tmpdir(), 'scenario-reports-'));
afterAll(() => rmSync(folder, { recursive: true }));

test.each([
  [['look', 'pay'], 2],
  [['look'], 2],
  [['look', 'add', 'add'], 3],
  [['look', 'add'], undefined],
])('a run of %j parts from the closest passing one at call %s', (names, call) => {
  const failing = runOf('✗', 3, { calls: callsOf(...names) });
  const runs = [runOf('✓', 1, { calls: callsOf('add') }), runOf('✓', 2, { calls: callsOf('look', 'add') }), failing];
  const found = firstDivergence(failing, runs);
  expect(found && [found.passingRun, (found.own ?? found.other)?.number]).toEqual(call && [2, call]);
});

test('a divergence within long arguments names the one that differs', () => {
  const booking = (seat: Record<string, string>) => [
    { ...callsOf('book')[0]!, args: { note: 'x'.repeat(300), legs: [{}, seat] } },
  ];
  const runs = [runOf('✓', 1, { calls: booking({ seat: '4A' }) }), runOf('✗', 2, { calls: booking({}) })];
  expect(summaryBlocks(assembleResults([scenarioOf('', { runs })], [])).join()).toContain(
    'it called `book` with nothing for `legs/1/seat`, where run 1 had `"4A"`.',
  );
});

test('a run with no findings, as another program may write it, is headed by its outcome', () => {
  expect(formatScenarioFailure(scenarioOf('', { runs: [runOf('✗', 1, { findings: [] })] }))).toContain('Run 1: failed');
});

describe('hostile text', () => {
  const hostile = '::error::x ##[error]x ``` | <img src=x> [a](b) @x\n::stop-commands::x\r\n# x \u001b[2J';
  const world = {
    id: 'w',
    name: hostile,
    tools: [hostile, 'a'],
    collections: [hostile],
    rules: [{ text: hostile, tools: ['a'] }],
  };
  const runs = [
    runOf('✓', 1),
    runOf('✗', 2, {
      calls: callsOf(hostile),
      changes: [{ kind: 'created', path: [hostile], after: hostile, calls: [1] }],
      endState: 'other',
      reply: hostile,
      notes: [hostile],
    }),
  ];
  const texts = { name: hostile, file: hostile, project: hostile, problems: [hostile], warnings: [hostile] };
  const scenarios = [hostile, 'plain'].map((variant) => scenarioOf('', { ...texts, variant, world, runs }));
  const results = applyGates(assembleResults(scenarios, [hostile], { unusedRecordings: [hostile] }), {
    minToolCoverage: 1,
  });

  test.each([
    ['::error::x', '\\::error::x'],
    [' \u00a0\u200b::error::x', ' \u00a0\u200b\\::error::x'],
    ['a ###[error]x', 'a ###\\[error]x'],
    ['std::vector #[x]', 'std::vector #[x]'],
  ])('%j is printed as %j', (text, printed) => {
    expect([oneLine(text), oneLine(oneLine(text))]).toEqual([printed, printed]);
  });

  test('forges no command or escape sequence in the terminal', () => {
    const text = formatSummary(results, { coverage: true });
    expect(text).toContain('<img src=x>');
    expect(text).not.toMatch(/^\s*::|##\[|[^\P{Cc}\n]/mu);
  });

  test('stays inside its annotation', () => {
    const annotations = formatAnnotations(results);
    expect(annotations).toHaveLength(3);
    expect(annotations[0]).toContain('::Failed 1 of 2');
    for (const line of annotations) {
      expect(line).toMatch(/^::(error|warning) file=[^:,\n\r]+,title=[^:,\n\r]+::[^\n\r]+$/);
      expect(line).not.toContain('##[');
    }
  });

  test('is all inside code in Markdown', () => {
    const markdown = summaryBlocks(results).join('\n\n');
    const outside = markdown
      .replace(/^(`{3,})text\n[^]*?\n\1`*$/gm, '')
      .replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g, '');
    expect(markdown).toContain('<img src=x>');
    expect(outside).not.toMatch(/<img|\[a\]|@x|# x|`/);
  });
});

describe('the step summary', () => {
  const file = join(folder, 'step.md');
  const blocks = ['first', 'é'.repeat(100), 'last'];
  const addedWith = (room: number) => {
    writeFileSync(file, 'x'.repeat(2 ** 20 - room));
    appendStepSummary(blocks, file);
    expect(statSync(file).size).toBeLessThanOrEqual(2 ** 20);
    return readFileSync(file, 'utf8').slice(2 ** 20 - room);
  };

  test('is whole where it just fits', () => expect(addedWith(216)).toBe(`\n\n${blocks.join('\n\n')}\n`));
  test('is cut between blocks, and says so', () =>
    expect(addedWith(215)).toMatch(/^\n\nfirst\n\nThe rest is left out/));
  test('is left alone when full', () => expect(addedWith(20)).toBe(''));
});

describe('reading results', () => {
  const sample = join(__dirname, '../formats/results-v1.json');
  const readEdited = (edit: (content: any) => void) => {
    const content = JSON.parse(readFileSync(sample, 'utf8'));
    edit(content);
    writeFileSync(join(folder, 'results.json'), JSON.stringify(content));
    return readResults(folder);
  };

  test('the sample of version 1 opens', async () => {
    const results = await readResults(sample);
    expect(results.summary).toMatchObject({ scenarios: 2, passed: 1, failed: 1, passHatK: { 1: 0.75, 2: 0.5 } });
    expect(summaryBlocks(results).join()).toContain('Run 2 parts from passing run 1 at call 1');
  });

  test('the fewest fields that version 1 allows are enough, and stated figures are not trusted', async () => {
    const runs = [{ number: 1, outcome: 'failed', calls: [], changes: [], violations: [] }];
    const results = await readEdited(
      (content) => (content.scenarios = [{ name: 'a', file: 'a', status: 'failed', runs }]),
    );
    expect(summaryBlocks(results)[0]).toContain('0/1 scenarios passed');
  });

  test.each<[string, (content: any) => void]>([
    ['"outcome" of run 2 of scenario 1', (content) => (content.scenarios[0].runs[1].outcome = 'ok')],
    ['"calls" of run 1 of scenario 2', (content) => (content.scenarios[1].runs[0].calls = [null])],
    ['"project" of scenario 1', (content) => (content.scenarios[0].project = 1)],
    ['"shard"', (content) => (content.shard = { index: 3, count: 2 })],
    ['"version"', (content) => delete content.version],
    ['scenario 2 has passed, but', (content) => (content.scenarios[1].status = 'passed')],
  ])('damage is named: %s', async (place, edit) => {
    await expect(readEdited(edit)).rejects.toThrow(`results.json is damaged: ${place}`);
  });
});
