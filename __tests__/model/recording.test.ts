import fc from 'fast-check';
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { JsonObject } from '../../src/util/json/json';
import { pruneFailedRuns } from '../../src/edge/model/recording/failed-runs';
import { fileNameFor } from '../../src/edge/model/recording/recording-file';
import { DeltaWriter, rebuildRequests } from '../../src/edge/model/recording/request-delta';
import type { Run } from '../../src/run/spec';
import { asksFor, calling, failing, says, type Handler } from './provider';
import { ask, counter, KEY, loop, newClient, play, provider, recordingFile, stage, UNCHANGED } from './stage';

const stored = () => readFileSync(recordingFile(), 'utf8');
const storedRuns = () => JSON.parse(stored()).runs.map(({ number }: { number: number }) => number);
const failedRuns = () => {
  const folder = join(stage.folder, 'output/failed-runs');
  return existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];
};
/** The scenario's status, and the requests that it cost. */
const cost = async (...args: Parameters<typeof play>) => [(await play(...args)).status, provider.takeCount()];

describe('modes', () => {
  test('5 runs of a model that alternates give 3 of 5, and so does their replay, with no request', async () => {
    let asked = 0;
    provider.handler = () => says(asked++ % 2 === 0 ? 'right' : 'wrong');
    const spec = { runs: 5, expect: { reply: 'right' } };
    const recorded = await play(spec, 'record');
    expect([recorded.text, provider.takeCount()]).toEqual([expect.stringContaining('Failed 2 of 5'), 5]);
    expect([(await play(spec, 'replay')).outcomes, provider.takeCount()]).toEqual([recorded.outcomes, 0]);
  });

  test('live never answers from a recording, and a replay really judges', async () => {
    expect(await cost({}, 'record')).toEqual(['passed', 2]);
    expect(await cost({}, 'live')).toEqual(['passed', 2]);
    expect(await cost({ expect: UNCHANGED }, 'replay')).toEqual(['failed', 0]);
  });

  test('refresh pays for what is new or has changed, and leaves the file alone otherwise', async () => {
    expect(await cost({ runs: 2 }, 'refresh')).toEqual(['passed', 4]);
    const { ino } = statSync(recordingFile());
    expect(await cost({ runs: 2 }, 'refresh')).toEqual(['passed', 0]);
    expect(await cost({ runs: 2, expect: UNCHANGED }, 'refresh')).toEqual(['failed', 0]);
    expect(statSync(recordingFile()).ino).toBe(ino);
    expect(await cost({ runs: 3 }, 'refresh')).toEqual(['passed', 2]);
    expect(await cost({ runs: 3, request: 'One more' }, 'refresh')).toEqual(['passed', 6]);
    expect(await cost({ runs: 3, request: 'One more' }, 'replay')).toEqual(['passed', 0]);
  });

  test('an errored run is not stored, costs no old answers, and is all that the next refresh pays for', async () => {
    const agent = (run: Run) => loop({ system: `${run.number}` })(run);
    await cost({ runs: 2, agent }, 'record');
    const before = stored();
    provider.handler = failing(400, 'No');
    for (const mode of ['record', 'refresh'] as const) await cost({ runs: 2, agent, request: 'New' }, mode);
    expect(stored()).toBe(before);
    provider.handler = (...args) =>
      (args[0].messages[0]?.content === '1' ? calling('add') : failing(400, 'No'))(...args);
    expect([await cost({ runs: 2, agent, request: 'New' }, 'refresh'), storedRuns()]).toEqual([
      ['errored', 3],
      [1, 2],
    ]);
    provider.handler = calling('add');
    expect(await cost({ runs: 2, agent, request: 'New' }, 'refresh')).toEqual(['passed', 2]);
  });
});

