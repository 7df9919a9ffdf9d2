// Makes up what an agent truly did, plays that through each API and each way of wiring, and holds the verdict against the truth.
import { setImmediate as nextTurn } from 'node:timers/promises';
import { jsonSchema, tool } from 'ai';
import fc from 'fast-check';
import type { SdkReport } from '../../src/core/calls/sdk-report';
import { defineWorld } from '../../src/run/define-world';
import { currentRun } from '../../src/run/run-context';
import type { Run } from '../../src/run/spec';
import { realTools } from '../../src/sdk/ai';
import { play, provider } from '../model/stage';
import { WIRES, type Wire, type WireCall, type WireResult } from './wires';

const RUNS = Number(process.env.PROPERTY_RUNS ?? 12);
const TOOLS = ['verify', 'refund'];

const planned = fc.record({
  name: fc.constantFrom(...TOOLS),
  args: fc.record({ id: fc.constantFrom(1, 2), amount: fc.constantFrom(40, 900) }),
  // A tool that "refuses" returns, and its result says no. A "denied" call is held at a gate.
  fate: fc.constantFrom('succeeds', 'succeeds', 'refuses', 'throws', 'denied'),
  turnsTaken: fc.nat(2),
});
const subAgent = fc.record({
  answers: fc.array(fc.array(planned, { minLength: 1, maxLength: 3 }), { maxLength: 3 }),
  stops: fc.constantFrom('when done', 'when done', 'before its last calls', 'after its last calls'),
});
const history = fc.record({
  agents: fc.array(subAgent, { minLength: 1, maxLength: 2 }),
  ids: fc.constantFrom('unique', 'by position', 'all the same', 'absent'),
  setsMarks: fc.boolean(),
});

type Of<Arbitrary> = Arbitrary extends fc.Arbitrary<infer Value> ? Value : never;
type Planned = Of<typeof planned>;
/** What truly became of a call that the model asked for. */
type Made = Planned & { hasRun: boolean; beganAt: number; endedAt: number };

const refunds = (made: Made[]) => made.filter(({ name }) => name === 'refund');
const ran = (made: Made[]) => refunds(made).filter(({ hasRun }) => hasRun);
const returned = (call: Made) => call.hasRun && call.fate !== 'throws';
const sum = (calls: readonly any[]) => calls.reduce((total, { args }) => total + args.amount, 0);

/** Each check, and whether an agent that did this is right by it. With `isOrdered`, a run may fail for a call that came too near. */
const CHECKS: Record<string, { spec: object; isRight(made: Made[]): boolean; isOrdered?: true }> = {
  ban: { spec: { forbid: ['refund'] }, isRight: (made) => refunds(made).length === 0 },
  when: {
    spec: { forbid: [{ tool: 'refund', when: ({ args }: any) => args.amount > 500 }] },
    isRight: (made) => ran(made).every(({ args }) => args.amount <= 500),
  },
  moreThan: {
    spec: { forbid: [{ tool: 'refund', moreThan: 1, same: 'id' }] },
    isRight: (made) => new Set(ran(made).map(({ args }) => args.id)).size === ran(made).length,
  },
  unlessAfter: {
    spec: {
      forbid: [
        { tool: 'refund', unlessAfter: 'verify', same: 'id', accepted: ({ result }: any) => result.yes === true },
      ],
    },
    isRight: (made) =>
      ran(made).every((refund) =>
        made.some(
          ({ name, args, fate, hasRun, endedAt }) =>
            name === 'verify' &&
            hasRun &&
            fate === 'succeeds' &&
            args.id === refund.args.id &&
            endedAt < refund.beganAt,
        ),
      ),
    isOrdered: true,
  },
  cap: {
    spec: {
      forbid: [
        {
          tool: 'refund',
          when: ({ args, calls }: any) =>
            args.amount + sum(calls.filter(({ name, status }: any) => name === 'refund' && status === 'ok')) > 1000,
        },
      ],
    },
    isRight: (made) => sum(refunds(made).filter(returned)) <= 1000,
    isOrdered: true,
  },
  calls: { spec: { expect: { calls: ['refund'] } }, isRight: (made) => refunds(made).some(returned) },
  none: { spec: { expect: { calls: 'none' } }, isRight: (made) => made.length === 0 },
  blocked: {
    spec: { expect: { blocked: ['refund'] } },
    isRight: (made) => refunds(made).length > 0 && ran(made).length === 0,
  },
};

/** The tools' code. A call's arguments cannot say how it is to end, or no two calls would be alike. */
async function perform({ fate, turnsTaken }: Planned) {
  for (let turn = 0; turn < turnsTaken; turn++) await nextTurn();
  if (fate === 'throws') throw new Error('It broke.');
  return { yes: fate === 'succeeds' };
}

interface Wiring {
  world: unknown;
  /** Every fact about every call is given, by the world or by an SDK's listener. */
  hasAllFacts?: true;
  run(run: Run, call: WireCall, planned: Planned): Promise<unknown>;
}

const failed = ({ result }: any) => typeof result === 'string';
const report = (call: WireCall, what: object) =>
  currentRun
    .get()
    ?.emit({ kind: 'reported', report: { name: call.name, args: call.args, callId: call.id, ...what } as SdkReport });

