import { clearTimeout, setTimeout } from 'node:timers';
import { checkCalled, unexpectedCall } from '../expectations/check-calls';
import { checkChanges } from '../expectations/check-changes';
import { checkEndState, expectedEndState } from '../expectations/check-end-state';
import { checkReply } from '../expectations/check-reply';
import { fromMessage, type Finding } from '../expectations/finding';
import { missedReferenceCalls, playReference } from '../expectations/reference-calls';
import { isList } from '../json/json';
import { grouped } from '../text/count';
import { UsageError } from '../text/usage-error';
import { startingFrom } from '../world/blueprint';
import { Engine } from '../world/engine';
import { DEFAULT_TIMEOUT_MS, type Plan } from './plan';

interface Judgement {
  findings: Finding[];
  notes: string[];
}

/** A plan with the work done that all of its runs share. */
export interface Prepared extends Plan {
  judge(engine: Engine, reply: unknown): Judgement;
}

/** Runs the author's recipes and reference calls, so that a mistake in them shows before any model is paid. */
export async function prepare(plan: Plan): Promise<Prepared> {
  const blueprint = startingFrom(plan.blueprint, plan.spec.state);
  const { changes: named, endsLike, calls, reply: replyChecks = [] } = plan.spec.expect ?? {};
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
        ? engine.log.map(unexpectedCall)
        : (calls ?? []).flatMap((name) => checkCalled(engine, name))),
      ...checkReply(reply, [replyChecks].flat()),
      ...engine.faults.describeUnfired().map((text) => fromMessage('unfired-fault', text)),
    ];
    const notes = reference && endFindings.length > 0 ? missedReferenceCalls(reference, engine.calls) : [];
    if (named === undefined && changes !== 'any' && findings.some(({ kind }) => kind === 'unexpected-change')) {
      notes.push('With no expect.changes, the state must be unchanged.');
    }
    return { findings, notes };
  }
  return { ...plan, blueprint, judge };
}

/** A scenario has no Jest timeout, so a tool that hangs here would hang the suite. */
function inTime<T>({ spec: { timeoutMs = DEFAULT_TIMEOUT_MS } }: Plan, referenceCalls: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const problem = `expect.endsLike: the reference calls had no end after ${grouped(timeoutMs)} ms. If they need longer, raise "timeoutMs".`;
    const timer = setTimeout(() => reject(new UsageError(problem)), timeoutMs);
    referenceCalls.finally(() => clearTimeout(timer)).then(resolve, reject);
  });
}