describe('a request that differs', () => {
  const tools = [{ type: 'function', function: { name: 'add', description: 'Adds one' } }];
  test.each([
    ['prompt', () => ({ agent: loop({ system: 'Be kind.' }) }), '- 1 │ Be brief.\n    + 1 │ Be kind.'],
    ['model', () => ({ agent: loop({ fields: { model: 'n' } }) }), 'model:\n    - "m"\n    + "n"'],
    ['tool', () => ({ agent: loop({ fields: { tools } }) }), 'description of add:\n    - 1 │ Adds\n    + 1 │ Adds one'],
    ['result', () => ({ world: counter(2) }), 'add {} returned\n    - 1\n    + 2'],
    [
      'deployment',
      () => ({ agent: loop({ client: newClient({ baseURL: `${provider.url}/deployments/big` }) }) }),
      '"big"',
    ],
    ['number of runs', () => ({ runs: 2 }), 'no recording of run 2'],
    ['number of requests', () => ({ turns: ['Again'] }), 'made request 3, but the recording has 2'],
  ])('errors the run, and shows the difference and the command: %s', async (_, spec, difference) => {
    await cost({}, 'record');
    const { status, text } = await play(spec(), 'replay');
    expect([status, provider.takeCount()]).toEqual(['errored', 0]);
    expect(text).toContain(difference);
    expect(text).toContain('AGENT_SCENARIOS_MODE=refresh npx jest');
  });

  test('matches where masks hide the difference, and the model still gets the real text', async () => {
    const on = (day: string, words = 'Today is') => loop({ system: `${words} ${day}.`, fields: { metadata: { day } } });
    const mask = [/\d{4}-\d\d-\d\d/, 'metadata.day'];
    provider.handler = ({ messages }) => says(messages[0]?.content ?? '');
    const spec = { expect: { reply: 'Today is 2030-01-01.' }, mask };
    expect(await cost({ ...spec, agent: on('2030-01-01'), mask: [] }, 'record')).toEqual(['passed', 1]);
    expect(await cost({ ...spec, agent: on('2030-01-02') }, 'replay')).toEqual(['passed', 0]);
    expect(await cost({ ...spec, agent: on('2030-01-01') }, 'record')).toEqual(['passed', 1]);
    expect(stored()).toContain('Today is [masked].');
    expect(await cost({ ...spec, agent: on('2030-01-02') }, 'replay')).toEqual(['passed', 0]);
    expect(await cost({ ...spec, agent: on('2030-01-02', 'It is') }, 'replay')).toEqual(['errored', 0]);
  });
});

describe('a run that got over trouble replays as it went', () => {
  const onlyFor =
    (words: string, handler: Handler): Handler =>
    (...args) =>
      args[0].messages[0]?.content === words ? handler(...args) : says('Fine.');
  async function expectToReplay(agent: () => Promise<unknown>) {
    const spec = { agent: async () => void (await agent()), expect: UNCHANGED };
    expect([(await play(spec, 'record')).text, provider.takeCount() > 0]).toEqual(['', true]);
    expect([(await play(spec, 'replay')).text, provider.takeCount()]).toEqual(['', 0]);
  }

  test('a retry', async () => {
    let asked = 0;
    provider.handler = (...args) => (asked++ === 0 ? failing(503, 'Overloaded')(...args) : says('Fine.'));
    await expectToReplay(() => ask(newClient(), 'A'));
    expect(stored()).not.toContain('Overloaded');
  });

  test.each<[string, Handler]>([
    ['HTTP 503', failing(503, 'Overloaded')],
    ['no response', (_, response) => void response.destroy()],
    ['a cut body', (_, response) => void response.write('{"choices"', () => response.destroy())],
  ])('a fallback after %s', async (_, handler) => {
    provider.handler = onlyFor('A', handler);
    await expectToReplay(() => ask(newClient({ maxRetries: 0 }), 'A').catch(() => ask(newClient(), 'B')));
  });

  test.each([
    ['slow', 'fast'],
    ['fast', 'slow'],
  ])('a race between %s and %s, whose loser the agent aborts', async (...contents) => {
    provider.handler = onlyFor('slow', () => {});
    await expectToReplay(async () => {
      const controller = new AbortController();
      await Promise.any(contents.map((content) => ask(newClient(), content, controller.signal)));
      controller.abort();
    });
  });

  test('but not one that now waits for the answer that it had aborted', async () => {
    provider.handler = onlyFor('slow', () => {});
    const agent = (aborts: boolean) => async () => {
      const controller = new AbortController();
      await Promise.any(
        ['slow', 'fast'].map((content) => ask(newClient({ timeout: 1000, maxRetries: 0 }), content, controller.signal)),
      );
      if (aborts) controller.abort();
    };
    await play({ agent: agent(true), expect: UNCHANGED }, 'record');
    const { status, text } = await play({ agent: agent(false), expect: UNCHANGED, timeoutMs: 100 }, 'replay');
    expect([status, text]).toEqual(['errored', expect.stringContaining('an answer that the recording lacks')]);
  });
});

