import { nanoid } from 'nanoid';
import { randomBytes, randomUUID } from 'node:crypto';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { defineWorld, openaiAgent } from '../../../src/index';
import { withClockShifted } from '../../../src/util/scope/other-clock';
import { asksFor, calling, says } from '../provider';
import { ask, loop, newClient, play, provider, recordingFile, stage, UNCHANGED } from '../stage';

const DAY = 86_400_000;
const LATER = 400 * DAY + 5.3 * 3_600_000;
const hex = () => randomBytes(8).toString('hex');
const inDays = (days: number) => new Date(Date.now() + days * DAY);
const isoDay = (days = 0) => inDays(days).toISOString().slice(0, 10);
const stored = () => JSON.parse(readFileSync(recordingFile(), 'utf8'));

const saying = (system: () => string) => ({ agent: (run: any) => loop({ system: system() })(run) });
const later = (spec: object, ms = LATER) => withClockShifted(ms, () => play(spec, 'replay'));

async function record(spec: object) {
  const { text, warnings } = await play(spec, 'record');
  expect([text, warnings]).toEqual(['', undefined]);
}

describe('the clock in a prompt', () => {
  test.each<[string, () => string]>([
    ['toLocaleString', () => new Date().toLocaleString()],
    ['toString', () => `${new Date().toString()}`],
    ['Date()', () => Date()],
    ['toUTCString', () => new Date().toUTCString()],
    ['an ISO time', () => new Date().toISOString()],
    ['an ISO date', () => isoDay()],
    ['an SQL time', () => new Date().toLocaleString('sv-SE')],
    ['a compact date', () => isoDay().replaceAll('-', '')],
    ['seconds since 1970', () => `${Math.floor(Date.now() / 1000)}`],
    ['seconds with a fraction', () => `${Date.now() / 1000}`],
    ['a format with no date', () => new Intl.DateTimeFormat('en', { timeStyle: 'short' }).format()],
    ['nine tomorrow', () => new Date(inDays(1).setHours(9, 0, 0, 0)).toISOString()],
    ['this hour', () => `${Math.floor(Date.now() / 3_600_000) * 3600}`],
    ['a year', () => `${new Date().getFullYear()}`],
    ['a quarter', () => `Q${Math.floor(new Date().getMonth() / 3) + 1} ${new Date().getFullYear()}`],
    ['a named zone', () => new Date().toLocaleString('en-US', { timeZone: 'America/Chicago', timeZoneName: 'short' })],
    ['tomorrow', () => inDays(1).toLocaleDateString('de', { dateStyle: 'full' })],
    ['a deadline', () => `${isoDay()}, and returns end on ${inDays(30).toDateString()}`],
    ['the coming week', () => [0, 1, 2, 3, 4, 5, 6].map((days) => inDays(days).toDateString().slice(0, 10)).join(', ')],
  ])('replays on a later day: %s', async (_, clock) => {
    const spec = saying(() => `It is ${clock()}. The sale ends on 2024-05-15.`);
    await record(spec);
    expect((await later(spec)).text).toBe('');
    const { text } = await later(saying(() => `It is ${clock()}. The sale ends on 2024-05-16.`));
    const [was, is] = [/- .*/, /\+ 1 .*/].map((line) => line.exec(text.slice(text.indexOf('In the')))![0].slice(2));
    expect(was!.replace('05-15', '05-16').replace(/:\d\d\b/g, '')).toBe(is!.replace(/:\d\d\b/g, ''));
  });

  // In another zone, both its own date and UTC's count as the present one.
  const inUtc = Intl.DateTimeFormat().resolvedOptions().timeZone === 'UTC' ? test : test.skip;

  inUtc.each<[string, (days: number) => string]>([
    ['today', (days) => isoDay(days)],
    ['tomorrow', (days) => isoDay(days + 1)],
    ['the end of a day', (days) => new Date(inDays(30 + days).setUTCHours(23, 59, 59, 999)).toISOString()],
  ])('may not be a day off, at any hour: %s', async (_, date) => {
    await record(saying(() => `It is ${date(0)}.`));
    for (const hours of [0, 6, 12, 18]) {
      const replay = async (days: number) =>
        (
          await later(
            saying(() => `It is ${date(days)}.`),
            LATER + hours * 3_600_000,
          )
        ).status;
      expect([await replay(-1), await replay(0), await replay(1)]).toEqual(['errored', 'passed', 'errored']);
    }
  });

  inUtc.each(['Pacific/Pago_Pago', 'Pacific/Kiritimati'])('may be a date in %s, at any hour', async (timeZone) => {
    const spec = saying(() =>
      [0, 30].map((days) => inDays(days).toLocaleDateString('en', { timeZone })).join(' until '),
    );
    await record(spec);
    for (const hours of [0, 6, 12, 18]) expect((await later(spec, LATER + hours * 3_600_000)).text).toBe('');
  });

  test('is shown in the recording, once for the requests that repeat it', async () => {
    await record(saying(() => `Today is ${isoDay()}.`));
    expect(stored().runs[0].exchanges.map(({ varies }: any) => varies)).toEqual([
      [{ path: ['messages', 0, 'content'], was: isoDay(), clock: 'day month year' }],
      undefined,
    ]);
    expect(provider.takeCount()).toBe(2);
  });

  test.each<[string, () => string]>([
    ['no date', () => 'undefined'],
    ['a date that is not valid', () => 'Invalid Date'],
    ['a day in another month', () => inDays(40).toISOString().slice(0, 19).replace('T', ' ')],
    [
      'three hours too late',
      () =>
        inDays(3 / 24)
          .toISOString()
          .slice(0, 19)
          .replace('T', ' '),
    ],
    ['a time that is left out', () => isoDay()],
  ])('must still be the clock: %s', async (_, wrong) => {
    await record(saying(() => `It is ${new Date().toISOString().slice(0, 19).replace('T', ' ')}.`));
    expect(
      (
        await later(
          saying(() => `It is ${wrong()}.`),
          364 * DAY,
        )
      ).status,
    ).toBe('errored');
  });

  test("a fixed date beside it counts, even if it is edited from the recording's day to the replay's", async () => {
    const [before, after] = [isoDay(), isoDay(400)];
    await record(saying(() => `Now: ${new Date().toLocaleString()}\nThe offer ends on ${before}.`));
    const replay = (end: string) =>
      later(
        saying(() => `Now: ${new Date().toLocaleString()}\nThe offer ends on ${end}.`),
        400 * DAY,
      );
    expect([(await replay(before)).status, (await replay(after)).status]).toEqual(['passed', 'errored']);
  });

  test('replays where a module has read it once, but a lone weekday there is fixed text', async () => {
    const loaded = (ms: number, options: object) => {
      const text = `It is ${new Date(Date.now() + ms).toLocaleString('fr', options)}.`;
      return saying(() => text);
    };
    const outcomes: string[] = [];
    for (const options of [{ dateStyle: 'full', timeStyle: 'medium' }, { weekday: 'long' }]) {
      await record(loaded(0, options));
      outcomes.push((await later(loaded(LATER, options))).status);
    }
    expect(outcomes).toEqual(['passed', 'errored']);
  });

  test('is left alone where the test has faked it', async () => {
    const seen = new Set<string>();
    await withClockShifted(-30 * DAY, () => record(saying(() => (seen.add(isoDay()), `Today is ${isoDay()}.`))));
    expect([...seen]).toEqual([isoDay(-30)]);
  });

  test('is learnt under fake timers that show the present', async () => {
    jest.useFakeTimers({ advanceTimers: true });
    const spec = saying(() => `It is ${new Date().toLocaleDateString('en', { weekday: 'long' })}.`);
    await record(spec).finally(() => jest.useRealTimers());
    expect((await later(spec)).text).toBe('');
  });

  test('is true for other code while a run is played again, and afterwards', async () => {
    const RealDate = Date;
    const shifted = withClockShifted(-DAY, async () => (await sleep(5), [isoDay(), new Date().constructor === Date]));
    const meanwhile = isoDay();
    expect([await shifted, meanwhile, Date === RealDate, new Date().constructor === Date]).toEqual([
      [isoDay(-1), true],
      isoDay(),
      true,
      true,
    ]);
  });
});

