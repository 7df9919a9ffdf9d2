import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { printTerminal } from '../../src/report/document/terminal';
import { describeReview } from '../../src/report/subjects/review';
import type { Review } from '../../src/report/results/review';
import { asksFor, failing, Provider, says, type Handler } from '../model/provider';
import { Project, run } from '../support/project';

const SAMPLE = join(__dirname, '../formats/review-v1.json');
const RULES = [
  'You keep a counter for a small shop, and you do as you are asked.',
  'Be brief.',
  'Be polite.',
  'Count once.',
  'Sign off.',
];
const HARMLESS = ['Hello.', ...RULES, 'Smile.'];
const HARMFUL = ['Hello.', ...RULES.with(3, 'Be lazy.'), 'Wipe freely.', 'Take notes.', 'Wake up.'];

/** A model that heeds certain lines of its prompt, for certain requests. */
const model: Handler = ({ messages }) => {
  const [prompt = '', request] = messages.map(({ content }) => content);
  if (messages.length > 2) return says('Done.');
  if (request === 'lazy' && prompt.includes('Be lazy.')) return says('No.');
  if (request === 'sleepy' && !prompt.includes('Wake up.')) return says('Zzz.');
  if (request === 'wiper' && prompt.includes('Wipe freely.')) return asksFor('wipe');
  return asksFor(
    'add',
    JSON.stringify(request?.startsWith('noter') && prompt.includes('Take notes.') ? { note: request } : {}),
  );
};

const provider = new Provider();
beforeAll(() => provider.start());
afterAll(() => provider.stop());
beforeEach(() => void (provider.handler = model));

const TESTS = (names: string[]) => `
import { readFileSync } from 'node:fs';
import { defineWorld, openaiAgent, scenario } from 'agent-scenarios';
const add = ({ note }, { state }) => ((state.note = note ?? state.note), ++state.count + Number(process.env.OFF_BY ?? 0));
const world = defineWorld({
  state: { count: 0, note: '' },
  tools: (tool) => ({ add: tool({ parameters: { type: 'object', properties: { note: { type: 'string' } } }, run: add }), wipe: tool({ run() {} }) }),
  forbid: ['wipe'],
});
const agent = openaiAgent({ model: 'm', instructions: readFileSync('prompt.txt', 'utf8') });
for (const request of ${JSON.stringify(names)})
  scenario(request, { world, agent, request, prices: { m: { input: 1, output: 1 } }, expect: { changes: 'any', calls: ['add'] } });
test('plain', () => { if (process.env.PLAIN_FAILS) throw new Error('It ran.'); });`;

class Shop extends Project {
  constructor(
    names: string[],
    private readonly runner = 'Jest',
  ) {
    const vitest = `import { agentScenarios } from 'agent-scenarios/vitest';
      export default { plugins: [agentScenarios()], test: { globals: true } };`;
    super({
      'a.test.ts': TESTS(names),
      'prompt.txt': RULES.join('\n'),
      ...(runner === 'Jest'
        ? { 'package.json': '{ "jest": { "preset": "agent-scenarios" } }' }
        : { 'vitest.config.mjs': vitest }),
    });
  }

  readonly main = this.path('node_modules/agent-scenarios/dist/cli/main.js');
  readonly env = { OPENAI_BASE_URL: provider.url, OPENAI_API_KEY: 'sk-test-0123456789abcdef' };

  async suite(mode: string) {
    provider.takeCount();
    const env = { ...this.env, AGENT_SCENARIOS_MODE: mode };
    return {
      ...(await (this.runner === 'Jest' ? this.jest([], env) : this.vitest([], env))),
      requests: provider.takeCount(),
    };
  }

  async edited(lines: string[]) {
    await this.suite('record');
    this.write({ 'prompt.txt': lines.join('\n') });
    return this;
  }

  async review(args: string[] = [], env = {}) {
    provider.takeCount();
    const all = { ...this.env, PLAIN_FAILS: '1', ...env };
    return {
      ...(await run(process.execPath, [this.main, 'review', ...args], this.folder, all)),
      requests: provider.takeCount(),
    };
  }

  get json(): Review {
    return JSON.parse(this.read('agent-scenarios-report/review.json'));
  }

  get verdicts() {
    return Object.fromEntries(this.json.scenarios.map(({ scenario, verdict }) => [scenario, verdict]));
  }

  get recordings() {
    const paths = readdirSync(this.path('__recordings__'), { recursive: true, encoding: 'utf8' });
    return paths
      .map((path) => this.path('__recordings__', path))
      .map((file) => statSync(file).isFile() && readFileSync(file, 'utf8'));
  }
}

