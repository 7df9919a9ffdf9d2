// The engine, the model and the stored runs are stood in for, so that each run is exactly what a test says it is.
jest.mock('../../src/run/prepare', () => ({ prepare: (plan: object) => Promise.resolve({ prepared: plan }) }));
jest.mock('../../src/run/play-once', () => ({ playOnce: jest.fn() }));
jest.mock('../../src/run/answers/replay-runs', () => ({ replayOnce: jest.fn() }));
jest.mock('../../src/run/answers/learn-varying', () => ({
  mayRepeat: () => false,
  learnVarying: async () => ({ learnt: new Map() }),
}));
jest.mock('../../src/run/answers/recording-store', () => ({ RecordingStore: jest.fn() }));
jest.mock('../../src/edge/model/live-source', () => ({ LiveSource: class {} }));
jest.mock('../../src/edge/model/edits/undo', () => ({ undo: jest.fn() }));

import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { EXIT_CODES, type CommandScenario } from '../../src/commands/frame';
import { review } from '../../src/commands/review/command';
import { doJob } from '../../src/commands/review/do-job';
import { LiveTrialRunner } from '../../src/commands/review/live-trial-runner';
import type { Job, Replayed, ReviewEvent } from '../../src/commands/review/messages';
import { trialOf } from '../../src/commands/review/trial-of';
import type { Change } from '../../src/core/diff/change';
import type { FindingKind } from '../../src/core/expectations/finding';
import type { Hunk } from '../../src/edge/model/edits/hunks';
import type { Staleness } from '../../src/edge/model/edits/staleness';
import { undo } from '../../src/edge/model/edits/undo';
import type { Exchange } from '../../src/edge/model/exchange';
import type { Review } from '../../src/report/results/review';
import { RecordingStore } from '../../src/run/answers/recording-store';
import { replayOnce } from '../../src/run/answers/replay-runs';
import { playOnce } from '../../src/run/play-once';
import type { Prepared } from '../../src/run/prepare';
import type { RunRecord } from '../../src/run/record/record';
import { outcomeOf } from '../../src/run/record/verdict';
import type { Played } from '../../src/run/run-once';
import { files } from '../../src/util/json/json-file';
import { hunks, planned, rate, ScriptedRunner, trials, type Script } from './made-up';

const KINDS: Record<string, FindingKind[]> = { '✗': ['assertion'], V: ['violation'], '!': ['provider'] };
const REQUEST = { source: 'live', usage: { input: 5, output: 1 }, cost: 2, error: 'slow' } as const;

/** A run with these findings, or those of a mark. The mark ? passes with a doubt, and - passes and asks no model. */
function played(how: string | FindingKind[], more: Partial<RunRecord> = {}): Played {
  const findings = (typeof how === 'string' ? (KINDS[how] ?? []) : how).map((kind) => ({
    kind,
    text: `the ${kind}`,
    calls: [],
  }));
  const record: RunRecord = {
    ...{ number: 1, calls: [], changes: [], endState: 'usual', notes: [], conversation: [], durationMs: 0 },
    outcome: outcomeOf({ findings }),
    findings,
    violations: how === 'V' ? [{ kind: 'rule', rule: 'no refund', message: 'refunded', call: 1, tool: 'refund' }] : [],
    traffic: [{ ...REQUEST, speaker: 'agent' } as Exchange],
    ...more,
  };
  return {
    record,
    doubts: how === '✓' || how === '-' ? [] : ['a doubt'],
    evidence: { shape: { ignoresChange: ({ path }: Change) => path[0] === 'log' } },
    store: () => ({ exchanges: how === '-' ? [] : [how] }),
  } as unknown as Played;
}

const scenarioOf = (more: Partial<CommandScenario> = {}) =>
  ({
    plan: {},
    header: { plannedRuns: 3, minPassRate: 0.5 },
    pool: { run: (work: () => unknown) => work() },
    strict: true,
    sharedFolder: '',
    ...more,
  }) as CommandScenario & { plan: Prepared };

/** A stored run, with what its replay is to show. */
interface Stored {
  now?: string;
  failedAs?: string;
  outdated?: true;
  edits?: Hunk[];
  whyStale?: string;
  stale?: Staleness[];
}

