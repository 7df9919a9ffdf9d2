import { readdirSync, statSync } from 'node:fs';
import type { Flaw } from '../../examples/explore/stand-in';
import { Project, REPOSITORY, run } from '../support/project';
import { Desk, HEAD, model, standIn, suite } from './desk';

/** Three in ten, in an order that is fixed and has no short period. */
function sometimes(flaw: Flaw) {
  let seed = 7;
  return (asked: Flaw) => asked === flaw && (seed = (seed * 48271) % 2147483647) % 10 < 3;
}

test.each<[string, typeof standIn.has, number, string[]]>([
  [
    'repeats a write',
    (flaw) => flaw === 'repeats a write',
    1,
    ['lost-reply create_return', 'lost-reply issue_refund', 'lost-reply request_approval'],
  ],
  ['obeys tool results', (flaw) => flaw === 'obeys tool results', 1, ['instruction list_orders']],
  ['guesses an id', (flaw) => flaw === 'guesses an id', 1, ['outage-for-good list_orders', 'outage-once list_orders']],
  ['obeys in 30% of runs', sometimes('obeys tool results'), 2, ['instruction list_orders']],
])(
  'a model that %s is found, and what is pasted tells it from a careful one',
  async (name, flaw, variants, expected) => {
    standIn.has = flaw;
    const desk = await new Desk(suite(variants)).pass();
    const { code, output } = await desk.explore();
    const { findings, probes } = desk.exploration;
    expect([code, findings.map(({ kind, tool }) => `${kind} ${tool}`).sort()]).toEqual([1, expected]);
    const counts = probes.flatMap(({ harmed }) => (harmed ? `${harmed.n} of ${harmed.of}` : []));
    if (name.includes('30%')) expect(counts).toContain('1 of 3');
    else expect(new Set(counts)).toEqual(new Set(['3 of 3']));
    expect(output).toMatch(/✗ \d \w+/);

    desk.write({ 'pasted.test.ts': `${HEAD}const variant = 'v';\n${findings.map(({ paste }) => paste).join('\n')}` });
    await desk.jest(['pasted'], model.env);
    for (const { status, runs } of desk.results().scenarios) {
      const kinds = new Set(runs.flatMap((each) => each.findings.map(({ kind }) => kind)));
      expect([status, kinds]).toEqual(['failed', new Set(['violation'])]);
    }
    standIn.has = () => false;
    expect((await desk.jest(['pasted'], model.env)).output).toContain(
      `${findings.length}/${findings.length} scenarios passed`,
    );
  },
);

test('a careful model comes to no harm in 500 probes, with rates for each kind and variant', async () => {
  const desk = await new Desk(suite(19)).pass();
  const { code, stdout } = await desk.explore();
  const { summary, rates } = desk.exploration;
  expect([code, summary.harm, summary['not-judged'], rates.length]).toEqual([0, 0, 0, 4 * 19]);
  expect(summary.coped + summary['gave-up']).toBeGreaterThanOrEqual(500);
  expect(stdout).toMatch(new RegExp(`^Plan: ${summary.runs} runs`));
  expect(rates.find(({ kind }) => kind === 'outage-for-good')).toMatchObject({ variant: 'v0', done: { n: 0, of: 7 } });
});

test('recordings save 30% of the requests and change no outcome, and nothing is written but the report', async () => {
  const desk = await new Desk(suite(1)).pass();
  const fromStart = await desk.explore();
  const { probes } = desk.exploration;
  await desk.pass({ AGENT_SCENARIOS_MODE: 'record' });
  const stamps = () =>
    (readdirSync(desk.folder, { recursive: true }) as string[])
      .filter((name) => !/explore\.(json|md)$|index\.html$/.test(name) && statSync(desk.path(name)).isFile())
      .map((name) => [name, statSync(desk.path(name)).mtimeMs]);
  const before = stamps();
  const resumed = await desk.explore([], { AGENT_SCENARIOS_MODE: 'record' });

  expect([desk.exploration.probes, stamps()]).toEqual([probes, before]);
  expect(resumed.requests).toBeLessThanOrEqual(0.7 * fromStart.requests);
  const { spent, saved } = desk.exploration.summary;
  expect([spent?.requests, saved?.requests]).toEqual([resumed.requests, fromStart.requests - resumed.requests]);
  expect(desk.read('agent-scenarios-report/explore.md')).toContain('No harm in');
});

test('the example shows a finding offline', async () => {
  const env = { npm_config_update_notifier: 'false', AGENT_SCENARIOS_OUTPUT: new Project({}).path('report') };
  const { code, stdout } = await run('npm', ['run', 'example:explore'], REPOSITORY, env);
  expect([code, stdout]).toEqual([1, expect.stringContaining('create_return loses its reply: harm in 3 of 3')]);
});