describe('an id that the app makes', () => {
  const desk = (made: () => unknown) =>
    defineWorld({
      state: { owner: '3b241101-e2bb-4255-8caf-4136c566a962', made: null, reached: false },
      tools: (tool) => ({
        make: tool({ run: (_, { state }: any) => ({ id: (state.made = made()) }) }),
        open: tool({ run: ({ id }: any, { state }: any) => (state.reached = id === state.made) }),
      }),
    });
  const titled = (message: () => string, made: () => unknown = () => 'D-1') => ({
    world: desk(made),
    expect: { changes: { made: { becomes: expect.anything() }, reached: { becomes: true } } },
    agent: async (run: any) => {
      await ask(newClient(), `Give a title: ${JSON.stringify({ id: message(), text: run.request })}`);
      return openaiAgent({ model: 'm', client: newClient() })(run);
    },
  });
  beforeEach(() => {
    provider.handler = ({ messages }) => {
      if (messages[0]!.content.startsWith('Give a title') || messages.length > 3) return says('Done.');
      return messages.length === 1 ? asksFor('make') : asksFor('open', messages[2]!.content);
    };
  });

  test.each<[string, () => string]>([
    ['a UUID', randomUUID],
    ['a nanoid', nanoid],
    ['a label and the date', () => `ORD-${isoDay().replaceAll('-', '')}-${hex()}`],
    ['base 36', () => Math.random().toString(36).slice(2)],
    ['the clock in base 36', () => Date.now().toString(36) + hex()],
    ['a label and the clock', () => `msg-${Date.now()}-${hex()}`],
    [
      'a count',
      (
        (count) => () =>
          `${++count}`
      )(0),
    ],
  ])('replays, in a prompt and in a result that the model hands on: %s', async (name, id) => {
    const spec = titled(id, name === 'a count' ? undefined : id);
    await record(spec);
    expect((await later(spec)).text).toBe('');
  });

  test("holds only at its place, so a tool's other id is still compared", async () => {
    const fixed = randomUUID();
    await record(titled(randomUUID, () => fixed));
    const replay = async (made: string) => (await later(titled(randomUUID, () => made))).status;
    expect([await replay(fixed), await replay('undefined'), await replay(randomUUID())]).toEqual([
      'passed',
      'errored',
      'errored',
    ]);
  });

  test.each<[string, () => unknown, () => unknown]>([
    ['no value', nanoid, () => 'undefined'],
    ['no value after its label', () => `doc_${nanoid(9)}`, () => 'doc_undefined'],
    ['another label', () => `doc_${hex()}`, () => `usr_${hex()}`],
    ['an error', nanoid, () => 'insufficient_funds_xx'],
    ['another owner', () => `${Date.now()}-alice-${hex()}`, () => `${Date.now()}-bobby-${hex()}`],
    ['another joined label', () => `refund${hex()}`, () => `charge${hex()}`],
    ['the nil UUID', randomUUID, () => '00000000-0000-0000-0000-000000000000'],
    ['a word', hex, () => 'permissiondenied'],
    ['an id of the seed', randomUUID, () => '3b241101-e2bb-4255-8caf-4136c566a962'],
    ['another kind of id', randomUUID, () => hex() + hex()],
  ])('must still be such an id: %s', async (_, made, wrong) => {
    await record(titled(() => 'm1', made));
    expect((await later(titled(() => 'm1', wrong))).text).toContain('In the result of make');
  });

  test("is not taken for another of the prompt's, where real code gives it back", async () => {
    const paying = (whom: (ids: string[]) => string) => ({
      world: defineWorld({ observe: 'all' }),
      expect: UNCHANGED,
      agent: async () => {
        const ids = [randomUUID(), randomUUID()];
        const messages: any[] = [{ role: 'user', content: `Buyer ${ids[0]}. Seller ${ids[1]}.` }];
        const tools: any = [{ type: 'function', function: { name: 'pay' } }];
        const next = async () =>
          (await newClient().chat.completions.create({ model: 'm', messages, tools })).choices[0]!.message;
        messages.push(await next());
        messages.push({ role: 'tool', tool_call_id: messages[1].tool_calls[0].id, content: `Paid ${whom(ids)}` });
        return (await next()).content;
      },
    });
    provider.handler = calling('pay');
    await play(
      paying((ids) => ids[1]!),
      'record',
    );
    const replay = async (nth: number) => (await later(paying((ids) => ids[nth] ?? randomUUID()))).status;
    expect([await replay(1), await replay(0), await replay(2)]).toEqual(['passed', 'errored', 'errored']);
  });

  test('lets each of several parallel requests have an answer of its own', async () => {
    let answers = 0;
    provider.handler = () => says(`Title ${++answers}`);
    const title = async () => (await ask(newClient(), `Title of ${randomUUID()}`)).choices[0]!.message.content;
    const agent = async () => (await Promise.all([title(), title(), title()])).sort().join();
    const spec = { agent, expect: { reply: 'Title 1,Title 2,Title 3' } };
    await play(spec, 'record');
    expect((await later(spec)).text).toBe('');
  });

  test('stands for one id only', async () => {
    await record(titled(randomUUID, randomUUID));
    const same = randomUUID();
    expect(
      (
        await later(
          titled(
            () => same,
            () => same,
          ),
        )
      ).status,
    ).toBe('errored');
  });

  test('is learnt for every run, and for one that failed', async () => {
    const spec = { ...titled(randomUUID, randomUUID), runs: 3, expect: UNCHANGED };
    expect((await play(spec, 'record')).outcomes).toBe('failed failed failed');
    expect((await later(spec)).outcomes).toBe('failed failed failed');
  });

  test('is learnt for a live run that failed, which is saved for a replay', async () => {
    const spec = { ...titled(randomUUID, randomUUID), expect: UNCHANGED };
    const [, file = ''] = /AGENT_SCENARIOS_REPLAY=(\S+):1/.exec((await play(spec)).text)!;
    expect((await play(spec, 'live', { replay: { file, run: 1 } })).outcomes).toBe('failed');
    const fixed = randomUUID();
    const edited = { ...titled(randomUUID, () => fixed), expect: UNCHANGED };
    expect((await play(edited, 'live', { replay: { file, run: 1 } })).outcomes).toBe('errored');
  });

  test('is not looked for in a run that was refused an effect, which is not tried again', async () => {
    provider.handler = calling('add');
    const write = jest.fn(() => writeFileSync(`${stage.folder}/out.txt`, 'x'));
    const agent = (run: any) => loop()(run).then(write).catch(String);
    expect([(await play({ agent }, 'record')).outcomes, write.mock.calls.length]).toEqual(['failed', 1]);
  });

  test('is learnt from an app that refuses a clock which goes back', async () => {
    let last = 0;
    const spec = titled(() => {
      if (Date.now() < last) throw new Error('The clock moved backwards.');
      return `${(last = Date.now())}${hex().replace(/\D/g, '7')}`;
    });
    await record(spec);
    expect((await later(spec)).text).toBe('');
  });

  test("a deadline in a tool's result must stay as far ahead", async () => {
    const due = (days: number) => ({
      world: defineWorld({
        state: {},
        tools: (tool) => ({ due: tool({ run: () => [inDays(days), isoDay(days)].map(String) }) }),
      }),
      agent: openaiAgent({ model: 'm', client: newClient() }),
      expect: UNCHANGED,
    });
    provider.handler = calling('due');
    await play(due(30), 'record');
    expect([(await later(due(30))).status, (await later(due(31))).status]).toEqual(['passed', 'errored']);
  });
});