function storing(recording: Stored[] = [], reviewed: Stored[] = []) {
  const [one, other] = [recording, reviewed].map((runs) => new Map(runs.map((run, at) => [at + 1, run])));
  const stores = { recording: one!, reviewed: other! };
  (RecordingStore as jest.Mock).mockImplementation((_, kind: keyof typeof stores = 'recording') => ({
    read: () => stores[kind],
    add: (number: number, run: Stored) => stores[kind].set(number, run),
    remove: () => stores[kind].clear(),
  }));
  return stores;
}

describe('what is kept of a run', () => {
  test.each<[FindingKind[], boolean, string, string?]>([
    [[], false, 'passed'],
    [['assertion'], false, 'failed'],
    [['crash'], true, 'failed'],
    [['violation', 'refused'], true, 'failed'],
    [['crash'], false, 'errored', 'the crash'],
    [['crash', 'provider'], true, 'errored', 'the provider'],
    [['assertion', 'author'], true, 'errored', 'the author'],
    [['assertion', 'refused'], true, 'errored', 'the refused'],
  ])(
    'with the findings %j, and a request to the model: %s, it has %s',
    (kinds, hasAsked, outcome, error = undefined) => {
      const trial = trialOf(played(kinds, hasAsked ? {} : { traffic: [] }));
      expect([trial.outcome, trial.error, trial.shown?.outcome]).toEqual([outcome, error, outcome]);
      expect(trial.end).toEqual(error ? undefined : { state: 'usual', changes: [] });
      expect(trial.causes.length > 0).toBe(outcome === 'failed');
      expect(trial.shown?.evidence.length === 0).toBe(outcome === 'passed');
    },
  );

  test('its rules, causes and requests', () => {
    expect(trialOf(played('V'))).toEqual({
      outcome: 'failed',
      broken: ['no refund'],
      causes: ['broke the rule: no refund'],
      end: { state: 'usual', changes: [] },
      shown: {
        outcome: 'failed',
        conduct: [],
        evidence: expect.arrayContaining([expect.stringContaining('violation')]),
      },
      requests: [REQUEST],
    });
  });

  const calls = ['find', 'hold', 'refund'].map((name, at) => ({
    number: at + 1,
    name,
    args: { at },
    status: 'ok' as const,
    changes: [],
  }));
  const changed = (changes: Change[], more: Partial<RunRecord> = {}) =>
    trialOf(played('✓', { calls, changes, ...more }));

  test.each<[Change['kind'], Change['path'], number[], string]>([
    ['updated', ['total'], [1], 'find updates total'],
    ['updated', ['orders', 'o1'], [1, 2, 3], 'refund updates in orders'],
    ['updated', ['orders', 'o1', 'status'], [2], 'hold updates status in orders'],
    ['created', ['orders', 'o1', 'note'], [0], 'the app creates in orders'],
    ['deleted', ['orders', 'o1'], [], 'the app deletes in orders'],
    ['reordered', ['orders'], [3], 'refund reorders orders'],
  ])('a change of the kind %s at %j by the calls %j is "%s"', (kind, path, by, words) => {
    expect(changed([{ kind, path, before: [], after: [], calls: by }]).end?.changes[0]?.kind).toBe(words);
  });

  test('its calls, changes and reply, without ignored changes, and with generated ids masked for comparing', () => {
    const change = (top: string): Change => ({ kind: 'created', path: [top, 'x7f3a'], after: 'open', calls: [3] });
    const { end, shown } = changed([change('log'), change('orders')], { generated: ['x7f3a'], reply: 'Done' });
    expect(end?.changes).toEqual([{ kind: 'refund creates in orders', text: 'orders/… "open"' }]);
    expect(shown?.conduct).toEqual([
      'find { at: 0 }',
      'hold { at: 1 }',
      'refund { at: 2 }',
      expect.stringContaining('orders/x7f3a'),
      'Reply: "Done"',
    ]);
  });

  test('at most 200 of its changes', () => {
    const changes = Array<Change>(201).fill({ kind: 'created', path: ['orders'], after: 1, calls: [] });
    expect(changed(changes).end?.changes).toHaveLength(200);
  });
});

