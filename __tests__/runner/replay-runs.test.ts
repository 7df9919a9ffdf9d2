import { conductOf } from '../../src/run/record/end-state';
import { replayOf, replayRuns } from '../../src/run/answers/replay-runs';
import { Secrets } from '../../src/util/text/secrets';
import { runOf } from '../results/records';

const EXCHANGE = {
  api: 'chat-completions',
  request: { set: { model: 'm' } },
  response: { json: { said: '[redacted]{GONE} [redacted]{#1}' } },
};
const REQUEST: any = { protocol: { name: 'chat-completions' }, body: { model: 'm' } };
const optionsOf = (more = {}): any => ({
  mask: (request: unknown) => request,
  secrets: new Secrets(),
  signal: new AbortController().signal,
  timeoutMs: 1000,
  ...more,
});

/** Replays one run, whose agent `asks` or not, and which ends as `mark` says. */
async function replayed(
  stored: object | undefined,
  mark = '✓',
  { asks = true, refresh = true, runs = [] as any[] } = {},
) {
  const recording: any = new Map([...runs, ...(stored ? [[1, { exchanges: [EXCHANGE], ...stored }]] : [])] as any);
  const log: any[] = [];
  let error: string | undefined;
  const played: any = {
    record: runOf(mark, 1, { traffic: asks ? [{} as never] : [] }),
    with: (entry: object) => (log.push(entry), played),
  };
  const result = await replayRuns(
    [1],
    async ([number], makeSource, review) => {
      const source = makeSource(number!, optionsOf());
      if (asks) await source.serve(REQUEST, {} as never);
      error = source.error?.();
      expect(review!(played)).toBe(played);
    },
    { recording, file: 'the.json', refresh: refresh ? () => 'again' : undefined },
  );
  const lists = Object.entries(result).flatMap(([name, numbers]) =>
    numbers.map((number: number) => `${name} ${number}`),
  );
  return { lists: lists.join(', '), log, error };
}

const NEXT_STEP = { kind: 'next-step', nextStep: { purpose: 'To record it anew', command: 'again' } };
const departs = (reason: string) => [{ kind: 'departure', reason: expect.stringContaining(reason) }, NEXT_STEP];

test.each<[string, object, string, string, object[]]>([
  ['passes as it did', {}, '✓', '', []],
  ['fails', { failedAs: 'other' }, '✗', '', []],
  ['now passes with the same calls', { failedAs: conductOf(runOf('✓', 1)) }, '✓', '', []],
  ['now passes with others', { failedAs: 'other' }, '✓', 'passingOtherwise 1', []],
  [
    'timed out, and now passes',
    { timedOutMs: 1000, failedAs: 'other' },
    '✓',
    'missed 1',
    departs('timed out after 1,000 ms, which'),
  ],
  ['timed out, and now fails', { timedOutMs: 1000 }, '✗', '', []],
  ['lacks a credential, and ends the same', { outcome: 'passed' }, '✓', '', []],
  ['lacks one, and errors', { outcome: 'passed' }, '!', '', []],
  [
    'lacks one, and ends otherwise',
    { outcome: 'failed' },
    '✓',
    'missed 1',
    departs("run failed, but its answers held the value of GONE and a request's credential, which"),
  ],
  [
    'has it, and ends otherwise',
    { outcome: 'failed', exchanges: [{ ...EXCHANGE, response: { json: {} } }] },
    '✓',
    '',
    [],
  ],
])('a run that %s', async (_, stored, mark, lists, log) => {
  expect(await replayed(stored, mark)).toMatchObject({ lists, log });
});

test('a run that asks for none of its answers is silent, unless it has none', async () => {
  const silent = async (stored?: object) => (await replayed(stored, '✓', { asks: false })).lists;
  expect([await silent({}), await silent({ exchanges: [] }), await silent()]).toEqual(['silent 1', '', '']);
});

test('a missing recording is named, and a saved run is not told to refresh', async () => {
  expect(await replayed(undefined, '!')).toEqual({
    lists: 'missed 1',
    log: [NEXT_STEP],
    error: 'There is no recording of this scenario at the.json.',
  });
  expect(await replayed(undefined, '!', { refresh: false, runs: [[2, {}]] })).toEqual({
    lists: 'missed 1',
    log: [],
    error: 'There is no recording of run 1 at the.json.',
  });
});

test('a run that timed out does not replay under a longer limit', async () => {
  expect((await replayed({ timedOutMs: 999 })).error).toMatch(/after 999 ms, and "timeoutMs" has since been raised/);
});

test.each([
  [1000, 1],
  [undefined, 0],
])('an unanswered request of a run that timed out after %s ms ends it', async (timedOutMs, times) => {
  const timeOut = jest.fn(async () => {});
  const exchanges = [{ ...EXCHANGE, response: { aborted: true as const } }];
  await replayOf({ exchanges, timedOutMs }, optionsOf({ timeOut }), '').serve(REQUEST);
  expect(timeOut).toHaveBeenCalledTimes(times);
});
