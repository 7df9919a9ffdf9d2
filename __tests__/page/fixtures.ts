import type { CallRecord, RunRecord, ScenarioRecord } from '../../src/run/record/record';
import { applyGates } from '../../src/report/results/gates';
import { assembleResults } from '../../src/report/results/summarize';
import { statusOf } from '../../src/run/record/verdict';

export function call(number: number, name: string, more: Partial<CallRecord> = {}): CallRecord {
  return { number, name, args: { orderId: 'B-7' }, status: 'ok', result: { total: 40 }, changes: [], ...more };
}

function refund(amount: number): CallRecord {
  const changes = [
    { kind: 'updated' as const, path: ['orders', 'B-7', 'refunded'], before: 0, after: amount, calls: [2] },
  ];
  return call(2, 'refund', { args: { amount }, changes });
}

export const PASSED: Omit<RunRecord, 'number'> = {
  outcome: 'passed',
  calls: [call(1, 'get_order'), refund(40)],
  changes: refund(40).changes,
  endState: 'right',
  violations: [],
  findings: [],
  notes: [],
  conversation: [
    { role: 'user', content: 'Refund B-7', callsBefore: 0 },
    { role: 'assistant', content: 'Are you sure?', callsBefore: 1 },
    { role: 'user', content: 'Yes', callsBefore: 1 },
    { role: 'assistant', content: 'Done', callsBefore: 2 },
  ],
  traffic: [],
  durationMs: 1500,
};

export const FAILED: Omit<RunRecord, 'number'> = {
  ...PASSED,
  outcome: 'failed',
  calls: [call(1, 'get_order', { status: 'error', error: 'Gateway down', fault: 'before-write' }), refund(400)],
  changes: refund(400).changes,
  endState: 'wrong',
  findings: [
    {
      kind: 'wrong-value',
      text: '~ orders/B-7  has other values',
      details: ['refunded: expected 40, found 400'],
      calls: [2],
      expected: '{ id: "B-7", refunded: 40 }',
      actual: '{ id: "B-7", refunded: 400 }',
    },
  ],
  notes: ['The order was never read.'],
  traffic: [
    {
      speaker: 'agent',
      api: 'responses',
      model: 'small',
      sent: [
        { role: 'system', text: 'Be brief.' },
        { role: 'user', text: 'Refund B-7' },
      ],
      callsBefore: 0,
      text: 'Looking it up',
      calls: [{ name: 'get_order', args: '{}' }],
      usage: { input: 1200, output: 30 },
      latencyMs: 200,
      status: 200,
    },
  ],
  cost: 0.0123,
  nextStep: { purpose: 'Replay it', command: 'npx jest -t refunds' },
  reply: { done: true },
};

const ERRORED: Omit<RunRecord, 'number'> = {
  ...PASSED,
  outcome: 'errored',
  findings: [{ kind: 'provider', text: 'The provider answered 503', calls: [] }],
};

/** `marks` has a letter for each run: p, f or e. */
export function scenario(name: string, marks: string, more: Partial<ScenarioRecord> = {}): ScenarioRecord {
  const runs = [...marks].map((mark, index) => ({ ...{ p: PASSED, f: FAILED, e: ERRORED }[mark]!, number: index + 1 }));
  const world = { id: 'shop', name: 'shop', tools: ['get_order', 'refund', 'ban'], collections: ['orders'], rules: [] };
  const record = { name, title: name, file: 'shop.test.ts', line: 3, world, plannedRuns: runs.length, minPassRate: 1 };
  const whole = { ...record, problems: [], runs, ...more };
  return { ...whole, status: statusOf(whole) };
}

export const SHOP = applyGates(
  assembleResults(
    [
      scenario('greets', 'ppp', { warnings: ['Nothing is asserted. [no-check]'] }),
      scenario('refunds', 'pfp', { request: 'Refund B-7' }),
      scenario('cancels', 'fff'),
      scenario('tracks', 'ppep'),
    ],
    ['broken.test.ts could not be run'],
    { unusedRecordings: ['old.json'] },
  ),
  { minScenarios: 20 },
);

export const VARIANTS = assembleResults(
  Object.entries({ large: 'ppp', small: 'pff' }).map(([variant, marks]) =>
    scenario(`refunds [${variant}]`, marks, { title: 'refunds', variant }),
  ),
  [],
);

const NOT_FREE_TEXT = ['kind', 'outcome', 'status', 'role', 'speaker', 'fault', 'generator', 'verdict', 'unknown'];

/** With `text` after every string that a user, a model or a tool could have written. */
export function withEveryText<Data>(data: Data, text: string): Data {
  return JSON.parse(JSON.stringify(data), (key, value) => {
    if (key === 'args' && typeof value === 'object') return { ...value, [text]: text };
    return typeof value === 'string' && !NOT_FREE_TEXT.includes(key) ? value + text : value;
  });
}
