import { readFileSync } from 'node:fs';
import type { Page } from 'playwright-core';
import { abridge } from '../../src/report/page/abridge';
import type { Exploration } from '../../src/report/results/exploration';
import { assembleResults } from '../../src/report/results/summarize';
import { Project, REPOSITORY, run } from '../support/project';
import { inBrowser, open, shows, texts } from './browser';
import { FAILED, PASSED, scenario, SHOP, VARIANTS, withEveryText } from './fixtures';

const FAILED_RUN = '#scenario=refunds&run=2';
const EXPLORATION: Exploration = JSON.parse(readFileSync(`${__dirname}/../formats/explore-v1.json`, 'utf8'));
const REVIEW = JSON.parse(readFileSync(`${__dirname}/../formats/review-v1.json`, 'utf8'));
const MANY = assembleResults(
  Array.from({ length: 253 }, (_, at) => scenario(`case ${at}`, at % 100 === 99 ? 'pf' : 'pp')),
  [],
);
const AXE = readFileSync(require.resolve('axe-core/axe.min.js'), 'utf8');

const names = (page: Page) => texts(page, '.row .name');
const scrolled = (page: Page, selector: string) => page.locator(selector).evaluate(({ scrollTop }) => scrollTop);

async function violationsIn(page: Page): Promise<string[]> {
  await page.evaluate(AXE);
  const tags = ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa', 'wcag22aa'];
  const { violations } = await page.evaluate((runOnly) => (window as any).axe.run({ runOnly, preload: false }), tags);
  return violations.map(({ id, nodes }: any) => `${id}: ${nodes.map(({ html }: any) => html).join(' ')}`);
}

