import { clearTimeout, setTimeout } from 'node:timers';
import { checkBlocked, checkCalled, unexpectedCall } from '../expectations/check-calls';
import { checkChanges } from '../expectations/check-changes';
import { checkEndState, expectedEndState } from '../expectations/check-end-state';
import { checkReply } from '../expectations/check-reply';
import { fromMessage, type Finding } from '../expectations/finding';
import { missedReferenceCalls, playReference } from '../expectations/reference-calls';
import { replyWarnings } from '../expectations/reply-warnings';
import { isList } from '../json/json';
import { grouped } from '../text/count';
import { UsageError } from '../text/usage-error';
import { startingFrom } from '../world/blueprint';
import { Engine } from '../world/engine';
import { DEFAULT_TIMEOUT_MS, type Plan } from './plan';

const IDLE_RECIPE =
  'The recipe in expect.endsLike changes nothing that is checked, so an agent that does nothing passes. Assign to the state, or write expect: { changes: {} }.';
const NO_CHECK =
  "With changes: 'any' and no other expectation or rule, only a crash can fail the scenario. Add a check.";

interface Judgement {
  findings: Finding[];
  notes: string[];
}

/** A plan with the work done that all of its runs share. */
export interface Prepared extends Plan {
  /** Those that are known before any run. */
  warnings: string[];
  judge(engine: Engine, reply: unknown): Judgement;
}

/** Runs the author's recipes and reference calls, so that a mistake in them shows before any model is paid. */
export async function prepare(plan: Plan): Promise<Prepared> {
  const blueprint = startingFrom(plan.blueprint, plan.spec.state);
  const { changes: named, endsLike, calls, blocked = [], reply: replyChecks = [] } = plan.spec.expect ?? {};
  const changes = named ?? (endsLike || plan.body ? 'any' : {});
  const changeFindings = (engine: Engine) =>
    changes === 'any' ? [] : checkChanges(engine, changes, { place: 'expect.changes', only: true });
  changeFindings(new Engine(blueprint));

  const reference = isList(endsLike)
    ? await inTime(plan, playReference('expect.endsLike', blueprint, endsLike))
    : undefined;
  const endState = reference?.state ?? (endsLike && expectedEndState('expect.endsLike', blueprint.start, endsLike));

  function judge(engine: Engine, reply: unknown): Judgement {
    const endFindings = endState ? checkEndState(engine, endState) : [];
    const findings = [
      ...changeFindings(engine),
      ...endFindings,
      ...(calls === 'none'
        ? engine.log.filter(({ withheld }) => !withheld?.expected).map(unexpectedCall)
        : (calls ?? []).flatMap((name) => checkCalled(engine, name))),
      ...blocked.flatMap((name) => checkBlocked(engine, name)),
      ...checkReply(reply, [replyChecks].flat()),
      ...engine.faults.describeUnfired().map((text) => fromMessage('unfired-fault', text)),
    ];
    for (const warning of replyWarnings(reply, [replyChecks].flat())) engine.warn(warning);
    const notes = reference && endFindings.length > 0 ? missedReferenceCalls(reference, engine.calls) : [];
    if (named === undefined && changes !== 'any' && findings.some(({ kind }) => kind === 'unexpected-change')) {
      notes.push('With no expect.changes, the state must be unchanged.');
    }
    return { findings, notes };
  }
  const readsState = typeof endsLike === 'function' && endsLike.length > 0;
  const warnings = [
    ...blueprint.rules.flatMap(({ warning }) => warning ?? []),
    ...(readsState && endState && checkEndState(new Engine(blueprint), endState).length === 0 ? [IDLE_RECIPE] : []),
    ...(checksNothing(plan) ? [NO_CHECK] : []),
  ];
  return { ...plan, blueprint, warnings, judge };
}

function checksNothing({ spec, body, blueprint: { rules, invariants, faults } }: Plan): boolean {
  const { changes, ...others } = spec.expect ?? {};
  const checks = [...Object.values(others), body, spec.budget, ...rules, ...invariants, ...faults];
  return changes === 'any' && checks.every((check) => check === undefined);
}

/** A scenario has no Jest timeout, so a tool that hangs here would hang the suite. */
function inTime<T>({ spec: { timeoutMs = DEFAULT_TIMEOUT_MS } }: Plan, referenceCalls: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const problem = `expect.endsLike: the reference calls had no end after ${grouped(timeoutMs)} ms. If they need longer, raise "timeoutMs".`;
    const timer = setTimeout(() => reject(new UsageError(problem)), timeoutMs);
    referenceCalls.finally(() => clearTimeout(timer)).then(resolve, reject);
  });
}
