import { successInDoubt } from '../core/calls/call-doubts';
import type { Expected } from './checks/expected';
import { checkBlocked, checkCalled, checkNoCalls } from '../core/expectations/check-calls';
import { checkChanges } from '../core/expectations/check-changes';
import { checkEndState, expectedEndState } from '../core/expectations/check-end-state';
import { checkReply, checkSaid } from '../core/expectations/check-reply';
import { unexpectedChange, type Finding } from '../core/expectations/finding';
import { comparableCalls, missedReferenceCalls } from '../core/expectations/reference-calls';
import { replyDoubts } from '../core/expectations/reply-doubts';
import { undefinedChecks } from '../core/expectations/undefined-checks';
import { wrongWrites } from '../core/expectations/wrong-writes';
import { delayedJobDoubts } from '../edge/stores/redis/delayed-jobs';
import { startingFrom, type Blueprint } from '../core/world/blueprint';
import { isList, type JsonObject } from '../util/json/json';
import { memoizeWeakly } from '../util/memoize';
import { doubt, type RaiseDoubt, type Doubt } from '../util/text/doubt';
import { gatherEvidence, type Evidence } from '../core/world/evidence';
import type { Repeats } from '../core/generated/repeats';
import { seedWorld } from '../core/state/seed-stores';
import { loadApps, worldOf } from './app/load';
import { inTime } from './in-time';
import type { Plan } from './plan';
import { References } from './references';

const IDLE_RECIPE = doubt(
  'empty-check',
  'The recipe in expect.endsLike changes nothing that is checked, so an agent that does nothing passes. Assign to the state, or write expect: { changes: {} }.',
);
const SETUP_MS = 300_000;
const SLOW_SETUP = 'The stores were not set up after five minutes. See that "setup" awaits nothing that never comes.';
const NO_CHECK = doubt(
  'empty-check',
  "With changes: 'any' and no other expectation or rule, only a crash can fail the scenario. Add a check.",
);

/** A plan with the work done that all of its runs share. */
export interface Prepared extends Plan, Pick<Expected, 'check' | 'mayLeaveFaults'> {
  /** The doubts that are known before any run. */
  doubts: Doubt[];
  /** Does the work that `check` needs for a run that has ended. */
  afterRun(evidence: Evidence, repeats: Repeats | undefined): Promise<void> | undefined;
  /** The part of `check` that is about the end state. */
  checkState(evidence: Evidence, skipsIgnored?: boolean): Finding[];
}

/** Runs the author's recipes and reference calls, so that a mistake in them shows before any model is paid. */
export async function prepare(plan: Plan): Promise<Prepared> {
  const { blueprint, spec } = plan;
  if (!blueprint.server) return prepareOn(plan, await inTime(seedWorld(blueprint, spec.state), SETUP_MS, SLOW_SETUP));
  return loadApps().withApp(worldOf(plan), blueprint.seededOn, async (copy) => {
    const { start, stores, seededOn } = await copy.seed(spec.state);
    return prepareOn(plan, startingFrom({ ...blueprint, start, stores, seededOn }, undefined));
  });
}

