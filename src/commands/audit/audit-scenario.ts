import type { Difference } from '../../core/diff/change';
import { diffValues } from '../../core/diff/diff-values';
import { formatChange } from '../../core/diff/format-change';
import { adoptGenerated } from '../../core/generated/match-values';
import type { FindingKind } from '../../core/expectations/finding';
import { isList } from '../../util/json/json';
import { leavesOf } from '../../util/json/leaves';
import { formatPath, type Path } from '../../util/json/path';
import { replaceWords } from '../../util/text/words';
import type { RunRecord } from '../../run/record/record';
import { refusalIn } from '../../run/record/verdict';
import type { Plan } from '../../run/plan';
import { prepare, type Prepared } from '../../run/prepare';
import { messageOf } from '../../util/text/message-of';
import { REDACTED } from '../../util/text/secrets';
import { runsRealCode } from '../../core/world/blueprint';
import type { Evidence } from '../../core/world/evidence';
import { GeneratedValues } from '../../core/generated/generated-values';
import { advise, checksState } from './advise';
import { drive, movesOf, type Driven } from './drive';
import type { History } from '../history';
import { historyIn } from '../seed-ids';
import { listMutations, type Mutant, type Mutation } from './mutations';
import type { ScenarioAudit } from './record';

const MAX_EFFECTS = 3;
const IDLE_ADVICE = 'add expect.reply, or set idleOk: true if doing nothing is right';
/** A run that fails only for these has met no check. */
const ACCIDENTS: readonly FindingKind[] = ['author', 'refused', 'provider', 'timeout', 'call-limit', 'late-call'];

/** The run whose calls are mutated, and its replay. */
interface Baseline extends Driven {
  original: RunRecord;
}

type IdleVerdict = Pick<ScenarioAudit, 'idle' | 'notAudited'>;

export function notAudited(reason: string): ScenarioAudit {
  return { idle: 'unknown', mutants: 0, survivors: [], notAudited: reason };
}

/** Tries a scenario on agents that are wrong, and tells which of them it passes. */
export async function auditScenario(
  plan: Plan,
  earlier: History,
  onExtra?: (path: Path) => void,
): Promise<ScenarioAudit> {
  if (plan.isDraft) return notAudited('It is a draft. Write its checks with: npx agent-scenarios draft --write');
  if (!plan.spec.agent) return notAudited('Its body drives the agent. Set "agent", for the audit to replace.');
  const asWritten = await prepare(plan).catch(messageOf);
  if (typeof asWritten === 'string') return notAudited(asWritten);
  const history = historyIn(asWritten.blueprint, earlier);
  const [prepared, baseline] = await findBaseline(plan, asWritten, history);

  const idleRun = await drive(prepared, []);
  const idle = await checkIdle(prepared, idleRun.record, history.passing[0]);
  const idleUnfired = idleRun.unfired;
  if (typeof baseline === 'string') {
    const idleAdvice = idle.idle === 'survived' ? IDLE_ADVICE : undefined;
    return { ...notAudited(baseline), idle: idle.idle, idleAdvice, idleUnfired };
  }

  const adviceOn = (wrong: Driven) =>
    baseline.secrets.redactMessages(advise({ plan, right: baseline, wrong, passing: history.passing, onExtra }));
  // A doubt is no finding, so a mutant that only raises one has not been caught.
  const { counted, doubt } = await tryMutants(prepared, baseline, history);
  const survivors = counted
    .filter(({ record }) => record.outcome === 'passed')
    .map((mutant) => {
      const { description, evidence, unfired, secrets } = mutant;
      const effects = effectsOf(baseline.secrets.redact(differencesFrom(prepared, baseline.evidence, evidence)));
      return secrets.redactMessages({ description, effects, unfired, advice: adviceOn(mutant) });
    });

  const audit = { ...idle, mutants: counted.length, survivors, notAudited: idle.notAudited ?? doubt };
  if (idle.idle !== 'survived') return audit;
  const advice = adviceOn(idleRun);
  const orExcuse = baseline.record.endState === idleRun.record.endState ? ', or set idleOk: true' : '';
  return { ...audit, idleUnfired, idleAdvice: advice === undefined ? IDLE_ADVICE : advice + orExcuse };
}

