import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { auditScenario } from '../../src/commands/audit/audit-scenario';
import { defineWorld, openaiAgent } from '../../src/index';
import { renameResponse, Renaming } from '../../src/edge/model/recording/renaming';
import { GeneratedValues } from '../../src/core/generated/generated-values';
import { Secrets } from '../../src/util/text/secrets';
import { wordsOf } from '../../src/util/text/words';
import { planScenario } from '../../src/run/plan';
import { sqliteStore } from '../../src/edge/stores';
import { asksFor, says } from '../model/provider';
import { newClient, play, provider, recordingFile } from '../model/stage';

const DAY = 86_400_000;
const [ANN, BO] = ['00000000-0000-4000-8000-00000000000a', '00000000-0000-4000-8000-00000000000b'];

const db = sqliteStore({
  setup: `
    create table users (id text primary key); insert into users values ('${ANN}'), ('${BO}');
    create table tickets (id text primary key, title text, opened text default (strftime('%Y-%m-%dT%H:%M:%fZ')), closed int);
    create table notes (id integer primary key, ticket text references tickets);`,
});

function desk({ owner = ANN, days = 30, noteOn = (id: string) => id } = {}) {
  const run = (sql: string, ...values: unknown[]) => db.client.prepare(sql).get(...values) as any;
  return defineWorld({
    stores: { db },
    tools: (tool) => ({
      open: tool({
        run({ title = 'a' }) {
          const ticket = run('insert into tickets (id, title) values (?, ?) returning *', randomUUID(), title);
          run('insert into notes (ticket) values (?) returning id', noteOn(ticket.id));
          return { ...ticket, owner, due: new Date(Date.now() + days * DAY) };
        },
      }),
      close: tool({
        run: ({ id }) => run('update tickets set closed = ? where id = ? returning *', Date.now(), id) ?? 'None.',
      }),
    }),
  });
}

const closesWhatItOpens = (world: unknown) => ({
  world,
  agent: openaiAgent({ model: 'm', client: newClient() }),
  runs: 2,
  expect: { changes: { db: { tickets: { created: [{ closed: expect.any(Number) }] }, notes: { created: [{}] } } } },
});

describe('a replay', () => {
  beforeEach(async () => {
    provider.handler = ({ messages }) =>
      messages.length === 1
        ? asksFor('open')
        : messages.length === 3
          ? asksFor('close', JSON.stringify({ id: JSON.parse(messages[2]!.content).id }))
          : says('Done.');
    expect((await play(closesWhatItOpens(desk()), 'record')).text).toBe('');
    provider.takeCount();
  });

  test('needs no mask, and the model goes on with the new id', async () => {
    const { text, runs } = await play(closesWhatItOpens(desk()), 'replay');
    expect([text, provider.takeCount(), runs[0]?.endState]).toEqual(['', 0, runs[1]?.endState]);
  });

  test('reads format version 1', async () => {
    writeFileSync(recordingFile(), readFileSync(`${__dirname}/../formats/recording-v1-real-code.json`));
    expect((await play(closesWhatItOpens(desk()), 'replay')).text).toBe('');
  });

  test('holds a hundred days later', async () => {
    const earlier = readFileSync(recordingFile(), 'utf8')
      .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, (time) => new Date(Date.parse(time) - 100 * DAY).toISOString())
      .replace(/\b1\d{12}\b/g, (time) => `${Number(time) - 100 * DAY}`);
    writeFileSync(recordingFile(), earlier);
    expect((await play(closesWhatItOpens(desk()), 'replay')).text).toBe('');
  });

  test.each([
    ["another of the state's ids", { owner: BO }, 'a" → "00000000-0000-4000-8000-00000000000b"'],
    ['another span of time', { days: 14 }, new Date(Date.now() + 14 * DAY).toISOString().slice(5, 10)],
  ])('notices %s', async (_, edit, shown) => {
    const { status, text } = await play(closesWhatItOpens(desk(edit)), 'replay');
    expect([status, text]).toEqual(['errored', expect.stringContaining(shown)]);
  });
});