describe('files', () => {
  const SAMPLE = join(__dirname, '../formats/recording-v1.json');
  const place = (change: (text: string) => string) => {
    mkdirSync(dirname(recordingFile()), { recursive: true });
    writeFileSync(recordingFile(), change(readFileSync(SAMPLE, 'utf8')));
  };

  test.each([
    ['as written', (text: string) => text],
    ['with CRLF', (text: string) => text.replace(/\r?\n/g, '\r\n')],
    ['with a byte order mark', (text: string) => `\ufeff${text}`],
  ])('format version 1 replays %s', async (_, change) => {
    place(change);
    expect(await cost({ runs: 2 }, 'replay')).toEqual(['passed', 0]);
  });

  test('format version 1 replays a stream, an HTTP error, a lost connection and an aborted request', async () => {
    place((text) => text.replace('"number": 1', '"number": 4').replace('"number": 3', '"number": 1'));
    const client = newClient({ maxRetries: 0 });
    const agent = async () => {
      const troubles = [await ask(client, 'A').catch(String), await ask(client, 'B').catch(String)];
      const controller = new AbortController();
      void ask(client, 'C', controller.signal).catch(() => {});
      const stream = client.chat.completions.stream({ model: 'm', messages: [{ role: 'user', content: 'D' }] });
      const text = await stream.finalContent();
      controller.abort();
      return [...troubles, text];
    };
    expect((await play({ agent, expect: UNCHANGED }, 'replay')).runs).toMatchObject([
      { outcome: 'passed', reply: ['Error: 503 Overloaded', 'Error: Connection error.', 'Hello'] },
    ]);
  });

  test('the same answers leave the same bytes, in a CRLF checkout too', async () => {
    provider.handler = ({ messages }) => (messages.length > 2 ? says('Done.') : asksFor('add', '{}', 'call_1'));
    await play({ runs: 2 }, 'record');
    const crlf = stored().replaceAll('\n', '\r\n');
    writeFileSync(recordingFile(), crlf);
    await play({ runs: 2 }, 'record');
    expect(stored()).toBe(crlf);
  });

  test.each([
    ['cut off', (text: string) => text.slice(0, 200)],
    ['empty', () => ''],
    ['other JSON', () => '[]'],
    ['a run twice', (text: string) => text.replace('"number": 2', '"number": 1')],
    ['a request after itself', (text: string) => text.replace('"after": 1', '"after": 2')],
    ['a negative count', (text: string) => text.replace('"keep": 2', '"keep": -1')],
    ['no body', (text: string) => text.replace('"json"', '"body"')],
    ['events that are not text', (text: string) => text.replace('"json"', '"events": [1], "other"')],
  ])('a damaged file is named with its remedy, and record replaces it: %s', async (_, change) => {
    place(change);
    for (const mode of ['replay', 'refresh'] as const) {
      const { status, text } = await play({}, mode);
      expect([status, provider.takeCount()]).toEqual(['failed', 0]);
      expect(text).toContain(recordingFile());
      expect(text).toContain('AGENT_SCENARIOS_MODE=record npx jest');
    }
    expect([await cost({}, 'record'), storedRuns()]).toEqual([['passed', 2], [1]]);
  });

  test.each(['replay', 'refresh', 'record'] as const)('%s refuses a newer file, and keeps it', async (mode) => {
    place(() => '{"version":3}');
    expect([(await play({}, mode)).text, stored()]).toEqual([expect.stringContaining('Upgrade'), '{"version":3}']);
  });

  test('any title gets a safe name of its own', () => {
    const titles = [
      '../../up',
      'C:\\x',
      'CON',
      'con',
      '.',
      '返品',
      '退款',
      'a\0b',
      'a b',
      'é',
      'e\u0301',
      'x'.repeat(999),
    ];
    const names = titles.map((title) => fileNameFor(title));
    for (const name of names) expect(name).toMatch(/^[a-z\d][a-z\d-]{0,60}-[\da-f]{10}\.json$/);
    expect(new Set(names).size).toBe(titles.length);
  });

  test('deltas rebuild any series of requests', () => {
    const value = fc.oneof(
      fc.array(fc.constantFrom<unknown>(1, 'a', null, { b: [1] }), { maxLength: 4 }),
      fc.constantFrom(0, null, {}),
    );
    const field = fc.constantFrom('messages', 'tools', '__proto__', 'constructor');
    const request = fc
      .array(fc.tuple(field, value), { maxLength: 4 })
      .map((entries) => Object.fromEntries(entries) as JsonObject);
    const canonical = (requests: JsonObject[]) => requests.map((each) => JSON.stringify(Object.entries(each).sort()));
    fc.assert(
      fc.property(fc.array(request, { maxLength: 10 }), (requests) => {
        const writer = new DeltaWriter();
        const deltas = JSON.parse(JSON.stringify(requests.map((each) => writer.next(each))));
        expect(canonical(rebuildRequests(deltas))).toEqual(canonical(requests));
      }),
      { seed: 7, numRuns: 500 },
    );
  });
});