describe('the plan for a scenario', () => {
  const edited: Stored = { edits: hunks('a') };
  const missed: Stored = { whyStale: 'It differs.' };
  const edit = { part: 'model', place: 'the model', lines: ['+ "a"'] };

  function planOf(recording: Stored[], { reviewed = [] as Stored[], absent = missed, strict = true } = {}) {
    storing(recording, reviewed);
    (replayOnce as jest.Mock).mockImplementation((plan, number: number, runs: Map<number, Stored>, { onEdit }) => {
      expect(plan).toHaveProperty('prepared');
      const { now = '✓', edits, whyStale, stale = [] } = runs.get(number) ?? absent;
      if (edits) onEdit({ now: edits, hunks: edits, talks: [] });
      return { played: played(now), source: { stale }, whyStale };
    });
    return review.plan(scenarioOf({ strict }));
  }

  test.each<[string, Stored[], Stored, string]>([
    ['has no recording, and asks a model', [], missed, 'unrecorded'],
    ['has only outdated runs', [{ outdated: true }], missed, 'unrecorded'],
    ['has no recording, and errors before it asks', [], { now: '!' }, 'unrecorded'],
    ['asks no model', [], {}, 'fresh'],
  ])('one that %s', async (_, recording, absent, state) => {
    const none = {
      stale: [],
      edits: [],
      hunks: [],
      recorded: [],
      reused: [],
      toRun: [],
      isWhole: true,
      failsInReplay: false,
    };
    expect(await planOf(recording, { absent })).toEqual({ ...none, state, minPassRate: 0.5 });
  });

  test.each<[string, Stored[], string, boolean, boolean]>([
    ['every run fits', [{}, {}, {}], 'fresh', true, false],
    ['only a run beyond the planned ones differs', [{}, {}, {}, missed], 'fresh', true, false],
    ['a run fails as it did', [{}, { failedAs: 'x', now: '✗' }], 'fresh', true, false],
    ['a run that passed now fails', [{}, { now: '✗' }], 'fresh', true, true],
    ['a run that passed now errors', [{}, { now: '!' }], 'fresh', true, true],
    ['the last run shows an edit', [{}, {}, edited], 'stale', true, false],
    ['an edited run that passed now fails', [{ ...edited, now: '✗' }], 'stale', true, true],
    ['a run does not fit', [{}, { ...missed, now: '✗' }], 'stale', false, false],
    ['a part of the edit cannot be undone', [edited, { edits: hunks('b', false) }], 'stale', false, false],
  ])('where %s', async (_, recording, state, isWhole, failsInReplay) => {
    expect(await planOf(recording)).toMatchObject({ state, isWhole, failsInReplay });
  });

  test('an edit is told once, and only the hunks that can be undone are kept', async () => {
    expect(await planOf([edited, edited, { edits: hunks('b', false) }])).toMatchObject({
      minPassRate: 0.5,
      stale: [{ ...edit, lines: ['+ "a"', '+ "b"'] }],
      hunks: hunks('a'),
      reused: [],
      toRun: [1, 2, 3],
    });
  });

  test('what else differs is told before the edit', async () => {
    const result: Staleness = { part: 'tool-result', place: 'the result of add', lines: [] };
    const edits = [...hunks('a'), { ...hunks('b')[0]!, part: 'tools' as const }];
    const { stale } = await planOf([{ ...missed, edits, stale: [{ ...result, place: 'the model' }, result] }]);
    expect(stale.map(({ place }) => place)).toEqual(['the result of add', 'the model', 'the tools']);
    expect((await planOf([missed])).stale).toEqual([
      { part: 'conversation', place: 'the conversation', lines: ['It differs.'] },
    ]);
  });

  test.each<[string, Stored, string, string[]]>([
    ['passed, and now breaks a rule', { now: 'V' }, 'passed', []],
    ['passed, and does not fit', missed, 'passed', []],
    ['failed, and now passes', { failedAs: 'x' }, 'failed', []],
    [
      'failed, and breaks a rule before it stops fitting',
      { ...missed, failedAs: 'x', now: 'V' },
      'failed',
      ['no refund'],
    ],
  ])('a recorded run that %s keeps its verdict, and has no end state', async (_, run, outcome, broken) => {
    expect((await planOf([run])).recorded).toEqual([{ outcome, broken, causes: [], requests: [] }]);
  });

  test('a recorded run that ends as it did is kept whole', async () => {
    const { recorded } = await planOf([edited, { failedAs: 'x', now: 'V' }]);
    expect(recorded).toEqual([trialOf(played('✓')), trialOf(played('V'))]);
  });

  test.each<[string, Stored[], boolean, string[], number[]]>([
    ['passed or not', [{}, { now: '✗' }], true, ['passed', 'failed'], [3]],
    ['unless they do not fit, or error', [missed, {}, { now: '!' }], true, ['passed'], [1, 3]],
    ['unless they pass with a doubt', [{ now: '?' }, {}], true, ['passed'], [1, 3]],
    ['with a doubt too, if strict is off', [{ now: '?' }], false, ['passed'], [2, 3]],
  ])("an earlier review's runs are reused, %s", async (_, reviewed, strict, outcomes, toRun) => {
    const plan = await planOf([edited], { reviewed, strict, absent: {} });
    expect([plan.reused.map(({ outcome }) => outcome), plan.toRun]).toEqual([outcomes, toRun]);
  });
});

