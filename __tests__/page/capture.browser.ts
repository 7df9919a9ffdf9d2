import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { get } from 'node:http';
import { join } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { chromium, type Browser } from 'playwright-core';
import { asksFor, Provider, says } from '../model/provider';
import { Project, REPOSITORY, run } from '../support/project';
import { executablePath, inBrowser } from './browser';

jest.setTimeout(180_000);

const PRESET = ['--preset', 'agent-scenarios'];
const CLI = 'node_modules/agent-scenarios/dist/cli/main.js';
const FILE = 'node-server/refunds.test.ts';

const provider = new Provider();
provider.handler = ({ messages }) => {
  const { role, content } = messages.at(-1)!;
  const orderId = Number(/\d+/.exec(content)?.[0]);
  if (role === 'tool') return says(content.includes('total') ? `It cost ${JSON.parse(content).total} euros.` : content);
  if (!orderId) return says('Which order?');
  return asksFor(/refund/i.test(content) ? 'refund_order' : 'get_order', JSON.stringify({ orderId }));
};
const live = () => ({ OPENAI_BASE_URL: provider.url, OPENAI_API_KEY: 'sk-test-0123456789abcdef' });

function example(): Project {
  const project = new Project({});
  for (const part of ['node-server', 'model.ts'])
    cpSync(join(REPOSITORY, 'examples', part), project.path(part), { recursive: true });
  return project;
}

const stops: (() => unknown)[] = [];
afterEach(() => stops.splice(0).forEach((stop) => stop()));

/** `script` gives the command a real terminal. */
function inTerminal(project: Project, env: object = {}) {
  const command = ['exec', process.execPath, CLI, 'capture', FILE, ...PRESET].join(' ');
  const { PATH, HOME } = process.env;
  const child = spawn('script', ['--quiet', '--return', '--command', command, '/dev/null'], {
    cwd: project.folder,
    env: { PATH, HOME, TERM: 'xterm', ...live(), ...env },
  });
  stops.push(() => child.kill());
  let [screen, read] = ['', 0];
  child.stdout.setEncoding('utf8').on('data', (text) => (screen += stripVTControlCharacters(text)));
  return {
    type: (keys: string) => child.stdin.write(keys),
    ended: once(child, 'close').then(([code]) => code),
    screen: () => screen,
    /** Waits for this to be shown after what was last waited for. */
    async shows(pattern: RegExp): Promise<string> {
      for (const deadline = Date.now() + 90_000; Date.now() < deadline && child.exitCode === null;) {
        const found = pattern.exec(screen.slice(read));
        if (found) return ((read += found.index + found[0].length), found[1] ?? found[0]);
        await new Promise((resolve) => setTimeout(resolve, 50));
      }
      throw new Error(`${pattern} was not shown:\n${screen}`);
    },
  };
}

const OPEN = /Open or reload (\S+)/;

