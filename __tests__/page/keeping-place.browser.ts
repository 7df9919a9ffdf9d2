import { readFileSync } from 'node:fs';
import type { Page } from 'playwright-core';
import { assembleResults } from '../../src/report/results/summarize';
import { postgresStore, sqliteStore } from '../../src/edge/stores';
import { defineWorld } from '../../src';
import { play } from '../model/stage';
import { inBrowser, open, shows, texts } from './browser';
import { call, FAILED, PASSED, scenario, SHOP } from './fixtures';

const EXPLORATION = JSON.parse(readFileSync(`${__dirname}/../formats/explore-v1.json`, 'utf8'));
const withRuns = (name: string, ...runs: object[]) =>
  scenario(name, '', { runs: runs.map((run, at) => ({ ...FAILED, ...run, number: at + 1 })) });
const CRASHED = { findings: [{ kind: 'crash', text: 'it threw', calls: [] }] };
const MIXED = assembleResults([withRuns('a', {}), withRuns('b', CRASHED), withRuns('c', {})], []);

inBrowser('the page', () => {
  test('is as it was after a reload, and after going on and back', async () => {
    const calls = Array.from({ length: 200 }, (_, at) => call(at + 1, 'look', { result: 'long '.repeat(900) }));
    const { page } = await open(
      assembleResults([withRuns('long', { calls }), withRuns('other', {})], []),
      '#scenario=long',
    );
    await page.getByRole('button', { name: 'Calls only' }).click();
    await page.click('[aria-label="What happened"] .more');
    await page.click('[data-call="180"] summary');
    await page.getByRole('button', { name: /Show all/ }).click();
    const stateOf = (each: Page) =>
      each.locator('main').evaluate((main) => [main.scrollTop, main.scrollHeight, main.innerText]);
    const before = await stateOf(page);
    expect(before[0]).toBeGreaterThan(1000);

    await page.reload();
    expect(await stateOf(page)).toEqual(before);
    await page.click('.name:text-is("other")');
    await shows(page, 'other', 1);
    await page.getByRole('button', { name: 'Model traffic' }).click();
    await page.goBack();
    await shows(page, 'long', 1);
    expect(await stateOf(page)).toEqual(before);
  });

  test('leads with harm, in its header and on the scenario, and lists what gave up', async () => {
    const kettle = scenario('a kettle is taken back', 'ppp', { line: 12 });
    const results = assembleResults([kettle, scenario('a blanket is cancelled', 'ppp', { line: 18 })], []);
    const { page } = await open({ ...results, exploration: EXPLORATION } as typeof SHOP, '', {
      viewport: { width: 375, height: 700 },
    });
    expect(await texts(page, 'header :is(.badge, h1)')).toEqual(['harm', 'Harm in 1 probe, in 1 finding.']);
    expect(await texts(page, '.row .cause')).toEqual(['harm in 1 probe']);
    await page.getByText('Gave up, in 4 probes').click();
    await page.getByText('a blanket is cancelled, when cancel_order is down for good').waitFor();
    expect(
      await page
        .locator('[aria-label=Rates] th')
        .first()
        .evaluate((cell) => getComputedStyle(cell).overflowWrap),
    ).toBe('normal');
    await page.click('.row.failed .name');
    await page.getByText('it does harm when create_return loses its reply').waitFor();
  });

  test("keeps to a cause from its example on, by key or by mouse, and names a run's causes", async () => {
    const { page } = await open(MIXED);
    await page.click('.causes a');
    await shows(page, 'a', 1);
    await page.getByText('Cause: wrong refund').waitFor();
    await page.keyboard.press('j');
    await shows(page, 'c', 1);
    await page.getByRole('button', { name: 'Previous failure' }).click();
    await shows(page, 'a', 1);
    await page.getByRole('button', { name: 'Next failure' }).click();
    await shows(page, 'c', 1);
  });

  test('keeps its filters on the way to the overview, and drops them for an address that has none', async () => {
    const { page } = await open(MIXED, '#scenario=a&cause=wrong+refund');
    await page.click('.back');
    await page.getByRole('heading', { name: 'Overview' }).waitFor();
    expect(await texts(page, '.row .name')).toEqual(['a', 'c']);
    await page.evaluate(() => (location.hash = '#scenario=b'));
    await shows(page, 'b', 1);
    expect(await texts(page, '.row .name')).toEqual(['a', 'b', 'c']);
  });

  test('goes round the guilty calls with g', async () => {
    const calls = [1, 2, 3].map((number) => call(number, 'pay'));
    const findings = [{ kind: 'violation', text: 'paid', calls: [1, 3] }];
    const { page } = await open(assembleResults([withRuns('a', { calls, findings })], []), '#scenario=a');
    for (const number of ['1', '3', '1']) {
      await page.keyboard.press('g');
      expect(await texts(page, ':focus .number')).toEqual([number]);
    }
  });

  test('gives its filters to a link that is opened in another tab', async () => {
    const { page } = await open(MIXED, '#cause=wrong+refund');
    const [tab] = await Promise.all([
      page.context().waitForEvent('page'),
      page.click('.row .cell', { modifiers: ['ControlOrMeta'] }),
    ]);
    await shows(tab, 'a', 1);
    expect(await texts(tab, '.row .name')).toEqual(['a', 'c']);
  });

  test('does not hold up a call that failed as the right one', async () => {
    const passing = { ...PASSED, changes: [], calls: [call(1, 'refund', { status: 'error', error: 'No' })] };
    const { page } = await open(assembleResults([withRuns('a', {}, passing)], []), '#scenario=a&run=1');
    expect(await page.textContent('[aria-label^="Where it parts"]')).toMatch(
      /That run changed nothing.*This call failed/s,
    );
  });

  test('says what is not known of a call, and does not state its likeliest status as a fact', async () => {
    const calls = [
      call(1, 'look', { unknown: 'ran' }),
      call(2, 'pay', { unknown: 'outcome', status: 'error' }),
      call(3, 'end'),
    ];
    const { page } = await open(assembleResults([withRuns('a', { calls, findings: [] })], []), '#scenario=a');
    expect(await texts(page, '.call .badge')).toEqual([
      'not known whether it ran',
      'not known how it ended',
      'probably error',
    ]);
    expect(await texts(page, '.strip button')).toEqual(['? look', '? pay', 'end']);
  });

  test.each([sqliteStore, postgresStore])("names the columns of a row's key", async (store) => {
    const db = store({
      setup:
        'create table cart (shopper int, sku text, primary key (shopper, sku)); create table other (a int, b int, primary key (a, b))',
    });
    const run = () => {
      const [client, insert] = [
        db.client as Record<string, (sql: string) => unknown>,
        "insert into cart values (3, 'mug')",
      ];
      return Promise.resolve(store === sqliteStore ? client.exec!(insert) : client.query!(insert)).then(() => 'ok');
    };
    const world = defineWorld({ stores: { db }, tools: (tool) => ({ add: tool({ run }) }) });
    const record = await play({ world, expect: { changes: {} } });
    const { page } = await open(assembleResults([record], []), '#scenario=adds');
    expect(await page.getByText('A row of').allTextContents()).toEqual(['A row of db/cart is named by shopper,sku']);
  });

  test.each(['reservation_id', "can't", 'can’t', '“I can’t”'])('finds %s', async (q) => {
    const wanted = withRuns('wanted', { calls: [call(1, 'get', { args: { reservation_id: 1 } })], reply: 'I can’t.' });
    const { page } = await open(assembleResults([wanted, withRuns('other', {})], []), `#${new URLSearchParams({ q })}`);
    expect(await texts(page, '.row .name')).toEqual(['wanted']);
  });
});
