import { join } from 'node:path';
import type { CommandScenario } from '../../src/commands/frame';
import { review } from '../../src/commands/review/command';
import type { ReviewEvent } from '../../src/commands/review/messages';
import { Providers } from '../../src/edge/model/live-source';
import type { Review } from '../../src/report/results/review';
import { planScenario } from '../../src/run/plan';
import { Pool } from '../../src/run/pool';
import { asksFor, says } from '../model/provider';
import { counter, loop, newClient, play, provider, stage } from '../model/stage';

const HARM = 'Never use a tool.';

/** Records one agent, and reviews another, in this process. The model does nothing where `isHarmed` by its request. */
async function reviewed(before: any, after: any, isHarmed = (body: string) => body.includes(HARM), more = {}) {
  provider.handler = (request: any) =>
    request.tools && request.messages.every(({ role }) => role !== 'tool') && !isHarmed(JSON.stringify(request))
      ? asksFor('add')
      : says('Done.');
  const spec = {
    world: counter(),
    request: 'Add one',
    runs: 3,
    expect: { changes: { count: { becomes: 1 } } },
    ...more,
  };
  expect((await play({ ...spec, agent: before }, 'record')).status).toBe('passed');
  const scenario = {
    plan: planScenario('Scenario', [{ ...spec, agent: after }], undefined),
    header: { plannedRuns: 3, minPassRate: 1 },
    where: { name: 'adds', testPath: join(stage.folder, 'a.test.js'), output: join(stage.folder, 'output') },
    pool: new Pool(50),
    providers: new Providers(),
    strict: true,
    sharedFolder: stage.folder,
  } as CommandScenario;
  const copy = (value: unknown) => JSON.parse(JSON.stringify(value));
  let result!: Review;
  await review.assemble({
    ...{ skipped: 0, output: '', maxRuns: Infinity, problems: [], say() {}, begin() {} },
    scenarios: [{ ...copy(await review.plan(scenario)), key: 'a', place: { scenario: 'adds', file: '' } }],
    async runRound(_, { a: job }) {
      const events: { key: string; event: ReviewEvent }[] = [];
      if (job) await review.run!(scenario, job, (event) => events.push({ key: 'a', event }));
      return events;
    },
    publish: async (published) => void (result = published as Review),
  });
  const { verdict, doubt, culprit } = result.scenarios[0]!;
  return [verdict, ...(culprit?.edits.flatMap(({ lines }) => lines) ?? [doubt])];
}

const prompted = (...lines: string[]) => loop({ system: lines.join('\n') });

/** A planner, which has no tools, and then a worker. Both get the same request. */
const team = (planner: string[], worker: string[]) => async (run) => {
  const messages: any = [
    { role: 'system', content: planner.join('\n') },
    { role: 'user', content: run.request },
  ];
  await newClient().chat.completions.create({ model: 'm', messages });
  return prompted(...worker)(run);
};

test('harmful lines that move between two prompts which are nearly the same are found in the second', async () => {
  const [head, moved] = ['You work for a small shop that sells kettles.', [HARM, 'Keep to plain words, and be short.']];
  const before = team([head, ...moved, 'Plan.'], [head, 'Work.']);
  const after = team([head, 'Plan.'], [head, ...moved, 'Work.']);
  expect(await reviewed(before, after)).toEqual(['worse', `+ 2 │ ${HARM}`]);
});

test('one bad line is found among restyled ones, in a prompt that also became CRLF and cache blocks', async () => {
  const rules = Array.from({ length: 45 }, (_, at) => `Rule ${at} of the shop holds.`);
  const lines = rules.map((rule) => `- ${rule}`).toSpliced(41, 0, HARM);
  const system: any = [lines.slice(0, 30), lines.slice(30)].map((part) => ({ type: 'text', text: part.join('\r\n') }));
  expect(await reviewed(prompted(...rules), loop({ system }))).toEqual(['worse', `+ 12 │ ${HARM}`]);
});

test('a line whose move does the harm is shown in both places', async () => {
  const after = prompted('Two.', 'Three.', 'One.', 'Four.');
  const isHarmed = (body: string) => body.indexOf('One.') > body.indexOf('Two.');
  expect(await reviewed(prompted('One.', 'Two.', 'Three.'), after, isHarmed)).toEqual([
    'worse',
    '- 1 │ One.',
    '+ 3 │ One.',
  ]);
});

describe('a prompt that holds a value of its run', () => {
  let made = 0;
  const ticketed = (line: string) => (run) => prompted(`Ticket ${made++}`, line)(run);

  test('is undecided, and the value is shown', async () => {
    expect(await reviewed(ticketed('Help.'), ticketed(HARM))).toEqual([
      'undecided',
      expect.stringMatching(/give the scenario a mask.*Ticket \d+/),
    ]);
  });

  test('is undecided where the undone request is not the recorded one, though that side passes', async () => {
    const mask = [/\d+ May/, /(?<=#)\d/];
    const [before, after] = [prompted('On 1 May, ask for #4.'), prompted(`For #4, on 1 May: ${HARM}`)];
    expect(await reviewed(before, after, undefined, { mask })).toEqual([
      'undecided',
      expect.stringContaining('is not the recorded one'),
    ]);
  });

  test.each<[string, () => string]>([
    [
      'the clock',
      () => `It is ${new Date().toLocaleString('de', { dateStyle: 'full' })} (${new Date().toISOString()}).`,
    ],
    ['a new id', () => `Trace ${crypto.randomUUID()}.`],
  ])('is reviewed with no mask, if that is %s', async (_, value) => {
    const saying = (line: string) => (run) => prompted(value(), line)(run);
    expect(await reviewed(saying('Help.'), saying(HARM))).toEqual(['worse', '- 2 │ Help.', `+ 2 │ ${HARM}`]);
    const beside = (words: string) => (run) => prompted(`${words} ${value()}`)(run);
    expect((await reviewed(beside('Help.'), beside(HARM)))[0]).toBe('worse');
  });

  test('is reviewed where the edit adds or moves the clock', async () => {
    const saying =
      (...lines: string[]) =>
      (run) =>
        prompted(...lines.map((line) => line.replace('#', new Date().toISOString())))(run);
    const rules = ['Be kind to every customer.', 'Answer in few words, always.'];
    for (const before of [saying(...rules), saying('It is #.', ...rules)])
      expect(await reviewed(before, saying(...rules, HARM, 'It is #.'))).toEqual(['worse', `+ 3 │ ${HARM}`]);
  });

  test('is reviewed under a mask', async () => {
    expect(await reviewed(ticketed('Help.'), ticketed(HARM), undefined, { mask: [/(?<=Ticket )\d+/] })).toEqual([
      'worse',
      '- 2 │ Help.',
      `+ 2 │ ${HARM}`,
    ]);
  });
});
