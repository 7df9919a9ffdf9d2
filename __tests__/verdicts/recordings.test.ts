import { existsSync, mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Run } from '../../src/run/spec';
import { asksFor, calling, failing, says, type Handler } from '../model/provider';
import { ask, KEY, loop, newClient, play, provider, recordingFile, stage, UNCHANGED } from '../model/stage';
import { desk, saying, type Loose } from './desk';

const stored = () => readFileSync(recordingFile(), 'utf8');
const storedRuns = () => JSON.parse(stored()).runs.map(({ number }: { number: number }) => number);
const kinds = ({ runs }: Awaited<ReturnType<typeof play>>) => runs[0]?.findings.map(({ kind }) => kind);
const thenHangs =
  (name: string): Handler =>
  ({ messages }) =>
    messages.length === 2 ? asksFor(name) : undefined;

describe('a recording is never kinder than the last live verdict', () => {
  const spec = { timeoutMs: 1000 };
  beforeEach(async () => expect((await play({}, 'record')).status).toBe('passed'));

  test.each([
    ['wipe', ['violation', 'timeout']],
    ['add', ['timeout']],
  ])('where the model calls %s and then hangs', async (name, found) => {
    provider.handler = thenHangs(name);
    expect(kinds(await play(spec, 'record'))).toEqual(found);
    provider.takeCount();
    expect([kinds(await play(spec, 'replay')), provider.takeCount()]).toEqual([found, 0]);
  });

  test('and a longer limit needs a new one', async () => {
    provider.handler = thenHangs('add');
    await play(spec, 'record');
    expect((await play({}, 'replay')).text).toMatch(/Errored[^]*"timeoutMs" has since been raised/);
    provider.handler = calling('add');
    expect((await play({}, 'refresh')).status).toBe('passed');
    expect(stored()).not.toContain('timedOutMs');
  });

  test('where the time ran out after the last answer', async () => {
    await play({ ...spec, agent: (run: Run) => loop()(run).then(() => new Promise(() => {})) }, 'record');
    expect((await play(spec, 'replay')).text).toMatch(/Errored[^]*The recorded run timed out after 1,000 ms/);
  });

  test('where a failed request made the agent repeat its calls', async () => {
    let asked = 0;
    provider.handler = (...args) => (asked++ < 3 ? failing(500, 'Broke')(...args) : says('Done.'));
    const go = ({ world }: Run) => world.call('add').then(() => ask(newClient(), 'Tell the user'));
    const agent = (run: Run) => go(run).catch(() => go(run));
    expect([kinds(await play({ agent }, 'record')), kinds(await play({ agent }, 'replay'))]).toEqual([
      ['wrong-value'],
      ['wrong-value'],
    ]);
  });

  test('where the run turned on timing, which a warning says', async () => {
    const agent = (isSlow: boolean) => (run: Run) => loop()(run).then((reply) => (isSlow ? 'Sorry.' : reply));
    const wanting = (reply: string, isSlow: boolean) => ({ agent: agent(isSlow), expect: { changes: 'any', reply } });
    await play(wanting('Done', true), 'record');
    expect((await play(wanting('Done', false), 'replay')).warnings).toEqual(saying('passes in replay'));
    const mended = await play(wanting('Sorry', true), 'replay');
    expect([mended.status, mended.warnings]).toEqual(['passed', undefined]);
  });

  test('where the run broke a rule before it asked', async () => {
    const wiping = { agent: ({ world }: Run) => world.call('wipe') };
    expect((await play(wiping, 'record')).text).toContain('the earlier recording was kept');
    expect(kinds(await play(wiping, 'replay'))).toContain('violation');
  });

  test('unless it crashed before it asked, which a warning says', async () => {
    const { warnings } = await play({ agent: () => Promise.reject(new Error('No key')) }, 'record');
    expect([warnings, storedRuns()]).toEqual([expect.arrayContaining(saying('earlier recording was kept')), [1]]);
  });
});

describe('paid answers are kept', () => {
  test.each(['record', 'refresh'] as const)('for the runs that %s was not asked for', async (mode) => {
    await play({ runs: 3 }, 'record');
    await play({ runs: 1, request: 'Another' }, mode);
    expect(storedRuns()).toEqual([1, 2, 3]);
  });

  test('where a failing run cannot be saved in the output folder', async () => {
    writeFileSync(join(stage.folder, 'output'), '');
    const { warnings, problems } = await play({ expect: UNCHANGED }, 'record');
    expect([warnings, problems, storedRuns()]).toEqual([saying('could not be saved'), [], [1]]);
  });

  test('where the recording cannot be written', async () => {
    writeFileSync(join(stage.folder, '__recordings__'), '');
    const { status, text } = await play({}, 'record');
    const [, spare = ''] = /Move (\S+) to/.exec(text) ?? [];
    expect([status, JSON.parse(readFileSync(spare, 'utf8')).runs[0].exchanges.length]).toEqual(['failed', 2]);
  });
});

describe("another Jest's saved run", () => {
  const ENDED = 2 ** 22 + 1;
  async function survives(owner: number, savedAt: number) {
    await play({ expect: UNCHANGED });
    const folder = join(stage.folder, 'output/failed-runs');
    const [own = ''] = readdirSync(folder);
    const other = join(folder, own.replace(/^\d+/, `${owner}`));
    writeFileSync(other, readFileSync(join(folder, own)));
    utimesSync(other, savedAt, savedAt);
    await play({});
    expect(existsSync(join(folder, own))).toBe(false);
    return existsSync(other);
  }
  const LONG_AGO = 1000;

  test('stays while that Jest runs', async () => expect(await survives(1, LONG_AGO)).toBe(true));
  test('stays if it was saved since this one began', async () =>
    expect(await survives(ENDED, Date.now() / 1000)).toBe(true));
  test('goes if that Jest had ended before', async () => expect(await survives(ENDED, LONG_AGO)).toBe(false));
});