inBrowser('finding runs in index.html', () => {
  (process.env.TAU_BENCH_DIR ? test : test.skip)(
    'on τ-bench, filters and search give what results.json holds',
    async () => {
      const project = new Project({});
      await run('npm', ['run', 'example:tau'], REPOSITORY, {
        TAU_BENCH_DIR: process.env.TAU_BENCH_DIR!,
        AGENT_SCENARIOS_OUTPUT: project.path('report'),
      });
      const results = project.results('report');
      expect(results.causes[0]).toMatchObject({
        text: 'extra cancel_reservation',
        tool: 'cancel_reservation',
        runs: { length: 24 },
      });
      expect(new Set(results.causes.flatMap(({ runs }) => runs.map((each) => JSON.stringify(each)))).size).toBe(116);

      const { page } = await open(results, '#outcome=failed&tool=cancel_reservation');
      expect(await texts(page, '.tally')).toEqual(['16 of 50 scenarios, 34 runs']);
      await page.click('.causes button');
      expect(await page.textContent('.tally')).toMatch(/, 24 runs$/);
      await page.getByLabel('Cause', { exact: true }).selectOption('');
      await page.fill('input', 'task 26');
      expect((await names(page))[0]).toBe('task 26');
      await page.fill('input', '"wrong value"');
      const wrong = results.scenarios
        .flatMap(({ runs }) => runs)
        .filter(({ findings }) => findings.some(({ kind }) => kind === 'wrong-value'));
      expect(await page.textContent('.tally')).toContain(`, ${wrong.length} runs`);
    },
  );

  test('causes lead the overview, each with a run to open', async () => {
    const { page } = await open(SHOP);
    expect((await texts(page, 'main h3'))[0]).toBe('Cause of 4 failed runs');
    await page.click('.causes a');
    await shows(page, 'refunds', 2);
  });

  test('failures come first, and under a filter a name opens a failing run', async () => {
    const { page } = await open(MANY, '#tool=refund');
    expect((await names(page)).slice(0, 3)).toEqual(['case 99', 'case 199', 'case 0']);
    const shop = await open(
      assembleResults(
        [
          scenario('mixed', 'ppf', {
            runs: [{ ...PASSED, calls: [] }, PASSED, FAILED].map((each, at) => ({ ...each, number: at + 1 })),
          }),
        ],
        [],
      ),
      '#tool=refund',
    );
    await shop.page.click('.name');
    await shows(shop.page, 'mixed', 3);
  });

  test('the link carries the filters, and back and reload keep them and the scroll position', async () => {
    const { page } = await open(MANY, '', { viewport: { width: 1280, height: 600 } });
    await page.fill('input', 'case');
    await page.getByLabel('Tool called').selectOption('refund');
    await page.click('.grid .more');
    await page.click('.name:text-is("case 150")');
    await shows(page, 'case 150', 1);
    expect(new URL(page.url()).hash).toBe('#scenario=case+150&q=case&tool=refund');
    await page.locator('main').evaluate((main) => (main.scrollTop = 60));
    await page.click('.name:text-is("case 151")');
    await shows(page, 'case 151', 1);
    const grid = await scrolled(page, '.grid');
    await page.fill('input', '151');
    for (const step of [() => page.goBack(), () => page.reload()]) {
      await step();
      await shows(page, 'case 150', 1);
      expect([await page.inputValue('input'), await scrolled(page, 'main'), await scrolled(page, '.grid')]).toEqual([
        'case',
        60,
        grid,
      ]);
    }
  });

  test('a run shows its judge, its simulated user and its texts as line diffs, and "errored" once', async () => {
    const changes = [
      { kind: 'updated' as const, path: ['a.txt'], before: 'one\ntwo\n', after: 'one\n2\n', calls: [2] },
    ];
    const conversation = PASSED.conversation.map((turn, at) =>
      at === 2 ? { ...turn, simulated: true as const } : turn,
    );
    const judged = {
      ...PASSED,
      number: 1,
      changes,
      conversation,
      judgements: [{ criterion: 'It is polite', pass: true, reason: 'It said please.' }],
    };
    const { page } = await open(assembleResults([scenario('judged', '', { runs: [judged] })], []), '#scenario=judged');
    expect(await texts(page, '[aria-label="The judge"] p')).toEqual(['met It is polite', 'It said please.']);
    expect(await texts(page, '.speech h5')).toEqual(['User', 'Agent', 'Simulated user', 'Agent']);
    expect(await texts(page, '[aria-label="Net changes"] :is(del, ins)')).toEqual(['\n- 2 │ two', '\n+ 2 │ 2']);
    expect(await texts((await open(SHOP, '#scenario=tracks')).page, '.run-head h3')).toEqual(['Run 3 errored']);
  });

  test('PageDown scrolls a run that was opened by its link, and Esc leaves a menu', async () => {
    const { page } = await open(SHOP, FAILED_RUN);
    await page.keyboard.press('PageDown');
    await page.waitForFunction(() => document.querySelector('main')!.scrollTop > 100);
    await page.getByLabel('Finding').press('Escape');
    expect(await page.locator(':focus').getAttribute('href')).toBe(FAILED_RUN);
  });

  test('on a phone on its side the grid has room, and its cells are easy to tap', async () => {
    const { page } = await open(SHOP, '', { viewport: { width: 915, height: 360 }, hasTouch: true, isMobile: true });
    const [causes, grid] = await Promise.all(['.causes', '.grid'].map((part) => page.locator(part).boundingBox()));
    expect([grid!.height > 200, causes!.y < grid!.y]).toEqual([true, true]);
    expect(await page.locator('.row .cell').first().boundingBox()).toMatchObject({ width: 44, height: 44 });
  });

  test('a review shows old beside new, with or without results', async () => {
    const review = JSON.parse(
      JSON.stringify(REVIEW).replaceAll('Be lazy.', '<img src=x>').replaceAll('No.', '<img src=y>'),
    );
    for (const results of [SHOP, assembleResults([], [])]) {
      const { page } = await open({ ...results, review } as typeof SHOP);
      expect(await page.textContent('h1')).toContain('The agent got worse in 2 of 6');
      expect(await page.textContent('[aria-label=Reviewed]')).toMatch(
        /Worse: lazy.*\+ 5 │ <img src=x>.*Recorded: passed.*add \{\}.*Now: failed.*<img src=y>/s,
      );
      expect(await page.locator('img').count()).toBe(0);
    }
  });

  test('stale scenarios are shown once for each edit', async () => {
    const stale = [{ part: 'instructions' as const, place: 'the instructions', lines: ['+ 1 │ <img src=x>'] }];
    const scenarios = ['a', 'b']
      .map((name) => scenario(name, 'pp'))
      .map((each) => ({ ...each, runs: each.runs.map((run) => ({ ...run, stale })) }));
    const { page } = await open(assembleResults(scenarios, []));
    expect(await texts(page, '[aria-label^=Stale] .list > li')).toEqual([
      expect.stringMatching(/^2 scenarios differ.*a; b.*<img src=x>$/s),
    ]);
  });

  test('an exploration is shown with its text as text, and so is what a large page leaves out', async () => {
    const exploration = withEveryText(EXPLORATION, '<img src=x>');
    const { page } = await open({ ...abridge(SHOP, 1, 0), exploration } as typeof SHOP);
    await page.getByText('To keep it as a test').click();
    await page.locator('.command').waitFor();
    expect(await page.textContent('[aria-label=Explored]')).toMatch(
      /Harm in 1 probe.*harm in 3 of 3.*✗ 3 create_return.*faults:.*1 of 2 \(0\.095 to 0\.905\)/s,
    );
    expect([await page.locator('img').count(), await page.textContent('.alerts')]).toEqual([
      0,
      expect.stringContaining('this page leaves out'),
    ]);
  });

  test.each([
    ['light', { width: 1280, height: 800 }],
    ['dark', { width: 375, height: 700 }],
  ] as const)('axe-core finds nothing against WCAG AA, in %s', async (colorScheme, viewport) => {
    const results = {
      ...SHOP,
      scenarios: [...SHOP.scenarios, ...VARIANTS.scenarios],
      exploration: EXPLORATION,
      review: REVIEW,
    };
    for (const hash of ['#outcome=failed', FAILED_RUN]) {
      const { page } = await open(results, hash, { colorScheme, viewport });
      expect(await violationsIn(page)).toEqual([]);
    }
  });
});
