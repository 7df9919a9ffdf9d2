import { diffValues } from '../diff/diff-values';
import { formatChange } from '../diff/format-change';
import { print } from '../json/print';
import type { Plan } from '../runner/plan';
import { prepare, type Prepared } from '../runner/prepare';
import { messageOf } from '../text/message-of';
import type { Engine } from '../world/engine';
import { drive, lastTurnOf, movesOf, type Driven } from './drive';
import type { History } from './history';
import { listMutations, type Mutant, type Mutation } from './mutations';
import type { ScenarioAudit, Survivor } from './record';
import { suggestChanges } from './suggest-changes';
import { Vocabulary } from './vocabulary';

type Baseline = Driven & { engine: Engine };

/** Tries a scenario on agents that are wrong, and tells which of them it passes. */
export async function auditScenario(plan: Plan, history: History): Promise<ScenarioAudit> {
  const nothing = { idle: 'unknown', mutants: 0, survivors: [] } satisfies ScenarioAudit;
  if (!plan.spec.agent)
    return { ...nothing, notAudited: 'Its body drives the agent. Set "agent", for the audit to replace.' };
  let prepared: Prepared;
  try {
    prepared = await prepare(plan);
  } catch (error) {
    return { ...nothing, notAudited: messageOf(error) };
  }

  const { notAudited: idleDoubt, ...idle } = await tryIdle(prepared);
  const passing = history.runs?.find(({ outcome }) => outcome === 'passed');
  if (!passing) {
    const notAudited = history.runs
      ? 'None of its last runs passed, so there is nothing to mutate.'
      : 'It is not in the last results. Run it first.';
    return { ...nothing, ...idle, notAudited };
  }
  const { record, engine } = await drive(prepared, movesOf(passing), passing);
  if (record.outcome !== 'passed' || !engine) {
    const notAudited = `The calls of run ${passing.number} do not pass it by themselves: ${record.findings[0]?.text}`;
    return { ...nothing, ...idle, notAudited };
  }

  const baseline = { record, engine };
  const mutations = listMutations({
    moves: movesOf(passing),
    calls: record.calls,
    lastTurn: lastTurnOf(passing),
    writingTools: [...prepared.blueprint.tools.values()].filter(({ readOnly }) => !readOnly).map(({ name }) => name),
    vocabulary: new Vocabulary(prepared.blueprint, [
      ...record.calls.filter(({ status }) => status === 'ok'),
      ...history.callsInWorld,
    ]),
  });
  const outcomes = new Set<string>();
  const survivors: Survivor[] = [];
  for (const mutation of mutations) {
    const tried = await tryMutation(mutation, baseline, (mutant) => drive(prepared, mutant.moves, passing));
    const outcome =
      tried &&
      JSON.stringify([tried.record.endState, tried.record.violations.map(({ rule }) => rule), tried.record.outcome]);
    if (!tried || !outcome || outcomes.has(outcome)) continue;
    outcomes.add(outcome);
    if (tried.record.outcome === 'passed') survivors.push(describeSurvivor(tried, baseline));
  }
  const advice = idle.idle === 'survived' && engine.changes.length > 0 ? { idleAdvice: adviceFrom(engine) } : {};
  const noMutant =
    outcomes.size === 0 && mutations.length > 0 ? 'No mutant could be made that changes the state.' : undefined;
  return { ...idle, ...advice, mutants: outcomes.size, survivors, notAudited: idleDoubt ?? noMutant };
}

async function tryIdle(plan: Prepared): Promise<Pick<ScenarioAudit, 'idle' | 'idleAdvice' | 'notAudited'>> {
  const { record } = await drive(plan, []);
  if (record.outcome === 'errored') return { idle: 'unknown', notAudited: record.findings[0]?.text };
  if (record.outcome === 'failed') return { idle: 'caught' };
  if (plan.spec.idleOk) return { idle: 'excused' };
  if (plan.spec.expect?.judge)
    return { idle: 'unknown', notAudited: 'Only its judge could catch an idle agent, and an audit asks no model.' };
  return {
    idle: 'survived',
    idleAdvice: 'add expect.calls or expect.reply, or set idleOk: true if doing nothing is right',
  };
}

/** A survivor if there is one, or else the first mutant that counts. */
async function tryMutation(
  mutation: Mutation,
  baseline: Baseline,
  play: (mutant: Mutant) => Promise<Driven>,
): Promise<(Driven & Mutant) | undefined> {
  let caught: (Driven & Mutant) | undefined;
  for (const mutant of mutation) {
    const driven = await play(mutant);
    const { calls, endState, violations, outcome } = driven.record;
    const misfired = mutant.mustWrite !== undefined && !calls[mutant.mustWrite]?.changes.length;
    if (misfired || outcome === 'errored' || (endState === baseline.record.endState && violations.length === 0))
      continue;
    if (outcome === 'passed') return { ...driven, ...mutant };
    caught ??= { ...driven, ...mutant };
    // One that a rule caught says nothing yet of the expectations.
    if (violations.length === 0) break;
  }
  return caught;
}

function describeSurvivor({ fault, engine }: Driven & Mutant, { engine: right }: Baseline): Survivor {
  const differences = diffValues(right.state, engine?.state, [], right.shape).filter(
    (each) => !right.shape.passesOver(each),
  );
  return { fault, effects: differences.slice(0, 3).map(formatChange), advice: adviceFrom(right) };
}

function adviceFrom(engine: Engine): string {
  return `expect: { changes: ${print(suggestChanges(engine), 1000)} }`;
}