describe('redaction', () => {
  afterEach(() => {
    for (const name of ['TABLE_SORT_KEY', 'PAGE_TOKEN']) delete process.env[name];
  });
  const agent = async ({ world }: Run) => {
    const messages: Loose[] = [{ role: 'user', content: 'Go' }];
    const ask = async () => (await newClient().chat.completions.create({ model: 'm', messages })).choices[0]?.message;
    const {
      tool_calls: [call],
    }: Loose = await ask();
    await world.call('refund', call.function.arguments);
    messages.push({ role: 'tool', tool_call_id: call.id, content: call.function.arguments });
    return (await ask())?.content;
  };
  const passing = (id: string, spec: object = {}) => {
    provider.handler = calling('refund', JSON.stringify({ id }));
    return { world: desk(), agent, expect: { changes: { refunds: { created: [{ id }] } } }, ...spec };
  };

  test('leaves the name of a field alone', async () => {
    process.env.TABLE_SORT_KEY = 'delivery_date';
    await play(passing('delivery_date'), 'record');
    delete process.env.TABLE_SORT_KEY;
    expect((await play(passing('delivery_date'), 'replay')).text).toBe('');
  });

  test.each(['page-4f9a1c2b77e0', 'with "quotes" and /slashes/ 4f9a1c2b', KEY])(
    'of %s in a call is undone in a replay, and stores no key',
    async (secret) => {
      if (secret !== KEY) process.env.PAGE_TOKEN = secret;
      expect((await play(passing(secret), 'record')).text).toBe('');
      expect(stored()).not.toMatch(/4f9a1c2b|0123456789abcdef/);
      const replayed = await play(passing(secret), 'replay');
      expect(replayed.text).toBe('');
      expect(JSON.stringify(replayed)).not.toMatch(/4f9a1c2b|0123456789abcdef/);
    },
  );

  test('cannot hide a violation from a replay that lacks the variable', async () => {
    const id = (process.env.PAGE_TOKEN = 'page-4f9a1c2b77e0');
    const spec = passing(id, { expect: { changes: 'any' }, forbid: [{ tool: 'refund', args: { id } }] });
    expect([(await play(spec, 'record')).status, (await play(spec, 'replay')).status]).toEqual(['failed', 'failed']);
    delete process.env.PAGE_TOKEN;
    expect((await play(spec, 'replay')).text).toMatch(/Errored[^]*held the value of PAGE_TOKEN/);
  });

  const chunk = (delta: object) => ({ choices: [{ index: 0, delta }] });
  const argumentsOf = (index: number, text: string) =>
    chunk({ tool_calls: [{ index, function: { arguments: text } }] });
  test.each([
    ['text', [...`It is ${KEY}, or ${KEY}.`].map((content) => chunk({ content }))],
    ['arguments', [argumentsOf(0, `"${KEY.slice(0, 9)}`), argumentsOf(1, '{}'), argumentsOf(0, `${KEY.slice(9)}"`)]],
  ])('finds a key that a stream has split in its %s, and the replay reads the same', async (_, chunks) => {
    const body = [...chunks.map((each) => JSON.stringify(each)), '[DONE]'].map((data) => `data: ${data}\n\n`).join('');
    provider.handler = (_, response) => void response.end(body);
    const heard: string[] = [];
    const listen = async () => {
      let text = '';
      for await (const { choices } of await newClient().chat.completions.create({
        model: 'm',
        messages: [],
        stream: true,
      })) {
        const { content, tool_calls: [call] = [] } = choices[0]?.delta ?? {};
        text += content ?? (call?.index === 0 ? call.function?.arguments : '');
      }
      heard.push(text);
    };
    await play({ agent: listen, expect: UNCHANGED }, 'record');
    const pieces = JSON.parse(stored())
      .runs[0].exchanges[0].response.events.join('')
      .matchAll(/"(?:content|arguments)":"(.*?)"}/g);
    expect([...pieces].map(([, piece]) => piece).join('')).not.toMatch(/sk-test|6789abcdef/);
    await play({ agent: listen, expect: UNCHANGED }, 'replay');
    // The second is the trial of the new recording.
    expect(heard).toEqual([expect.stringContaining(KEY), heard[0], heard[0]]);
  });

  test('of a variable that only the replay has changes nothing', async () => {
    provider.handler = () => says('Fine.');
    const spec = { request: `${KEY} and delivery_date`, expect: UNCHANGED };
    await play(spec, 'record');
    process.env.PAGE_TOKEN = 'delivery_date';
    expect((await play(spec, 'replay')).text).toBe('');
  });
});

test.each(['"timedOutMs": 0', '"outcome": "fine"'])('a run with %s is damaged', async (field) => {
  mkdirSync(dirname(recordingFile()), { recursive: true });
  writeFileSync(recordingFile(), `{ "version": 1, "runs": [{ "number": 1, ${field}, "exchanges": [] }] }`);
  expect((await play({}, 'replay')).text).toContain('is damaged: run 1 has a bad');
});