describe('live runs', () => {
  const first: Job = { step: 'first', replayed: { recorded: trials('✗'), reused: [], toRun: [2] } };
  const tested: Job = {
    step: 'test',
    replayed: { edits: [], hunks: hunks('ab'), isWhole: true, recorded: rate(3, 3) },
    level: 0.05,
    search: false,
  };

  /** Each run sends two requests, of which only the first can have the edit. Gives each run's number and first body. */
  function playing(mark: string, hasEdit = true) {
    const runs: [number, unknown][] = [];
    (undo as jest.Mock).mockImplementation((isEdited: boolean, _, ids: Set<string>) =>
      isEdited ? { body: `without ${[...ids].join('')}` } : hasEdit ? {} : { doubt: 'It could not be undone.' },
    );
    (playOnce as jest.Mock).mockImplementation((_, number: number, makeSource) => {
      const { rewrite } = makeSource(number, {});
      runs.push([number, [hasEdit, false].map((request) => rewrite?.(request))[0]]);
      return played(mark);
    });
    return runs;
  }

  test.each<[string, string, boolean, string, string | undefined, number[]]>([
    ['passes', '✓', true, 'passed', undefined, [2]],
    ['fails', '✗', true, 'failed', undefined, [2]],
    ['asks no model', '-', true, 'passed', undefined, []],
    ['errors', '!', true, 'errored', 'the provider', []],
    ['passes with a doubt', '?', true, 'errored', 'a doubt', []],
    ['passes with a doubt while strict is off', '?', false, 'passed', undefined, [2]],
  ])('a first run that %s', async (_, mark, strict, outcome, error, kept) => {
    const [stores, runs, sent] = [storing([{}], [{}]), playing(mark), [] as ReviewEvent[]];
    await review.run?.(scenarioOf({ strict }), first, (event) => sent.push(event));
    expect(runs).toEqual([[2, undefined]]);
    expect(sent[0]).toEqual({ purpose: 'first', trial: { ...trialOf(played(mark)), outcome, error } });
    expect([[...stores.recording.keys()], [...stores.reviewed.keys()]]).toEqual([[1], kept]);
  });

  test("an earlier review's runs stay if any is reused, and a test neither removes nor adds one", async () => {
    const stores = storing([], [{}]);
    playing('✓');
    await review.run?.(scenarioOf(), { ...first, replayed: { ...first.replayed, reused: trials('✓') } }, () => {});
    await review.run?.(scenarioOf(), tested, () => {});
    expect([...stores.reviewed.keys()]).toEqual([1, 2]);
  });

  test('each side takes the planned numbers in turn, and has its own hunks undone', async () => {
    const [runs, runner] = [playing('✓'), new LiveTrialRunner(scenarioOf(), tested, () => {})];
    for (const undone of ['b', '', 'b', 'b', 'ab', 'b']) await runner.extra(undone ? 'old' : 'now', [...undone]);
    await new LiveTrialRunner(scenarioOf(), first, () => {}).extra('further', []);
    expect(runs.map((run) => run.join(' ').trim())).toEqual([
      ...['1 without b', '1', '2 without b', '3 without b', '1 without ab', '1 without b'],
      '1',
    ]);
  });

  test.each([
    ['old', true, 'passed', undefined],
    ['old', false, 'errored', expect.stringContaining('could not be undone')],
    ['search', false, 'passed', undefined],
  ] as const)('a run for %s, with the edit found: %s, has %s', async (purpose, hasEdit, outcome, error) => {
    playing('✓', hasEdit);
    const trial = await new LiveTrialRunner(scenarioOf(), tested, () => {}).extra(purpose, ['a']);
    expect([trial.outcome, trial.error]).toEqual([outcome, error]);
  });

  test('all scenarios share the extra runs', () => {
    const sharedFolder = mkdtempSync(join(tmpdir(), 'review-claims-'));
    const runnerOf = (extraRuns?: number) =>
      new LiveTrialRunner(scenarioOf({ sharedFolder }), { ...first, extraRuns }, () => {});
    try {
      const [one, other] = [runnerOf(3), runnerOf(3)];
      const claims = [one, other, one, other, one, runnerOf()].map((runner) => runner.claim());
      expect(claims).toEqual([true, true, true, false, false, true]);
    } finally {
      rmSync(sharedFolder, { recursive: true });
    }
  });

  test('a full disk is an error, and is not taken for the limit', () => {
    const mkdir = jest.spyOn(files, 'mkdirSync').mockImplementation((_, options) => {
      if (options) return undefined;
      throw Object.assign(new Error('The disk is full.'), { code: 'ENOSPC' });
    });
    try {
      const runner = new LiveTrialRunner(scenarioOf(), { ...first, extraRuns: 1 }, () => {});
      expect(() => runner.claim()).toThrow('The disk is full.');
    } finally {
      mkdir.mockRestore();
    }
  });
});