inBrowser('capture', () => {
  let browser: Browser;
  beforeAll(async () => {
    await provider.start();
    browser = await chromium.launch({ executablePath, args: ['--disable-quic'] });
  });
  afterAll(async () => {
    provider.stop();
    await browser.close();
  });

  async function shopAt(url: string) {
    const page = await browser.newPage();
    await page.goto(url);
    async function submit(label: string, value: string, shown: string) {
      await page.getByLabel(label).fill(value);
      await page.keyboard.press('Enter');
      await page.getByText(shown).waitFor();
    }
    return { page, submit };
  }

  test('keeps what was clicked, said and done, drops the rest, and resets the world in between', async () => {
    const project = example();
    const before = project.read(FILE);
    const terminal = inTerminal(project);
    const url = await terminal.shows(OPEN);
    const { page, submit } = await shopAt(url);
    await page.getByText('Order 2: 15 euros, paid').waitFor();
    terminal.type('too early\r');
    await terminal.shows(/no conversation to keep/);

    await submit('Message', 'Refund order 1', 'Order 1: 40 euros, refunded');
    await terminal.shows(
      /You said "Refund order 1"[^]*call refund_order {orderId: 1}|call refund_order { orderId: 1 }/,
    );
    await terminal.shows(/~ db\/orders\/1\/status {2}"paid" → "refunded"/);
    terminal.type('drop\r');
    await terminal.shows(OPEN);

    await page.reload();
    await page.getByText('Order 1: 40 euros, paid').waitFor();
    await submit('Total', '70', 'Order 3: 70 euros, paid');
    await submit('Message', "I'd like my money back", 'Which order?');
    await submit('Message', 'Refund order 3', 'Order 3: 70 euros, refunded');
    terminal.type('an order is refunded\r');
    await terminal.shows(/already\. Type another name/);
    terminal.type('a new order is refunded\r');
    await terminal.shows(/written, strong +a new order is refunded/);
    await terminal.shows(OPEN);

    await page.reload();
    await submit('Message', 'What did order 2 cost?', 'It cost 15 euros.');
    expect([await page.getByText('Order 3').count(), await page.context().cookies()]).toEqual([0, []]);
    const statusWith = (headers: object) =>
      once(get(`${url}/orders`, { headers: { ...headers } }), 'response').then(([{ statusCode }]) => statusCode);
    const asked = [{}, { origin: 'https://other.example.com' }, { host: 'other.example.com' }];
    expect(await Promise.all(asked.map(statusWith))).toEqual([200, 403, 403]);
    terminal.type('a price is told\r');
    await terminal.shows(OPEN);
    terminal.type('\u0004');
    expect([await terminal.ended, terminal.screen()]).toEqual([0, expect.stringContaining('2 conversations kept.')]);

    const after = project.read(FILE);
    expect(after.slice(0, before.length)).toBe(before);
    expect(after).toContain(`shop('a new order is refunded', {
  state: (state) => {
    state.db.orders['3'] = { id: 3, user_id: 1, total: 70, status: 'paid' };
  },
  request: "I'd like my money back",
  turns: ['Refund order 3'],
  expect: {
    changes: {
      db: { orders: { updated: { 3: { status: 'refunded' } } } },`);
    expect(after).toContain(`shop('a price is told', {
  request: 'What did order 2 cost?',
  expect: { changes: {}, reply: { number: 15 } },
});`);
    // The example's cookie is a UUID.
    const stored = readdirSync(project.path('node-server'), { recursive: true, withFileTypes: true }).filter((entry) =>
      entry.isFile(),
    );
    expect(
      stored.filter(({ parentPath, name }) =>
        /[\da-f]{8}-[\da-f]{4}-/.test(readFileSync(join(parentPath, name), 'utf8')),
      ),
    ).toEqual([]);

    provider.takeCount();
    const replay = await project.jest(PRESET, { AGENT_SCENARIOS_MODE: 'replay' });
    expect([replay.output.match(/Tests: .*/)?.[0], provider.takeCount()]).toEqual([
      expect.stringContaining('5 passed, 5 total'),
      0,
    ]);
    await expect(fetch(url)).rejects.toThrow();
  });

  test("a conversation that the file's agent does not reproduce gets no checks, and is not lost", async () => {
    const project = example();
    project.write({
      'node-server/world.ts': project.read('node-server/world.ts').replace('message: request', "message: 'Hello'"),
    });
    const terminal = inTerminal(project);
    const { submit } = await shopAt(await terminal.shows(OPEN));
    await submit('Message', 'Refund order 1', 'euros, refunded');
    terminal.type('kept\r');
    await terminal.shows(/NOT WRITTEN +kept\s+Played through the scenario's "agent", it ends otherwise/);
    await terminal.shows(OPEN);
    terminal.type('\u0003');
    expect(await terminal.ended).toBe(1);
    expect(project.read(FILE)).toContain("shop('kept', {\n  request: 'Refund order 1',\n  expect: 'draft',\n});");
  });
});

inBrowser('capture, if it is interrupted', () => {
  test('keeps the conversation that it was proving, as a draft', async () => {
    const project = example();
    const model = new Provider();
    await model.start();
    stops.push(() => model.stop());
    let asked = 0;
    model.handler = () => (asked++ === 0 ? says('Hello.') : undefined);
    const terminal = inTerminal(project, { OPENAI_BASE_URL: model.url });
    await fetch(`${await terminal.shows(OPEN)}/chat`, { method: 'POST', body: '{"message":"Hi"}' });
    terminal.type('kept\r');
    while (asked < 2) await new Promise((resolve) => setTimeout(resolve, 50));
    // The first ends the input, and the second is a signal.
    terminal.type('\u0003');
    await new Promise((resolve) => setTimeout(resolve, 500));
    terminal.type('\u0003');
    await terminal.ended;
    expect(project.read(FILE)).toContain("shop('kept', {\n  request: 'Hi',\n  expect: 'draft',\n});");
  });
});

test('capture says what it needs', async () => {
  const project = new Project({
    'a.test.js': `const { defineWorld, scenario } = require('agent-scenarios');
      scenario('a', { world: defineWorld({ observe: 'all' }), agent: () => 'Hi', expect: 'draft' });`,
  });
  const capturing = (...args: string[]) => run(process.execPath, [CLI, 'capture', ...args], project.folder);
  expect(
    await Promise.all([capturing(...PRESET), capturing('b.test.js'), capturing('a.test.js', ...PRESET)]),
  ).toMatchObject(
    ['takes a test file first', '"b.test.js" is no file', 'a world that has a "server"'].map((words) => ({
      code: 2,
      output: expect.stringContaining(words),
    })),
  );
});