describe('what else varies', () => {
  let count = 0;
  const warningOn = async (spec: object) => (await play(spec, 'record')).warnings?.join() ?? '';
  const masksIn = (warning: string) => eval(/mask: (\[.*\]), with which/.exec(warning)![1]!);

  test.each<[string, () => string]>([
    ['an amount', () => `Queue length: ${++count} people.`],
    ['several words', () => `Tip: ${++count % 2 ? 'drink some water' : 'rest'} ${count}.`],
    ['base 64', () => `Nonce "${Buffer.from([251, 255, ++count]).toString('base64')}+/${count}="`],
    ['two things beside the clock', () => `Queue: ${++count}\nIt is ${Date()}\nLoad: ${count * 3}`],
  ])('gets a mask that was tried, and hides no more: %s', async (_, varying) => {
    const withRule = (rule: string) => saying(() => `${varying()} ${rule}`);
    const mask = masksIn(await warningOn(withRule('Refund up to 40.')));
    const replay = async (rule: string) => (await later({ ...withRule(rule), mask })).status;
    expect([await replay('Refund up to 40.'), await replay('Refund up to 90.')]).toEqual(['passed', 'errored']);
  });

  test.each<[string, () => string]>([
    ['a balance', () => `Balance: ${50_000_000 - 40 * ++count}`],
    ['an amount with its unit', () => `Balance: ${5000 - ++count}USD`],
    ['an age', () => `Overdue: ${Math.floor(Date.now() / 1000) - 1_500_000_000}`],
    ['a time that goes by months', () => `Since ${new Date(new Date().setUTCDate(1)).toISOString()}`],
  ])('%s is no id', async (_, varying) => {
    expect(await warningOn(saying(varying))).toContain('may not replay');
  });

  test('a field gets its path', async () => {
    const agent = (run: any) => loop({ fields: { seed: ++count } })(run);
    expect(masksIn(await warningOn({ agent }))).toEqual(['seed']);
  });

  test("a tool's result gets no mask, which would hide a bug", async () => {
    provider.handler = calling('stock');
    const world = defineWorld({
      state: {},
      tools: (tool) => ({ stock: tool({ run: () => `We have ${++count} left` }) }),
    });
    const warning = await warningOn({
      world,
      agent: openaiAgent({ model: 'm', client: newClient() }),
      expect: UNCHANGED,
    });
    expect(warning).toMatch(/This recording may not replay: .* left.* Make that steady\./);
  });

  test('what is worked out from the date is named as such', async () => {
    const warning = await warningOn(saying(() => `Days open: ${Math.floor(Date.now() / DAY) - 19_000}.`));
    expect(warning).toMatch(/may not replay on another day.*fake timers, or give the scenario mask/);
  });
});