describe('the command', () => {
  /** Each scenario is a plan and the script of its runs. With `problem`, the runner fails after the first round. */
  async function reviewed(suite: [Partial<Replayed>, Script?][], maxRuns = Infinity, problem?: string) {
    const [said, problems, published] = [[] as string[], [] as string[], [] as Review[]];
    const verdict = await review.assemble({
      ...{ skipped: 0, output: '', maxRuns, problems, say: () => {} },
      scenarios: suite.map(([plan], at) => planned(`${at}`, plan)),
      begin: (plan) => said.push(plan),
      async runRound(activity, jobs) {
        said.push(activity);
        const events: { key: string; event: ReviewEvent }[] = [];
        for (const [key, job] of Object.entries(jobs)) {
          const send = (event: ReviewEvent) => events.push({ key, event });
          await doJob(job, new ScriptedRunner(suite[Number(key)]![1]!, job.extraRuns, send), send);
        }
        if (problem) problems.push(problem);
        return events;
      },
      publish: (result) => Promise.resolve(published.push(result as Review)).then(() => {}),
    });
    return { code: EXIT_CODES[verdict], said, verdicts: published[0]?.scenarios.map((each) => each.verdict) };
  }

  test.each<[string, Script, number]>([
    ['same', { first: '✓' }, 0],
    ['cleared', { first: '✗', old: '✓', now: '✓' }, 0],
    ['worse', { first: '✗', old: '✓', now: '✗' }, 1],
    ['violation', { first: '✓✓V', old: '✓', now: '✓' }, 1],
    ['undecided', { first: '✗', old: '✗', now: '✗' }, 2],
    ['undecided', { first: '✓✓!' }, 2],
  ])('a scenario is %s by the runs %j, and the exit code is %d', async (verdict, script, code) => {
    expect(await reviewed([[{}, script]])).toEqual({
      code,
      verdicts: [verdict],
      said: [expect.any(String), 'Reviewing', 'Testing suspects'],
    });
  });

  test('after the runner has failed, no suspect is tested, and the review cannot pass', async () => {
    expect(await reviewed([[{}, { first: '✓' }]], Infinity, 'Jest failed')).toEqual({
      code: 2,
      verdicts: ['same'],
      said: [expect.any(String), 'Reviewing'],
    });
  });

  test('the plan tells the runs, those that are paid for, and what the limit leaves out', async () => {
    const planOf = async (plans: Partial<Replayed>[], maxRuns?: number) => {
      const suite = plans.map((plan): [Partial<Replayed>, Script] => [plan, { first: '✓' }]);
      return (await reviewed(suite, maxRuns)).said[0];
    };
    expect(await planOf([{ state: 'fresh' }])).toBe('0 runs, as 0 of 1 scenario are stale.');
    expect(await planOf([{}, { state: 'fresh' }])).toMatch(
      /^3 first runs, as 1 of 2 scenarios is stale\. One that fails .* Set a limit with --max-runs\.$/,
    );
    expect(await planOf([{ reused: trials('✓✓'), toRun: [3] }, {}, {}], 4)).toMatch(
      /^4 first runs, as 3 of 3 scenarios are stale\. An earlier review has paid for 2 more\. The limit leaves out 1 scenario\. One .* at 4 runs in all\.$/,
    );
  });
});