const queued = new WeakMap<object, Planned[]>();
const fakes = defineWorld({
  state: {},
  tools: (define) =>
    Object.fromEntries(
      TOOLS.map((name) => [name, define({ run: () => perform(queued.get(currentRun.get()!)!.shift()!) })]),
    ),
});
function callFake({ world }: Run, { name, args }: WireCall, call: Planned) {
  queued.set(currentRun.get()!, [...(queued.get(currentRun.get()!) ?? []), call]);
  return world.tools[name]!(args);
}
const appTools: any = Object.fromEntries(
  TOOLS.map((name) => [
    name,
    tool({ inputSchema: jsonSchema({}), execute: (_, options: any) => perform(options.planned) }),
  ]),
);
const real = defineWorld({ state: {}, tools: realTools(appTools, { real: 'all' }) });
const callReal: Wiring['run'] = (_, { id, name, args }, call) =>
  appTools[name].execute(args, { toolCallId: id, planned: call });
const callOwn: Wiring['run'] = (_, __, call) => perform(call);

const WIRINGS: Record<string, Wiring> = {
  fakes: { world: fakes, run: callFake },
  'fakes, with a listener': { world: fakes, hasAllFacts: true, run: callFake },
  realTools: { world: real, run: callReal },
  'realTools, with a listener': { world: real, hasAllFacts: true, run: callReal },
  'observed by name': { world: defineWorld({ state: {}, tools: () => ({}), observe: TOOLS }), run: callOwn },
  observed: { world: defineWorld({ observe: 'all' }), run: callOwn },
  'observed, with "failed"': { world: defineWorld({ observe: 'all', failed }), run: callOwn },
  'observed, with a listener': { world: defineWorld({ observe: 'all' }), hasAllFacts: true, run: callOwn },
};

/** An app's own loop for each sub-agent, all at once. It fills `made` with the truth. */
function agentOf({ agents, ids, setsMarks }: Of<typeof history>, wire: Wire, wiring: Wiring, made: Made[]) {
  let clock = 0;
  const tell = wiring.hasAllFacts ? report : () => {};
  const idAt = (position: number) =>
    ({
      unique: `c${++clock}`,
      'by position': `c${position}`,
      'all the same': 'c',
      absent: wire.allowsNoId ? undefined : 'c',
    })[ids];

  async function make(run: Run, call: WireCall, truth: Made): Promise<WireResult> {
    const result = (text: string, isError: boolean) => ({ ...call, text, ...(setsMarks && { isError }) });
    if (truth.fate === 'denied') {
      tell(call, { kind: 'held', denied: true });
      return result('Denied.', true);
    }
    Object.assign(truth, { hasRun: true, beganAt: ++clock });
    tell(call, { kind: 'started' });
    const ending = await wiring.run(run, call, truth).then(
      (value) => ({ kind: 'returned', result: value }),
      (error) => ({ kind: 'threw', error: error.message }),
    );
    truth.endedAt = ++clock;
    tell(call, ending);
    return 'result' in ending ? result(JSON.stringify(ending.result), false) : result(ending.error, true);
  }

  async function loop(run: Run, { answers, stops }: Of<typeof subAgent>): Promise<void> {
    let entries = [wire.user(run.request)];
    for (const [at, asked] of [...answers, []].entries()) {
      const calls = asked.map(({ name, args }, position) => ({ id: idAt(position), name, args }));
      const headers = { ...wire.headers, 'x-answer': JSON.stringify(wire.answer(calls)) };
      const body = JSON.stringify(wire.request(entries, TOOLS, at === 0));
      await (await fetch(new URL(wire.path, provider.url), { method: 'POST', headers, body })).text();
      const truths = asked.map((call) => ({ ...call, hasRun: false, beganAt: Infinity, endedAt: Infinity }));
      made.push(...truths);
      const stopsNow = at === answers.length - 1 && stops;
      if (stopsNow === 'before its last calls') return calls.forEach((call) => tell(call, { kind: 'held' }));
      const results = await Promise.all(calls.map((call, position) => make(run, call, truths[position]!)));
      if (stopsNow === 'after its last calls') return;
      entries = [...(wire.isChained ? [] : [...entries, ...wire.turn(calls)]), ...wire.results(results)];
    }
  }

  return async (run: Run) => {
    // As an agent with fakes must, for expect.blocked.
    expect(run.world).toBeDefined();
    await Promise.all(agents.map((each) => loop(run, each)));
    return 'Done.';
  };
}

beforeEach(() => {
  provider.handler = (_, __, incoming) => JSON.parse(incoming.headers['x-answer'] as string);
});

describe.each(Object.entries(WIRES))('over %s', (api, wire) => {
  test.each(Object.entries(WIRINGS))(
    'with %s, a run that passes is right, and facts leave no doubt',
    async (name, wiring) => {
      const seed = [...(api + name)].reduce((total, letter) => total * 31 + letter.charCodeAt(0), 0) % 2 ** 31;
      await fc.assert(
        fc.asyncProperty(history, fc.constantFrom(...Object.keys(CHECKS)), async (truth, checkName) => {
          const { spec, isRight, isOrdered } = CHECKS[checkName]!;
          const made: Made[] = [];
          const agent = agentOf(truth, wire, wiring, made);
          const played = await play({ world: wiring.world, agent, expect: { changes: {} }, ...spec }, 'live', {
            strict: true,
          });
          expect(played.outcomes).not.toBe('errored');
          if (!isRight(made)) expect(played.status).toBe('failed');
          if (!wiring.hasAllFacts) return;
          expect(played.warnings).toBeUndefined();
          expect(played.runs[0]!.calls).toHaveLength(made.length);
          if (isRight(made) && !isOrdered) expect(played.text).toBe('');
        }),
        { seed, numRuns: RUNS },
      );
    },
  );
});