describe('Renaming', () => {
  const [one, two, three] = [randomUUID(), randomUUID(), randomUUID()];
  /** For a replay in which a tool has just answered with `answer`. */
  async function renaming(answer: unknown, daysAgo = 0, recorded = {}) {
    const calls = [{ record: { args: {}, result: answer, changes: [] }, ranBetween: [Date.now(), Date.now()] }];
    const repeated = new Map(wordsOf(answer).map((word) => [word, { origin: 'generated' as const }]));
    const values = new GeneratedValues({ start: {}, end: {}, calls, writes: [] } as never, repeated);
    const made = new Renaming(
      { test: async () => values },
      { recordedAt: new Date(Date.now() - daysAgo * DAY).toISOString(), ...recorded },
      new Secrets(),
    );
    await made.study([]);
    return made;
  }

  test('an id stands for just one, and must have come from the world', async () => {
    const fits = async (recorded: any, sent: any) => (await renaming([two, three])).fits(recorded, sent);
    expect(await fits([one, one], [two, two])).toBe(true);
    expect(await fits([one, one], [two, three])).toBe(false);
    expect(await fits([one, two], [three, three])).toBe(false);
    expect(await fits(two, one)).toBe(false);
    expect(await fits(`a ${one}`, `b ${two}`)).toBe(false);
  });

  test.each([
    ['hex', '139b1658821897b3c7ab2a5469c348e8'],
    ['hex with only letters around them', 'dadab1925047454d'],
    ['hex that starts with them', '1919723685a20f844134d804'],
    ['hex that ends with them', 'd1d9c5110fb3be2126078643'],
    ['the clock, and then base 36', '1714557600000kqzvjxwpa'],
    ['base 36, and then the clock', 'k3j9x1714557600000'],
  ])('digits that read as a time do not cut an id in two: %s', async (_, id) => {
    const other = 'b3c7ab2a5469c348e8';
    expect((await renaming(other)).fits(`id ${id}`, `id ${other}`)).toBe(true);
    expect((await renaming(id)).fits(`id ${other}`, `id ${id}`)).toBe(true);
  });

  test.each(['ORD#', 'a1-#-9f3a', '#ms', 'at%3D#', 'line 1\n#'])('the clock is found in %j', async (form) => {
    const [old, now, late] = ['1714557600', '1714816809', '1714557601'].map((time) => form.replace('#', time));
    expect((await renaming(now, 3)).fits(old, now)).toBe(true);
    expect((await renaming(late, 3)).fits(old, late)).toBe(false);
  });

  test.each([
    ['2024-05-01', '2024-05-04', true],
    ['2024-05-01', '2024-05-02', false],
    ['2024-05-01 10:00:00', '2024-05-04 10:00:09', true],
    ['2024-05-01 10:00:00.12+02', '2024-05-04 08:00:00.1234+00', true],
    ['2024-05-01T10:00:00Z', '2024-05-01T10:00:01Z', false],
    ['1714557600', '1714816809', true],
    ['1714557600', '1714557601', false],
  ])('three days on, %s may be %s: %s', async (old, now, fits) => {
    expect((await renaming(now, 3)).fits(old, now)).toBe(fits);
  });

  test.each([
    [60, true],
    [65, false],
    [59, false],
  ])('a time %i minutes ahead stands for one 60 ahead, however long the process had run: %s', async (minutes, fits) => {
    const at = (ahead: number) => new Date(Date.now() + ahead * 60_000).toISOString();
    const [old, now] = [at(60 - 1440), at(minutes)];
    const replay = await renaming(now, 1, { loadedAt: at(-1450), startedAt: at(-1440) });
    expect(replay.fits(old, now)).toBe(fits);
  });

  test('a miss shows only its cause', async () => {
    expect((await renaming(two)).applyTo(`${one} is open`, `${two} is shut`)).toBe(`${two} is open`);
  });

  test('an id that a stream has cut in two is replaced', async () => {
    const learnt = await renaming(two);
    learnt.fits(one, two);
    const events = [one.slice(0, 9), one.slice(9)].map((text) => `data: ${JSON.stringify({ delta: text })}`);
    expect(renameResponse({ events }, learnt.matcher).events?.join()).toContain(two);
  });
});

