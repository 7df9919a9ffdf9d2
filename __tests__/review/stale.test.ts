import { formatAnnotations } from '../../src/report/annotations';
import { summaryBlocks } from '../../src/report/summary-markdown';
import { formatSummary } from '../../src/report/summary-text';
import { assembleResults } from '../../src/report/results/summarize';
import { counter, loop, play } from '../model/stage';

async function stale(name: string, before: object, after: object) {
  await play(before, 'record', { name });
  return play(after, 'replay', { name });
}

test('every report says once what differs, wherever in a prompt it stands', async () => {
  const scenarios = [];
  for (let at = 0; at < 45; at++) {
    const prompt = (last: string) => ({ agent: loop({ system: `${'Hello\n'.repeat(at)}${last}` }) });
    scenarios.push(await stale(`s${at}`, prompt('Be brief.'), prompt('Be <b>kind</b>.')));
  }
  const results = assembleResults(scenarios, []);
  const reports = [formatSummary(results), summaryBlocks(results).join('\n'), formatAnnotations(results).join('\n')];
  for (const report of reports) {
    expect(report).toMatch(
      /45 scenarios differ in `?the instructions`?, as in `?s0[^]*- 1 │ Be brief[^]*agent-scenarios review/,
    );
    expect(report.match(/kind/g)).toHaveLength(1);
    expect(report.split('\n').length).toBeLessThan(40);
  }
});

test('a changed result shows the call, both results and the changes so far, and may be a bug', async () => {
  const changed = await stale('result', {}, { world: counter(2) });
  expect(changed.text).toMatch(
    /In the result of add:\s+add \{\} returned\s+- 1\s+\+ 2\s+Changes so far:\s+~ count {2}0 → 2[^]*If the new result is right, and no bug, record/,
  );
  const summary = formatSummary(assembleResults([changed], []));
  expect(summary).toMatch(/1 scenario differs in the result of add[^]*count {2}0 → 2[^]*may be a bug/);
  expect(summary).not.toContain('refresh');
});

test('a changed request of the user is no edit', async () => {
  const { runs } = await stale('request', {}, { request: 'Add one, please' });
  expect(runs[0]!.stale).toEqual([
    { part: 'conversation', place: 'a message of the user', lines: ['- "Add one"', '+ "Add one, please"'] },
  ]);
});
