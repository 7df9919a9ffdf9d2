import { clearTimeout, setTimeout } from 'node:timers';
import { adoptGenerated } from '../expectations/adopt-generated';
import { checkBlocked, checkCalled, unexpectedCall } from '../expectations/check-calls';
import { checkChanges } from '../expectations/check-changes';
import { checkEndState, expectedEndState } from '../expectations/check-end-state';
import { checkReply } from '../expectations/check-reply';
import { unexpectedChange, type Finding } from '../expectations/finding';
import { comparableCalls, missedReferenceCalls, playReference } from '../expectations/reference-calls';
import { replyWarnings } from '../expectations/reply-warnings';
import { wrongWrites, type WrongWrite } from '../expectations/wrong-writes';
import { isList } from '../json/json';
import { grouped } from '../text/count';
import { UsageError } from '../text/usage-error';
import { runsRealCode } from '../world/blueprint';
import { gatherEvidence, type Evidence } from '../world/evidence';
import { seedWorld } from '../world/seed-stores';
import type { Plan } from './plan';

const IDLE_RECIPE =
  'The recipe in expect.endsLike changes nothing that is checked, so an agent that does nothing passes. Assign to the state, or write expect: { changes: {} }.';
const SETUP_MS = 300_000;
const SLOW_SETUP = 'The stores were not set up after five minutes. See that "setup" awaits nothing that never comes.';
const slowReference = ({ timeoutMs }: Plan) =>
  `expect.endsLike: the reference calls had no end after ${grouped(timeoutMs)} ms. If they need longer, raise "timeoutMs".`;
const NO_CHECK =
  "With changes: 'any' and no other expectation or rule, only a crash can fail the scenario. Add a check.";

interface Checked {
  findings: Finding[];
  notes: string[];
  wrongWrites?: WrongWrite[];
}

/** A plan with the work done that all of its runs share. */
export interface Prepared extends Plan {
  /** Those that are known before any run. */
  warnings: string[];
  check(evidence: Evidence, reply: unknown, warn?: (message: string) => void): Checked;
  /** The part of `check` that is about the end state. */
  checkState(evidence: Evidence): Finding[];
}

/** Runs the author's recipes and reference calls, so that a mistake in them shows before any model is paid. */
export async function prepare(plan: Plan): Promise<Prepared> {
  const blueprint = await inTime(seedWorld(plan.blueprint, plan.spec.state), SETUP_MS, SLOW_SETUP);
  const { changes: named, endsLike, calls, reply: replyChecks = [] } = plan.spec.expect ?? {};
  const changes = named ?? (endsLike || plan.body || plan.changedOnlyBy ? 'any' : {});
  const warnings = blueprint.rules.flatMap(({ warning }) => warning ?? []);
  const changeFindings = (evidence: Evidence, onWarning?: (message: string) => void) =>
    changes === 'any' ? [] : checkChanges(evidence, changes, { place: 'expect.changes', only: true, onWarning });
  const untouched = gatherEvidence(blueprint);
  changeFindings(untouched, (message) => warnings.push(message));

  const reference = isList(endsLike)
    ? await inTime(playReference('expect.endsLike', blueprint, endsLike), plan.timeoutMs, slowReference(plan))
    : undefined;
  const endState = reference?.state ?? (endsLike && expectedEndState('expect.endsLike', blueprint.start, endsLike));

  const endFindingsOf = (evidence: Evidence) => {
    const wanted = reference && runsRealCode(blueprint) ? adoptGenerated(reference.evidence, evidence) : endState;
    return wanted ? checkEndState(evidence, wanted) : [];
  };
  const checkState = (evidence: Evidence, endFindings = endFindingsOf(evidence)) => [
    ...(plan.changedOnlyBy ? changesByOthers(evidence, plan.changedOnlyBy) : []),
    ...changeFindings(evidence),
    ...endFindings,
  ];

  const check: Prepared['check'] = (evidence, reply, warn) => {
    const endFindings = endFindingsOf(evidence);
    const findings = [
      ...checkState(evidence, endFindings),
      ...(calls === 'none'
        ? evidence.calls.filter(({ withheld }) => !withheld?.expected).map(unexpectedCall)
        : (calls ?? []).flatMap((name) => checkCalled(evidence, name))),
      ...plan.blocked.flatMap((call) => checkBlocked(evidence, call)),
      ...checkReply(reply, [replyChecks].flat(), warn),
    ];
    for (const warning of replyWarnings(reply, [replyChecks].flat())) warn?.(warning);
    const made = reference && endFindings.length > 0 ? comparableCalls(blueprint, evidence) : undefined;
    const notes = reference && made ? missedReferenceCalls(reference, made) : [];
    if (named === undefined && changes !== 'any' && findings.some(({ kind }) => kind === 'unexpected-change')) {
      notes.push('With no expect.changes, the state must be unchanged.');
    }
    return { findings, notes, wrongWrites: reference && made && wrongWrites(reference.writes, made) };
  };
  const readsState = typeof endsLike === 'function' && endsLike.length > 0;
  if (readsState && endState && checkEndState(untouched, endState).length === 0) warnings.push(IDLE_RECIPE);
  if (checksNothing(plan)) warnings.push(NO_CHECK);
  return { ...plan, blueprint, warnings, check, checkState };
}

function changesByOthers({ changes, calls, shape }: Evidence, tools: readonly string[]): Finding[] {
  const isStray = (number: number) => !tools.includes(calls[number - 1]?.name ?? '');
  return changes.filter((change) => !shape.ignoresChange(change) && change.calls.some(isStray)).map(unexpectedChange);
}

function checksNothing({ spec, body, blueprint: { rules, invariants, faults } }: Plan): boolean {
  const { changes, ...others } = spec.expect ?? {};
  const checks = [...Object.values(others), body, spec.budget, ...rules, ...invariants, ...faults];
  return changes === 'any' && checks.every((check) => check === undefined);
}

/** A scenario has no Jest timeout, so code that hangs here would hang the suite. */
function inTime<T>(work: Promise<T>, timeoutMs: number, problem: string): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new UsageError(problem)), timeoutMs);
    work.finally(() => clearTimeout(timer)).then(resolve, reject);
  });
}