describe('reference calls', () => {
  const opening =
    (...titles: string[]) =>
    async ({ world }: any) => {
      for (const title of titles) await world.tools.open({ title });
    };
  const endsLike = ['a', 'b'].map((title) => ({ name: 'open', args: { title } }));
  const checked = (world: unknown, agent: unknown) => play({ world, agent, expect: { endsLike } });

  test('match a run that made other ids and times, and no run that did otherwise', async () => {
    expect((await checked(desk(), opening('a', 'b'))).text).toBe('');
    expect((await checked(desk(), opening('a', 'c'))).text).toMatch(/title {2}expected "b", found "c"/);
    expect((await checked(desk(), opening('a'))).text).toContain('did not happen');
  });

  test('do not match a row that points to the wrong new row', async () => {
    let first: string | undefined;
    let isInRun = false;
    const world = desk({ noteOn: (id) => (isInRun ? (first ??= id) : id) });
    const { status } = await checked(world, (run: any) => ((isInRun = true), opening('a', 'b')(run)));
    expect(status).toBe('failed');
  });
});

describe.each([
  ['ISO text', (ms: number) => new Date(ms).toISOString()],
  ['epoch seconds', (ms: number) => Math.floor(ms / 1000)],
])('a time that follows the clock, as %s', (_, stored) => {
  const tasks = sqliteStore({
    setup: (client) =>
      client.exec(`create table t (id primary key, due); insert into t values (1, '${stored(Date.now())}')`),
  });
  const snooze = ({ minutes }: any) =>
    tasks.client.prepare('update t set due = ?').run(`${stored(Date.now() + minutes * 60_000)}`);
  const world = defineWorld({ stores: { tasks }, tools: (tool) => ({ snooze: tool({ run: snooze }) }) });
  const specOf = (wanted: number, minutes?: number, afterMs = 0) => ({
    world,
    agent: (run: any) => sleep(afterMs).then(() => minutes && run.world.tools.snooze({ minutes })),
    expect: { endsLike: [{ name: 'snooze', args: { minutes: wanted } }] },
  });

  test('matches a reference that is as far ahead, however late the run', async () => {
    expect((await play(specOf(43_200, 43_200, 1200))).text).toBe('');
  });

  test.each([59, 61, 600, undefined])('does not match %s minutes for 60', async (minutes) => {
    expect((await play(specOf(60, minutes))).status).toBe('failed');
  });

  test('is mutated by an audit', async () => {
    const loose = { changes: { tasks: { t: { updated: { 1: { due: expect.anything() } } } } } };
    const { survivors } = await audited({ ...specOf(60, 60), expect: loose });
    expect(survivors[0]).toMatchObject({
      description: 'calls snooze with minutes 59 in place of 60',
      // No check of expect.changes can state a time that follows the clock.
      advice: undefined,
    });
  });
});

async function audited(spec: object) {
  const history = { passing: (await play(spec)).runs, callsInWorld: [], absence: '' };
  return auditScenario(planScenario('Scenario', [spec], undefined), history as never);
}

test("an audit's advice names no generated value, and its mutants go on with their own ids", async () => {
  const agent = async ({ world }: any) => world.tools.close({ id: (await world.tools.open({ title: 'a' })).id });
  const { survivors } = await audited({ ...closesWhatItOpens(desk()), agent, runs: 1 });
  expect(survivors).toMatchObject([
    {
      advice: 'set expect.changes.db.tickets.created[0].title to "a"',
      effects: [expect.stringMatching(/title {2}"a" → "xa"/)],
    },
  ]);
});

test('an audit makes the calls again with the new ids, and finds what a weak check lets by', async () => {
  const agent = async ({ world }: any) => world.tools.close({ id: (await world.tools.open()).id });
  const audit = await audited({ world: desk(), agent, expect: { changes: 'any', calls: ['open'] } });
  expect(audit.notAudited).toBeUndefined();
  expect(audit.survivors.map(({ description }) => description)).toContainEqual(expect.stringMatching(/close/));
});