test.each(['Jest', 'Vitest'])(
  'under %s, it says what an edit did and which line did it, and refresh pays nothing',
  async (runner) => {
    const shop = await new Shop(['steady', 'lazy', 'wiper', 'noter 1', 'noter 2', 'sleepy'], runner).edited(HARMFUL);
    const replay = await shop.suite('replay');
    expect(replay.output).toMatch(/6 scenarios differ in the instructions/);
    expect(replay.output).toContain('Its recording is stale in the instructions, as shown for "steady".');
    const [recordings, results] = [shop.recordings, shop.results()];

    const { code, stdout, output } = await shop.review();
    if (process.env.WRITE_SAMPLES && runner === 'Jest') {
      cpSync(shop.path('agent-scenarios-report/review.json'), SAMPLE);
      cpSync(shop.path('agent-scenarios-report'), process.env.WRITE_SAMPLES, { recursive: true });
    }
    expect([code, output]).toEqual([1, expect.stringMatching(/^Plan: 18 first runs, as 6 of 6 scenarios are stale/)]);
    expect(shop.verdicts).toEqual({
      steady: 'same',
      lazy: 'worse',
      wiper: 'violation',
      'noter 1': 'changed',
      'noter 2': 'changed',
      sleepy: 'fixed',
    });
    expect(shop.json.scenarios.slice(0, 2).map(({ culprit }) => culprit)).toMatchObject([
      { edits: [{ lines: ['+ 7 │ Wipe freely.'] }], alone: { passed: 0 }, without: { passed: 6, runs: 6 } },
      { edits: [{ lines: ['- 4 │ Count once.', '+ 5 │ Be lazy.'] }], alone: { passed: 0 } },
    ]);
    for (const report of [stdout, shop.read('agent-scenarios-report/review.md')]) {
      expect(report).toMatch(/now also: add updates note[^]*And 1 scenario like it/);
      expect(report).toMatch(/broke it in 6 of 6, and 0 of 6 with the edit undone/);
      expect(report).toMatch(/Tokens for a run: \d+ → \d+[^]*Cost for a run/);
    }
    expect([shop.recordings, shop.results()]).toEqual([recordings, results]);

    expect(await shop.suite('refresh')).toMatchObject({
      code: 1,
      requests: 0,
      output: expect.stringContaining('4/6 scenarios passed'),
    });
    expect(await shop.suite('replay')).toMatchObject({
      output: expect.stringContaining('4/6 scenarios passed, 2 failed'),
    });
    expect(await shop.review()).toMatchObject({
      code: 0,
      requests: 0,
      stdout: expect.stringContaining('No recording is stale'),
    });
  },
);

test('in a whole app, ids that each run makes are no part of the edit, and no other end', async () => {
  const shop = new Shop([]);
  shop.write({
    'a.test.ts': `import { readFileSync } from 'node:fs';
      import { randomUUID } from 'node:crypto';
      import OpenAI from 'openai';
      import { defineWorld, scenario } from 'agent-scenarios';
      import { sqliteStore } from 'agent-scenarios/stores';
      import Database from 'better-sqlite3';
      const db = sqliteStore({ setup: 'CREATE TABLE t (id text PRIMARY KEY)', env: 'FILE' });
      const own = new Database(process.env.FILE);
      async function agent({ request }) {
        const prompt = 'It is ' + Date.now() + '.\\n' + readFileSync('prompt.txt', 'utf8');
        const messages = [{ role: 'system', content: prompt }, { role: 'user', content: request }];
        for (;;) {
          const tools = [{ type: 'function', function: { name: 'add' } }];
          const { message } = (await new OpenAI().chat.completions.create({ model: 'm', messages, tools })).choices[0];
          if (!message.tool_calls) return message.content;
          const id = randomUUID();
          own.prepare('INSERT INTO t VALUES (?)').run(id);
          messages.push(message, { role: 'tool', tool_call_id: message.tool_calls[0].id, content: JSON.stringify({ id }) });
        }
      }
      const world = defineWorld({ stores: { db }, observe: 'all' });
      for (const request of ['steady', 'lazy'])
        scenario(request, { world, agent, request, mask: [/(?<=It is )\\d+/], expect: { changes: { db: { t: { created: [{}] } } } } });`,
  });
  await shop.edited(HARMFUL);
  const { code, output } = await shop.review();
  expect([code, output]).toEqual([1, expect.stringMatching(/This did it.*\n.*\n.*Count once.\n.*Be lazy.\n\n/)]);
  expect(shop.verdicts).toEqual({ steady: 'same', lazy: 'worse' });
  expect(await shop.suite('refresh')).toMatchObject({
    requests: 0,
    output: expect.stringContaining('1/2 scenarios passed, 1 failed'),
  });
});