describe('the results of parallel calls', () => {
  const parallel = (delays: Record<string, number>, results: Record<string, string>) => ({
    expect: UNCHANGED,
    agent: async () => {
      const messages: any[] = [{ role: 'user', content: 'Both' }];
      const next = async () =>
        (await newClient().chat.completions.create({ model: 'm', messages })).choices[0]!.message;
      messages.push(await next());
      const answer = async ({ id }: any) => {
        await sleep(delays[id]);
        messages.push({ role: 'tool', tool_call_id: id, content: results[id] });
      };
      await Promise.all(messages[1].tool_calls.map(answer));
      return (await next()).content;
    },
  });

  test('pair by their calls, in whatever order they end', async () => {
    const both: any = asksFor('price', '{}', 'p');
    both.choices[0].message.tool_calls.push((asksFor('stock', '{}', 's') as any).choices[0].message.tool_calls[0]);
    provider.handler = ({ messages }) => (messages.length === 1 ? both : says('Done.'));
    await play(parallel({ p: 0, s: 10 }, { p: '9 EUR', s: '4 left' }), 'record');
    const replay = (results: Record<string, string>) => play(parallel({ p: 10, s: 0 }, results), 'replay');
    expect((await replay({ p: '9 EUR', s: '4 left' })).text).toBe('');
    expect((await replay({ p: '4 left', s: '9 EUR' })).status).toBe('errored');
    expect((await replay({ p: '9 EUR', s: '3 left' })).text).toMatch(/stock \{\} returned\s+- "4 left"\s+\+ "3 left"/);
  });
});

test('a stored recording of another day and zone replays', async () => {
  const spec = saying(() => `It is ${Date()}. Trace ${randomUUID()}.`);
  cpSync(`${__dirname}/../../formats/recording-v2-varying.json`, recordingFile());
  expect((await play(spec, 'replay')).text).toBe('');
});

test('a recording of a zone that has no known name replays', async () => {
  const spec = saying(() => `It is ${new Date().toLocaleString()}.`);
  await record(spec);
  writeFileSync(
    recordingFile(),
    readFileSync(recordingFile(), 'utf8').replace(/"zone": ".*"/, '"zone": "Etc/Unknown"'),
  );
  expect((await later(spec)).text).toBe('');
});

test.each([
  ['clock', (run: any) => (run.clock.at = 'soon')],
  ['varies', (run: any) => (run.exchanges[0].varies[0].was = '')],
  ['seedRows', (run: any) => (run.seedRows = [1])],
])('a recording with a bad "%s" is refused by name', async (field, damage) => {
  await record(saying(isoDay));
  const file = stored();
  damage(file.runs[0]);
  writeFileSync(recordingFile(), JSON.stringify(file));
  expect((await play(saying(isoDay), 'replay')).text).toContain(`has a bad "${field}"`);
});