async function checkIdle(plan: Prepared, record: RunRecord, passing: RunRecord | undefined): Promise<IdleVerdict> {
  const { idleOk, expect } = plan.spec;
  if (isCaught(record, [...ACCIDENTS, 'crash'])) return { idle: 'caught' };
  if (idleOk) return { idle: 'excused' };
  if (record.outcome === 'passed') {
    return expect?.judge
      ? { idle: 'unknown', notAudited: 'Only its judge could catch an idle agent, and an audit asks no model.' }
      : { idle: 'survived' };
  }
  // A check may have tripped over the empty reply before it came to the state.
  if (passing && isCaught((await drive(plan, [], passing)).record, [...ACCIDENTS, 'crash'])) return { idle: 'caught' };
  return { idle: 'unknown', notAudited: `An idle agent fails it only by accident: ${record.findings[0]?.text}` };
}

function isCaught({ outcome, findings }: RunRecord, accidents: readonly FindingKind[]): boolean {
  // What follows from a refused effect says nothing of the scenario's checks.
  if (refusalIn({ findings }) !== undefined) return false;
  return outcome === 'failed' && findings.some(({ kind }) => !accidents.includes(kind));
}

/**
 * The plan to audit by, and the baseline or why there is none. An app's messages may hold what a stand-in cannot give,
 * such as a provider's ids. If they are ignored, their check is then set aside, since it would catch every mutant.
 */
async function findBaseline(plan: Plan, prepared: Prepared, history: History): Promise<[Prepared, Baseline | string]> {
  const [original] = history.passing;
  if (!original) return [prepared, history.absence];
  const driven = await drive(prepared, movesOf(original, prepared), original);
  const failsAt = (skipsIgnored: boolean) => prepared.checkState(driven.evidence, skipsIgnored).length > 0;
  if (driven.record.outcome !== 'failed' || plan.skipsIgnored || !failsAt(false) || failsAt(true))
    return [prepared, asBaseline(driven, original)];
  const lenient = {
    ...plan,
    blueprint: { ...plan.blueprint, seededOn: prepared.blueprint.seededOn },
    skipsIgnored: true,
  };
  return findBaseline(lenient, await prepare(lenient), history);
}

function asBaseline(driven: Driven, original: RunRecord): Baseline | string {
  const { record, unfired } = driven;
  const subject = `The calls of run ${original.number}`;
  if (refusalIn(record)) return `${subject} cannot be made again. ${refusalIn(record)}`;
  if (unfired) return `${subject} now leave a fault unfired. Run it again.`;
  if (record.outcome === 'passed' && record.endState === original.endState) return { ...driven, original };
  if (JSON.stringify([original.calls, original.reply]).includes(REDACTED))
    return `${subject} cannot be made again, since a credential was redacted from them.`;
  const [finding] = record.findings;
  const why = [finding?.text, ...(finding?.details ?? []).slice(0, MAX_EFFECTS)].join('; ');
  if (record.outcome !== 'passed') return `${subject} do not pass it by themselves: ${why}`;
  return `${subject} now leave another state${whereOther(original, driven)}. Run it again. If a tool uses the real clock or random ids, use its context's, or add that field to "ignore".`;
}

/** Names the first field in which the changes of two runs differ. */
function whereOther(original: RunRecord, { record, evidence: { shape }, secrets }: Driven): string {
  const [old = [], now = []] = [original, secrets.redact(record)].map(({ changes, generated = [] }) =>
    changes
      .filter((change) => !shape.ignoresChange(change))
      .flatMap(({ path, after = null }) => leavesOf(after, path))
      .filter(([path]) => !shape.ignoresChange({ kind: 'updated', path }))
      .map(([path, leaf]) => ({
        path,
        text: replaceWords(JSON.stringify([path, leaf]), (word) => (generated.includes(word) ? '…' : word)),
      })),
  );
  const onlyIn = (one: typeof old, other: typeof old) => {
    const texts = new Set(other.map(({ text }) => text));
    return one.find(({ text }) => !texts.has(text));
  };
  const other = onlyIn(now, old) ?? onlyIn(old, now);
  return other ? `, at ${formatPath(other.path)}` : '';
}