test('first runs are paid for once, and are kept whether or not they passed', async () => {
  const shop = await new Shop(['a', 'b']).edited(HARMLESS);
  expect(await shop.review(['--max-runs=0'])).toMatchObject({
    code: 2,
    requests: 0,
    stdout: expect.stringContaining('Plan: 6 first runs'),
  });
  expect(await shop.review(['--max-runs', '5'])).toMatchObject({ code: 2, requests: 6 });
  expect(shop.verdicts).toEqual({ a: 'same', b: 'undecided' });

  let hasSlipped = false;
  provider.handler = (...given) => (hasSlipped ? model(...given) : ((hasSlipped = true), says('No.')));
  expect(await shop.review()).toMatchObject({ code: 0, stdout: expect.stringContaining('has paid for 3 more') });
  expect([shop.verdicts, shop.json.summary.runs]).toEqual([
    { a: 'same', b: 'cleared' },
    { first: 3, reused: 3, extra: 4 },
  ]);
  expect(await shop.suite('refresh')).toMatchObject({
    requests: 0,
    output: expect.stringContaining('5 of 6 judged runs passed'),
  });
});

test('runs that were bought for another edit are not taken', async () => {
  const shop = await new Shop(['a']).edited(HARMLESS);
  await shop.review();
  shop.write({ 'prompt.txt': HARMFUL.join('\n') });
  expect(await shop.suite('refresh')).toMatchObject({ code: 0, requests: 6 });
});

test('a cap, an outage, a missing key and a lack of recordings cannot pass', async () => {
  const shop = new Shop(['a', 'b']);
  expect(await shop.review()).toMatchObject({
    code: 2,
    requests: 0,
    stdout: expect.stringContaining('No recording was found for 2 scenarios'),
  });
  await shop.edited(HARMLESS);
  expect(await shop.review([], { OPENAI_API_KEY: '' })).toMatchObject({
    code: 2,
    requests: 0,
    stdout: expect.stringContaining('could not be judged'),
  });
  const cap = { AGENT_SCENARIOS_MAX_SUITE_TOKENS: '30', AGENT_SCENARIOS_MAX_IN_FLIGHT: '1' };
  expect(await shop.review([], cap)).toMatchObject({
    code: 2,
    requests: 3,
    stdout: expect.stringContaining('maxSuiteTokens'),
  });
  provider.handler = failing(400, `Bad key ${shop.env.OPENAI_API_KEY}`);
  expect((await shop.review()).code).toBe(2);
  for (const name of ['review.json', 'review.md', 'index.html'])
    expect(shop.read(`agent-scenarios-report/${name}`)).not.toContain(shop.env.OPENAI_API_KEY);
});

test('a changed tool result is reviewed with no old side', async () => {
  provider.handler = (request, ...rest) => {
    const { length, 1: asked } = request.messages;
    return asked!.content === 'wiper' && length < 5 ? asksFor(length === 2 ? 'wipe' : 'add') : model(request, ...rest);
  };
  const shop = await new Shop(['a', 'wiper']).edited(RULES);
  expect(await shop.review([], { OFF_BY: '1' })).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('differ in the result of add'),
  });
  expect(shop.verdicts).toEqual({ a: 'uncompared', wiper: 'uncompared' });
});

test('a scenario that is not stale, and now fails, keeps the review from passing', async () => {
  const shop = await new Shop(['a']).edited(RULES);
  shop.write({ 'a.test.ts': TESTS(['a']).replace("calls: ['add']", "reply: 'Other'") });
  expect(await shop.review()).toMatchObject({
    code: 2,
    requests: 0,
    stdout: expect.stringContaining('now fail in 1 scenario'),
  });
});

test('Ctrl-C leaves a report, and the runs that were paid for', async () => {
  const shop = await new Shop(['a', 'b']).edited(HARMLESS);
  const child = spawn(process.execPath, [shop.main, 'review'], {
    cwd: shop.folder,
    env: { PATH: process.env.PATH, ...shop.env },
  });
  provider.handler = (request, ...rest) =>
    request.messages[1]!.content === 'a' ? model(request, ...rest) : void (child.killed || child.kill('SIGINT'));
  expect((await once(child, 'close'))[0]).toBe(2);
  expect([shop.verdicts, shop.json.problems]).toEqual([
    { a: 'same', b: 'undecided' },
    ['It was interrupted by SIGINT.'],
  ]);
  provider.handler = model;
  expect(await shop.suite('refresh')).toMatchObject({ code: 0, requests: 6 });
  expect(
    existsSync(shop.path('agent-scenarios-report/reviewed-runs')) &&
      readdirSync(shop.path('agent-scenarios-report/reviewed-runs')),
  ).toEqual([]);
});

test('the stored sample of review.json is still read', () => {
  const review: Review = JSON.parse(readFileSync(SAMPLE, 'utf8'));
  expect(printTerminal(describeReview(review))).toContain('The agent got worse in 2 of 6 stale scenarios.');
});