describe('a failed live run', () => {
  test('is saved for its own scenario alone, outlasts an outage, and goes when the scenario passes', async () => {
    await cost({ expect: UNCHANGED });
    const replay = { file: failedRuns()[0]!, run: 1 };
    expect(await cost({ expect: UNCHANGED }, 'replay', { replay })).toEqual(['failed', 0]);
    expect((await play({}, 'replay', { replay, name: 'other' })).text).toContain('another scenario, "adds"');
    provider.handler = failing(400, 'No');
    expect([(await play()).status, failedRuns().length]).toEqual(['errored', 1]);
    provider.handler = calling('add');
    expect([(await play()).status, failedRuns().length]).toEqual(['passed', 0]);
  });

  test('is removed after a week', async () => {
    for (const name of ['new', 'old']) await play({ expect: UNCHANGED }, 'live', { name });
    const [recent, old] = failedRuns();
    utimesSync(old!, 0, Date.now() / 1000 - 8 * 86_400);
    pruneFailedRuns(join(stage.folder, 'output'));
    expect(failedRuns()).toEqual([recent]);
  });
});

test('no credential is in a recording, a saved run, a record or a message', async () => {
  const others = { header: 'header-secret-1', query: 'query/secret+2', body: 'body-secret-3', mcp: 'mcp-secret-4' };
  const secrets = [KEY, ...Object.values(others)];
  const agentWith = (suffix: string) => {
    const client = newClient({
      maxRetries: 0,
      apiKey: KEY + suffix,
      defaultHeaders: { 'x-gateway-auth': `Token ${others.header}${suffix}` },
      defaultQuery: { key: others.query + suffix },
    });
    const fields = { api_key: others.body + suffix, mcp_servers: [{ authorization_token: others.mcp + suffix }] };
    return (run: Run) =>
      loop({ client, fields: { ...fields, model: 'bad' } })(run).catch(() => loop({ client, fields })(run));
  };
  const echo: Handler = (request, response, { url }) =>
    void response
      .writeHead(400)
      .end(JSON.stringify({ error: { message: `${url} ${secrets.join(' ')}`, [KEY]: request } }));
  provider.handler = (...args) => (args[0].model === 'bad' ? echo(...args) : says(`Your key is ${KEY}`));
  const failed = await play({ agent: agentWith('') }, 'record');
  const replayed = await play({ agent: agentWith('-other') }, 'replay');
  provider.handler = echo;
  const errored = await play({ agent: agentWith('') });
  expect([failed.status, replayed.status, errored.status]).toEqual(['failed', 'failed', 'errored']);
  for (const text of [stored(), readFileSync(failedRuns()[0]!, 'utf8'), JSON.stringify([failed, replayed, errored])]) {
    expect(text).toContain('[redacted]');
    expect(text).not.toMatch(/0123456789abcdef|secret(-|\+|%2B)\d/);
  }
});