/** The distinct mutants that count, and what keeps them from speaking for the scenario. */
async function tryMutants(plan: Prepared, baseline: Baseline, history: History) {
  const { original, record: right } = baseline;
  const mutations = listMutations(plan, original, { calls: right.calls, tools: baseline.tools }, history);
  const counted = new Map<string, Driven & Mutant>();
  const untried: string[] = [];
  let doubt: string | undefined;
  for (const mutation of mutations) {
    if (mutation.isCostly && checksState(plan) && counted.size > 0) continue;
    const tried = await tryMutation(plan, mutation, baseline);
    if (!tried) {
      const { adds } = mutation;
      if (adds && !right.calls.some(({ name, changes }) => name === adds && changes.length > 0)) untried.push(adds);
      continue;
    }
    const { endState, violations, outcome, findings } = tried.record;
    const key = JSON.stringify([endState, violations.map(({ rule }) => rule), outcome]);
    const refusal = refusalIn(tried.record);
    if (refusal) doubt ??= `An agent that ${tried.description} could not be tried. ${refusal}`;
    else if (outcome !== 'passed' && !isCaught(tried.record, ACCIDENTS))
      doubt ??= `An agent that ${tried.description} fails it only by accident: ${findings[0]?.text}`;
    else if (!counted.has(key)) counted.set(key, tried);
  }

  if (counted.size === 0) doubt ??= 'No mutant changes the state or breaks a rule, so only an idle agent was tried.';
  // Where the whole state is checked, any other write fails without being tried.
  if (untried.length > 0 && !checksState(plan)) {
    doubt ??= `No call of ${untried.join(', ')} could be made to write. Set expect.changes, or readOnly on a tool that only reads.`;
  }
  return { counted: [...counted.values()], doubt };
}

/** Of the mutants that count: a survivor, or else one that failed by accident, or else the first. */
async function tryMutation(plan: Prepared, { mutants }: Mutation, baseline: Baseline) {
  const failed: (Driven & Mutant)[] = [];
  for (const mutant of mutants) {
    const driven = await drive(plan, mutant.moves, baseline.original);
    const { calls, endState, violations, outcome } = driven.record;
    const misfired = mutant.mustWrite !== undefined && !calls[mutant.mustWrite]?.changes.length;
    // The hash leaves out the times that real code wrote.
    const isSame =
      endState === baseline.record.endState &&
      // The hash also leaves out the ignored places that the scenario names.
      (outcome !== 'failed' || plan.checkState(driven.evidence).length === 0) &&
      !(runsRealCode(plan.blueprint) && differencesFrom(plan, baseline.evidence, driven.evidence).some(isEdit));
    if (violations.length === 0 && !refusalIn(driven.record) && (misfired || isSame)) continue;
    if (outcome === 'passed') return { ...driven, ...mutant };
    failed.push({ ...driven, ...mutant });
    // Reference calls allow one end state, so the other mutants would fare no better.
    if (isList(plan.spec.expect?.endsLike)) break;
  }
  return failed.find(({ record }) => !isCaught(record, ACCIDENTS)) ?? failed[0];
}

const isEdit = ({ kind }: Difference) => kind === 'updated';

function differencesFrom({ blueprint }: Prepared, right: Evidence, wrong: Evidence): Difference[] {
  const end = runsRealCode(blueprint)
    ? adoptGenerated(new GeneratedValues(right), new GeneratedValues(wrong))
    : right.end;
  return diffValues(end, wrong.end, [], right.shape).filter((each) => !right.shape.ignoresChange(each));
}

function effectsOf(differences: readonly Difference[]): string[] {
  const more = differences.length - MAX_EFFECTS;
  return [...differences.slice(0, MAX_EFFECTS).map(formatChange), ...(more > 0 ? [`… and ${more} more`] : [])];
}
