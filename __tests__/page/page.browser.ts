import type { Page } from 'playwright-core';
import { PAGE_MARK } from '../../src/report/output-folder';
import { formatPage } from '../../src/report/page/format-page';
import { assembleResults } from '../../src/report/results/summarize';
import { inBrowser, open, shows, texts } from './browser';
import { call, FAILED, scenario, SHOP, VARIANTS, withEveryText } from './fixtures';

const HOSTILE = `</script><!--<script>console.log(1)</script><img src=x onerror=console.log(2)>"'&amp;#&run=9%\u2028\u2029\u202e\0\ud800$&${'W'.repeat(150)}`;
const NARROW = { viewport: { width: 375, height: 700 } };
const FAILED_RUN = '#scenario=refunds&run=2';

const names = (page: Page) => texts(page, '.row .name');
const focused = (page: Page) => page.locator(':focus');

async function unfoldAll(page: Page): Promise<void> {
  await page.evaluate(async () => {
    const closed = [...document.querySelectorAll('details')];
    await Promise.all(closed.map((each) => new Promise((done) => ((each.ontoggle = done), (each.open = true)))));
  });
}

test('the page is marked as ours, and holds the results unchanged in a form that cannot end their element', () => {
  const results = withEveryText(SHOP, HOSTILE);
  const html = formatPage(JSON.stringify(results));
  expect(html.slice(0, 300)).toContain(PAGE_MARK);
  const [, data = ''] = /id="results">(.*?)<\/script>/s.exec(html) ?? [];
  expect(data).not.toMatch(/[<\u2028\u2029]/);
  expect(JSON.parse(data)).toEqual(results);
  expect(html).not.toContain('<!--');
  expect(html).not.toMatch(/\brequire\(/);
});

inBrowser('index.html, opened from disk', () => {
  test('the overview has the score, the grid, the plot, gates, coverage and doubts', async () => {
    const { page } = await open(SHOP);
    expect(await texts(page, 'h1')).toEqual(['1/4 scenarios passed, 2 failed, 1 errored']);
    expect(await texts(page, 'header .notice')).toEqual([
      'broken.test.ts could not be run',
      'Gate missed: minScenarios is 20, and 4 scenarios ran',
    ]);
    expect(await texts(page, '.row .cells')).toEqual(['✓✗✓', '✗✗✗', '✓✓!✓', '✓✓✓']);
    expect(await texts(page, '.cause')).toEqual(['1 wrong value', '1 wrong value', 'errored', '1 doubt']);
    const figures = ['0.667', '0.667', '0.583', '0.750', '0.500', '0.750', 'unavailable', 'unavailable'];
    expect(await texts(page, '.plot td')).toEqual(figures);
    const plotted = await page.evaluate(() => {
      const levels = [...document.querySelectorAll('.plot line')].map((line) => Number(line.getAttribute('y1')));
      const heights = [...document.querySelectorAll('.all circle')].map((dot) => Number(dot.getAttribute('cy')));
      return heights.map((y) => ((y - levels[0]!) / (levels.at(-1)! - levels[0]!)).toFixed(3));
    });
    expect(plotted).toEqual(['0.667', '0.583', '0.500']);
    expect(await texts(page, '[aria-label^=Coverage] li')).toContain('Tools never called: ban');
    expect(await page.textContent('main')).toMatch(/Nothing is asserted.*old\.json/);
  });

  test('it is green only if nothing is amiss, and draws results that have no runs', async () => {
    const sound = [scenario('greets', 'p')];
    const verdict = async (results: typeof SHOP) => texts((await open(results)).page, 'header .badge');
    expect(await verdict(assembleResults(sound, []))).toEqual(['passed']);
    expect(await verdict(assembleResults(sound, ['A file could not be run']))).toEqual(['failed']);
    const unstarted = assembleResults([scenario('greets', '', { problems: ['A hook threw'] })], []);
    const { page } = await open({ ...unstarted, shard: { index: 1, count: 2 } });
    expect(await page.textContent('body')).toMatch(/shard 1 of 2.*pass\^k is unavailable/);
    await page.click('.name');
    await page.locator('main .notice', { hasText: 'A hook threw' }).waitFor();
  });

  test('a run shows expected beside actual, the guilty call in its conversation, and where it went astray', async () => {
    const { page } = await open(SHOP, FAILED_RUN);
    expect(await texts(page, '.run-head > *')).toEqual([
      'Run 2 failed: 1 wrong value',
      '2 calls · 1.5 s · 1,230 tokens · cost 0.0123',
    ]);
    expect(await texts(page, '.finding mark')).toEqual(['40', '400']);
    const [expected, actual] = await Promise.all(
      ['passed', 'failed'].map((side) => page.locator(`.finding .${side}`).boundingBox()),
    );
    expect(actual!.y).toBe(expected!.y);
    expect(await texts(page, '.strip button')).toEqual(['! get_order', '✗ refund']);
    const story = () => texts(page, '.speech p, .tool');
    expect(await story()).toEqual(['Refund B-7', 'get_order', 'Are you sure?', 'Yes', 'refund', 'Done']);
    expect(await texts(page, '.call.guilty .changes li')).toEqual(['~ orders/B-7/refunded  0 → 400']);
    expect(await page.textContent('[data-call="1"]')).toMatch(/fault before the write.*Gateway down/);
    expect(await page.textContent('main')).toMatch(/never read.*differs from run 1 at call 2.*npx jest -t refunds/);

    await page.click('.blame');
    expect(await focused(page).textContent()).toMatch(/^2refund✗ guilty/);
    await page.getByText('Model traffic').click();
    expect(await story()).toEqual(['Refund B-7', 'Looking it up', 'get_order', 'refund']);
    await unfoldAll(page);
    expect(await texts(page, '.end-states .cells')).toEqual(['✓ 1✓ 3', '✗ 2']);
    expect(await page.textContent('.timeline')).toMatch(/Be brief.*"amount": 400/s);
  });

  test('long values and end states are cut down to what differs', async () => {
    const long = (total: number) => `{ note: "${'same words '.repeat(30)}", total: ${total} }`;
    const logged = { kind: 'created' as const, path: ['log', 0], after: 'seen', calls: [1] };
    const record = scenario('refunds', 'pf');
    for (const run of record.runs) run.changes = [logged, ...run.changes];
    record.runs[1]!.findings = [{ ...FAILED.findings[0]!, expected: long(1), actual: long(2) }];
    const { page } = await open(assembleResults([record], []), FAILED_RUN);
    expect(await page.textContent('.finding .failed pre')).toMatch(/^.{40,60}….{30,60}total: 2 }$/);
    await page.click('.failed > pre .fold');
    expect(await page.textContent('.finding .failed pre')).toBe(long(2));
    await unfoldAll(page);
    expect(await texts(page, '.end-states > li > div')).toEqual(
      [40, 400].map((amount) => `~ orders/B-7/refunded  0 → ${amount}and the 1 change that all have`),
    );
  });

  test('search and filters narrow the grid, alone and together', async () => {
    const { page } = await open(SHOP);
    const search = async (text: string) => (await page.fill('input', text), names(page));
    expect(await search('CANC')).toEqual(['cancels']);
    expect(await search('gateway refunds')).toEqual(['refunds']);
    expect(await texts(page, '.cell:not(.faded)')).toEqual(['✗']);
    expect(await search('"down gateway"')).toEqual([]);
    await page.getByText('Clear the filters').click();
    const chips = { Failed: ['refunds', 'cancels'], Flaky: ['refunds'], Errored: ['tracks'], Passed: ['greets'] };
    for (const [chip, shown] of Object.entries(chips)) {
      await page.locator('.filters button', { hasText: chip }).click();
      expect(await names(page)).toEqual(shown);
    }
    await page.getByLabel('Finding').selectOption('provider');
    expect(await names(page)).toEqual([]);
    await page.locator('.causes button', { hasText: 'wrong refund' }).click();
    expect(await texts(page, '.tally')).toEqual(['2 of 4 scenarios, 4 runs']);
  });

  test('a doubt is there once and whole, with links to its first scenarios', async () => {
    const warning = `<b>It</b> cannot fire, ${'and this says why, '.repeat(30)}so here is the remedy. [impossible-args]`;
    const warned = ['a', 'b', 'c', 'd', 'e'].map((name) => scenario(name, 'p', { warnings: [warning] }));
    const { page } = await open(assembleResults(warned, []));
    expect(await texts(page, '[aria-label^=Doubt] :is(h3, p)')).toEqual([
      'Doubt, in a; b; c; and others:',
      warning,
      'It affects 5 scenarios.',
    ]);
    expect(await texts(page, '[aria-label^=Doubt] a')).toEqual(['a', 'b', 'c']);
  });

  test('variants stand side by side, and can be filtered', async () => {
    const { page } = await open(VARIANTS);
    expect(await texts(page, '[aria-label=Variants] [scope=col]')).toEqual(['large', 'small']);
    expect(await texts(page, '[aria-label=Variants] tr:has-text("pass^1") td')).toEqual(['1.000', '0.333']);
    expect(await texts(page, '[aria-label=Variants] .cells')).toEqual(['✓✓✓', '✓✗✗']);
    await page.getByLabel('Variant', { exact: true }).selectOption('small');
    expect(await names(page)).toEqual(['refunds [small]']);
  });

  test('a link reaches one run, also on reload and back, and says when it cannot', async () => {
    const twins = assembleResults([...SHOP.scenarios, scenario('refunds', 'pppf', { file: 'twin.test.ts' })], []);
    const { page } = await open(twins);
    await page.click('.name:text("refunds") >> nth=0');
    await shows(page, 'refunds', 2);
    await page.click('.row .cell.failed >> nth=-1');
    await shows(page, 'refunds', 4);
    await page.reload();
    await shows(page, 'refunds', 4);
    expect(await page.textContent('.scenario')).toContain('twin.test.ts:3');
    await page.goBack();
    await shows(page, 'refunds', 2);
    for (const [hash, notice] of [
      ['#scenario=refunds&run=9', 'has no run 9'],
      ['#scenario=%E0%A4%A', 'has no scenario'],
    ]) {
      await page.evaluate((hash) => (location.hash = hash!), hash);
      await page.getByRole('alert').filter({ hasText: notice }).waitFor();
    }
  });

  test.each([
    ['wide', {}],
    ['narrow', NARROW],
  ])('it works by keyboard alone, on a %s screen', async (_, options) => {
    const { page } = await open(SHOP, '', options);
    const press = async (...keys: string[]) => {
      for (const key of keys) await page.keyboard.press(key);
    };
    // The title, the theme, the search, five verdicts and four menus come before the grid.
    await press(...Array<string>(13).fill('Tab'), 'ArrowRight', 'ArrowRight');
    expect(await focused(page).getAttribute('href')).toBe(FAILED_RUN);
    await press('Enter');
    await shows(page, 'refunds', 2);
    await press('g', 'Enter');
    await page.locator('.guilty').getByText('Arguments').waitFor();
    await press('j');
    await shows(page, 'cancels', 1);
    await press('k');
    await shows(page, 'refunds', 2);
    await press('k');
    await shows(page, 'tracks', 3);
    await press('Escape');
    expect(await focused(page).getAttribute('href')).toBe('#scenario=tracks&run=3');
    await press('/', 'g', 'r', 'e', 'e', 'Enter', 'Enter');
    await shows(page, 'greets', 1);
  });

  test.each(['light', 'dark'] as const)('in %s, all text has a contrast of 4.5 or more', async (colorScheme) => {
    const { page } = await open(SHOP, FAILED_RUN, { colorScheme });
    const measure = () =>
      page.evaluate(() => {
        const luminance = (colour: string) =>
          [0.2126, 0.7152, 0.0722].reduce((sum, weight, index) => {
            const part = Number(colour.match(/\d+/g)![index]) / 255;
            return sum + weight * (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
          }, 0.05);
        const behind = (element: Element): number => {
          const colour = getComputedStyle(element).backgroundColor;
          return colour.startsWith('rgba') ? behind(element.parentElement!) : luminance(colour);
        };
        const faint = [...document.querySelectorAll('body *')].filter((element) => {
          const ratio = luminance(getComputedStyle(element).color) / behind(element);
          return element.firstChild instanceof Text && Math.max(ratio, 1 / ratio) < 4.5;
        });
        return { dark: behind(document.body) < 0.5, faint: faint.map((element) => element.outerHTML) };
      });
    expect(await measure()).toEqual({ dark: colorScheme === 'dark', faint: [] });
    await page.click('.theme');
    await page.click('.back');
    await page.locator('.plot').waitFor();
    expect(await measure()).toEqual({ dark: colorScheme !== 'dark', faint: [] });
  });

  test('hostile text in every field stays text, and nothing scrolls sideways at 375 px', async () => {
    const results = withEveryText({ ...SHOP, scenarios: [...SHOP.scenarios, ...VARIANTS.scenarios] }, HOSTILE);
    const { page } = await open(results, '', NARROW);
    const check = async () => {
      await unfoldAll(page);
      const text = await page.textContent('main');
      expect(text).toContain('</script><!--<script>console.log(1)</script><img src=x');
      expect(text).not.toContain('\u202e');
      expect(await page.locator('img, script').count()).toBe(0);
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(375);
    };
    await check();
    await page.click('.row .cell.failed');
    await page.locator('.finding').waitFor();
    await check();
    await page.reload();
    await page.getByText('Model traffic').click();
    await check();
  });

  test('its policy refuses requests and markup', async () => {
    const { page, complaints } = await open(SHOP);
    const refused = await page.evaluate(() => {
      const refusal = new Promise((done) => (document.onsecuritypolicyviolation = (e) => done(e.effectiveDirective)));
      return fetch('data:,text').then(
        () => 'fetched',
        () => refusal,
      );
    });
    expect(refused).toBe('connect-src');
    await expect(page.evaluate(() => (document.body.innerHTML = '<b>'))).rejects.toThrow('TrustedHTML');
    await page.close();
    complaints.length = 0;
  });

  test('10,000 runs of 10 calls are drawn a part at a time, and any one can be found', async () => {
    const calls = Array.from({ length: 10 }, (_, index) => call(index + 1, `tool_${index}`));
    const scenarios = Array.from({ length: 1800 }, (_, index) => scenario(`case ${index}`, 'ppfpp'));
    scenarios.unshift(scenario('repeated', `${'p'.repeat(999)}f`));
    for (const run of scenarios.flatMap(({ runs }) => runs)) run.calls = calls;
    scenarios[1700]!.runs[2]!.notes = ['needle'];
    const { page } = await open(assembleResults(scenarios, []));
    expect(await texts(page, '.tally')).toEqual(['1,801 scenarios, 10,000 runs']);
    expect(await page.locator('*').count()).toBeLessThan(2000);
    await page.click('.grid .more');
    expect(await names(page)).toHaveLength(200);
    await page.click('[aria-label="1 failed"]');
    await shows(page, 'repeated', 1000);
    expect(await page.locator('.picker .cell').count()).toBe(1000);
    await page.fill('input', 'needle');
    await page.click('.name');
    await shows(page, 'case 1699', 3);
  });

  test('the guilty call is reached in a run of 2,000 calls', async () => {
    const calls = Array.from({ length: 2000 }, (_, index) => call(index + 1, `tool_${index % 2}`));
    const run = { ...FAILED, number: 1, calls, findings: [{ ...FAILED.findings[0]!, calls: [700] }] };
    const { page } = await open(assembleResults([scenario('loops', '', { runs: [run] })], []), '#scenario=loops');
    expect(await page.locator('.call').count()).toBeLessThan(200);
    await page.click('.strip .guilty');
    expect(await focused(page).locator('.number').textContent()).toBe('700');
  });
});
