import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium, type Browser, type BrowserContextOptions, type Page } from 'playwright-core';
import type { Results } from '../../src';
import { formatPage } from '../../src/report/page/format-page';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'chrome.exe'];

export const executablePath =
  process.env.CHROMIUM_PATH ||
  (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((folder) => NAMES.map((name) => join(folder, name)))
    .find((file) => existsSync(file));

if (!executablePath) process.stderr.write('The page is not tested: put Chromium on PATH, or set CHROMIUM_PATH.\n');

export const inBrowser = executablePath ? describe : describe.skip;

let browser: Browser | undefined;
let folder: string | undefined;
let written = 0;
const opened: { page: Page; complaints: string[] }[] = [];

/** Whatever else a test is about, the page must not have made a request, thrown, or run into its own policy. */
afterEach(async () => {
  const pages = opened.splice(0);
  for (const { page } of pages) await page.context().close();
  expect(pages.flatMap(({ complaints }) => complaints)).toEqual([]);
});

afterAll(async () => {
  await browser?.close();
  if (folder) rmSync(folder, { recursive: true, force: true });
});

export async function open(results: Results, hash = '', options: BrowserContextOptions = {}) {
  folder ??= mkdtempSync(join(tmpdir(), 'scenario-page-'));
  const file = join(folder, `${++written}.html`);
  writeFileSync(file, formatPage(JSON.stringify(results)));
  const url = pathToFileURL(file).href;

  browser ??= await chromium.launch({ executablePath, args: ['--disable-quic'] });
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, offline: true, ...options });
  page.setDefaultTimeout(20_000);
  const complaints: string[] = [];
  opened.push({ page, complaints });
  page.on('request', (request) => request.url().startsWith(url) || complaints.push(request.url()));
  page.on('pageerror', (error) => complaints.push(error.message));
  page.on('console', (message) => complaints.push(message.text()));
  await page.goto(url + hash);
  return { page, complaints };
}

export const texts = (page: Page, selector: string) => page.locator(selector).allTextContents();

/** Waits until the page shows this run, since a change of address is acted on a moment later. */
export async function shows(page: Page, scenario: string, run: number): Promise<void> {
  await page
    .locator('main', { has: page.getByRole('heading', { name: scenario, exact: true, level: 2 }) })
    .locator('.run-head', { hasText: `Run ${run} ` })
    .waitFor();
}
