// What each mode asks for and keeps, with runs that are written out.
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Providers } from '../../src/edge/model/live-source';
import { readRecording, recordingPath, writeRecording } from '../../src/edge/model/recording/recording-file';
import { ReplaySource } from '../../src/edge/model/recording/replay-source';
import { RecordedAnswers } from '../../src/run/recorded-answers';
import { Secrets } from '../../src/util/text/secrets';
import { findingsOf, runOf } from '../results/records';

let folder: string;
beforeEach(() => void (folder = mkdtempSync(join(tmpdir(), 'answers-'))));
afterEach(() => rmSync(folder, { recursive: true }));

const storedAs = (text: string, more = {}) => ({
  exchanges: [{ api: 'a', request: { set: { text } }, response: { text } }],
  ...more,
});

/** `old` is the recording, by the number of each run. A run that is `stale` misses it, and `live` says how each ends. */
async function played(
  mode: string,
  { old = {}, stale = [], live = {}, numbers = [1, 2], replay, silent, text = 'new' }: any,
) {
  const testPath = join(folder, 'a.test.js');
  const file = recordingPath(testPath, 'a', undefined);
  const runs = Object.entries<object>(old).map(([number, more]) => [Number(number), storedAs('old', more)] as const);
  if (runs.length > 0) writeRecording(file, 'a', new Map(runs));
  const where = {
    name: 'a',
    testPath,
    project: undefined,
    output: join(folder, 'out'),
    command: (variable: string) => variable,
  };
  const answers = new RecordedAnswers(
    where,
    { mode, replay: replay && { file, run: replay } } as never,
    new Providers(),
  );
  const [asked, steps]: [string[], string[]] = [[], []];
  const plan: any = { blueprint: { stores: new Map(), tools: new Map() } };
  await answers.playAll(
    numbers,
    async (some, makeSource, review) => {
      for (const number of some.toReversed()) {
        const source = makeSource(number, {
          secrets: new Secrets(),
          prices: {},
          signal: new AbortController().signal,
        } as never);
        const isReplay = source instanceof ReplaySource;
        asked.unshift(`${isReplay ? 'replay' : 'live'} ${number}`);
        if (isReplay) source.unused.length = 0;
        if (isReplay && stale.includes(number)) source.noteUnserved('It differs.');
        const { mark = '✓', asks = !silent, ...more } = (!isReplay && live[number]) || {};
        const traffic: any = [{ speaker: asks ? 'agent' : 'user' }, { speaker: 'judge' }].filter(
          () => !(isReplay && silent),
        );
        const one: any = {
          record: runOf(mark, number, { traffic, ...more }),
          hasUsedDeclared: true,
          store: () => (asks ? storedAs(text) : { exchanges: [] }),
          with: ({ nextStep }: any) => (steps.push(nextStep.command), one),
        };
        review?.(one);
      }
    },
    plan,
  );
  const kept = existsSync(file) ? [...readRecording(file).recording] : [];
  return {
    asked: asked.sort().join(', '),
    kept: kept
      .map(([number, run]) => `${number} ${run.exchanges[0]?.response.text}${run.outdated ? '?' : ''}`)
      .join(', '),
    doubts: answers.doubts,
    advice: answers.advice,
    steps,
  };
}

const BOTH = { 1: {}, 2: {} };
const ERRORS = { mark: '!' };

test.each<[string, object, string, string]>([
  ['live', { old: BOTH }, 'live 1, live 2', '1 old, 2 old'],
  ['replay', { old: BOTH, stale: [1] }, 'replay 1, replay 2', '1 old, 2 old'],
  ['record', { old: BOTH, replay: 2 }, 'replay 2', '1 old, 2 old'],
  ['record', {}, 'live 1, live 2', '1 new, 2 new'],
  ['record', { old: { ...BOTH, 3: {} }, live: { 2: ERRORS } }, 'live 1, live 2', '1 new, 2 old?, 3 old?'],
  ['record', { old: BOTH, live: { 1: ERRORS, 2: ERRORS } }, 'live 1, live 2', '1 old, 2 old'],
  [
    'record',
    { old: BOTH, silent: true, live: { 1: { mark: 'A' }, 2: { mark: '✗', findings: findingsOf(['crash']) } } },
    'live 1, live 2',
    '1 old, 2 old',
  ],
  ['refresh', { old: BOTH }, 'replay 1, replay 2', '1 old, 2 old'],
  ['refresh', { old: { 1: {} } }, 'live 2, replay 1', '1 old, 2 new'],
  ['refresh', { old: BOTH, stale: [1] }, 'live 1, live 2, replay 1, replay 2', '1 new, 2 new'],
  ['refresh', { old: { 1: { outdated: true }, 2: {} }, stale: [1] }, 'live 1, replay 1, replay 2', '1 new, 2 old'],
  [
    'refresh',
    { old: { 1: { outdated: true }, 2: {}, 3: {} }, stale: [1, 2], numbers: [1, 2, 3] },
    'live 1, live 2, live 3, replay 1, replay 2, replay 3',
    '1 new, 2 new, 3 new',
  ],
])('%s, with %j', async (mode, given, asked, kept) => expect(await played(mode, given)).toMatchObject({ asked, kept }));

const FAILED = { 1: { failedAs: 'other' } };

test.each<[string, object, RegExp[], RegExp[]]>([
  ['record', {}, [], []],
  ['record', { silent: true }, [], []],
  ['record', { silent: true, numbers: [1], live: { 1: { mark: 'A' } }, old: BOTH }, [], [/was kept.*again\.$/]],
  ['replay', { old: FAILED, numbers: [1] }, [/passes in replay.*\[passes-in-replay\]/], []],
  ['refresh', { old: { ...FAILED, 2: {} }, stale: [2] }, [], []],
  ['replay', { old: FAILED, replay: 1 }, [], []],
])('the doubts and advice of %s, with %j', async (mode, given, ...patterns) => {
  const { doubts, advice } = await played(mode, given);
  expect([doubts, advice]).toEqual(patterns.map((some) => some.map((pattern) => expect.stringMatching(pattern))));
});

test('a miss is told to refresh, unless it is of a saved run', async () => {
  expect((await played('replay', { old: BOTH, stale: [1] })).steps).toEqual(['AGENT_SCENARIOS_MODE=refresh']);
  expect((await played('replay', { old: BOTH, stale: [1], replay: 1 })).steps).toEqual([]);
});