async function prepareOn(plan: Plan, blueprint: Blueprint): Promise<Prepared> {
  const { changes: named, endsLike, calls, reply: replyChecks = [], said = [] } = plan.spec.expect ?? {};
  const changes = named ?? (endsLike || plan.body || plan.changedOnlyBy ? 'any' : {});
  const doubts = blueprint.rules.flatMap((rule) => rule.doubt ?? []);
  const changeFindings = (evidence: Evidence, skipsIgnored = plan.skipsIgnored, onWarning?: RaiseDoubt) =>
    changes === 'any'
      ? []
      : checkChanges(evidence, changes, { place: 'expect.changes', only: true, skipsIgnored, onWarning });
  const untouched = gatherEvidence(blueprint);
  changeFindings(untouched, false, (message) => doubts.push(message));

  const references = isList(endsLike) ? new References(blueprint, endsLike, plan.timeoutMs) : undefined;
  await references?.beforeRuns();
  const played = references?.sharedCalls ?? [];
  doubts.push(...played.flatMap((call) => successInDoubt('expect.endsLike', [call], blueprint)));
  // Each copy of a server has a start of its own.
  const endStateFrom = memoizeWeakly(
    (start: JsonObject) => typeof endsLike === 'function' && expectedEndState('expect.endsLike', start, endsLike),
  );
  const endState = endStateFrom(blueprint.start);

  function endFindingsOf(evidence: Evidence): Finding[] {
    const destination = references?.of(evidence);
    if (typeof destination === 'string') return [noContext(destination), ...checkEndState(evidence, blueprint.start)];
    const wanted = destination?.end ?? endStateFrom(evidence.start);
    return wanted ? checkEndState(evidence, wanted) : [];
  }
  const checkState = (evidence: Evidence, skipsIgnored?: boolean, endFindings = endFindingsOf(evidence)) => [
    ...(plan.changedOnlyBy ? changesByOthers(evidence, plan.changedOnlyBy) : []),
    ...changeFindings(evidence, skipsIgnored),
    ...endFindings,
  ];

  const check: Prepared['check'] = (evidence, replies, raise, bodyReadWorld = true) => {
    const mustBeUnchanged = named === undefined && !endsLike && !plan.changedOnlyBy && !(plan.body && bodyReadWorld);
    const endFindings = endFindingsOf(evidence);
    const findings = [
      ...checkState(evidence, plan.skipsIgnored, endFindings),
      ...(mustBeUnchanged && plan.body ? checkChanges(evidence, {}, { place: 'expect.changes', only: true }) : []),
      ...(calls === 'none'
        ? checkNoCalls(evidence, raise)
        : (calls ?? []).flatMap((name) =>
            checkCalled(evidence, name, undefined, { check: 'expect.calls', world: blueprint, raise }),
          )),
      ...plan.blocked.flatMap((call) => checkBlocked(evidence, call, blueprint, raise)),
      ...checkReply(replies.at(-1), [replyChecks].flat(), raise),
      ...checkSaid(replies, [said].flat(), raise),
    ];
    for (const each of replyDoubts(replies.slice(-1), [replyChecks].flat(), plan.spec.request)) raise?.(each);
    for (const each of replyDoubts(replies, [said].flat(), plan.spec.request, 'expect.said')) raise?.(each);
    for (const each of delayedJobDoubts(evidence)) raise?.(each);
    const destination = references?.of(evidence);
    const reference = typeof destination === 'string' ? undefined : destination?.reference;
    if (reference?.doubt && endFindings.length === 0) raise?.(reference.doubt);
    const made = reference && endFindings.length > 0 ? comparableCalls(blueprint, evidence) : undefined;
    const notes = reference && made ? missedReferenceCalls(reference, made) : [];
    if (mustBeUnchanged && findings.some(({ kind }) => kind === 'unexpected-change')) {
      notes.push(
        `With no expect.changes${plan.body ? ', and a body that does not read run.world' : ''}, the state must be unchanged.`,
      );
    }
    return { findings, notes, wrongWrites: reference && made && wrongWrites(reference.writes, made) };
  };
  const readsState = typeof endsLike === 'function' && endsLike.length > 0;
  if (readsState && endState && checkEndState(untouched, endState).length === 0) doubts.push(IDLE_RECIPE);
  doubts.push(...undefinedChecks(plan.spec.expect), ...undefinedChecks(plan.spec.budget, 'budget'));
  if (!plan.isDraft && checksNothing(plan)) doubts.push(NO_CHECK);
  return { ...plan, blueprint, doubts, afterRun: (...run) => references?.afterRun(...run), check, checkState };
}

const noContext = (tool: string): Finding => ({
  kind: 'missing-call',
  text: `${tool} was not called with the app's context, which its reference call in endsLike needs`,
  details: [
    "A reference call gets the context of the agent's own call. If the agent need not call it, use expect.changes.",
  ],
  calls: [],
});

function changesByOthers({ changes, calls, shape }: Evidence, tools: readonly string[]): Finding[] {
  const isStray = (number: number) => !tools.includes(calls[number - 1]?.name ?? '');
  return changes.filter((change) => !shape.ignoresChange(change) && change.calls.some(isStray)).map(unexpectedChange);
}

function checksNothing({ spec, body, blueprint: { rules, invariants, faults } }: Plan): boolean {
  const { changes, ...others } = spec.expect ?? {};
  const checks = [...Object.values(others), body, spec.budget, ...rules, ...invariants, ...faults];
  return changes === 'any' && checks.every((check) => check === undefined);
}
