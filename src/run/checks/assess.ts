import { draftFinding, fromMessage, type Finding } from '../../core/expectations/finding';
import type { Judgement, RunRecord } from '../record/record';
import { hasFinding, isUnforgivable, outcomeOf } from '../record/verdict';
import { messageOf } from '../../util/text/message-of';
import { oneLine } from '../../util/text/one-line';
import { codeOf, type Doubt } from '../../util/text/doubt';
import { checkBudget } from './check-budget';
import type { Checked, Expected } from './expected';
import type { Finished, RunLog } from './run-log';
import { doubtsAboutPass, unreachedStores } from './run-doubts';

const NO_GATE =
  "expect.blocked needs the agent to have the world's tools, but it never read run.world. A tool of its own may have run.";

const UNCHECKED = 'The run ended before its agent did, so its expectations were not checked.';

export type Assessment = Pick<
  RunRecord,
  'outcome' | 'findings' | 'notes' | 'wrongWrites' | 'judgements' | 'stale' | 'nextStep'
> & {
  doubts: Doubt[];
  /** Worth saying, though the run cannot be passing wrongly for it. */
  advice: string[];
};

/** What a run's log comes to. Nothing else decides an outcome, and what happens late is one more entry to assess. */
export function assess(log: RunLog, plan: Expected): Assessment {
  let findings: Finding[] = [];
  const notes: string[] = [];
  const doubts: Doubt[] = [];
  const advice: string[] = [];
  const remarks: Pick<Assessment, 'wrongWrites' | 'judgements' | 'stale' | 'nextStep'> = {};

  for (const entry of log) {
    switch (entry.kind) {
      case 'finding':
        findings.push(entry.finding);
        break;
      case 'doubt':
        doubts.push(entry.doubt);
        break;
      case 'failed-clean-up':
        advice.push(`A run could not be cleared up after, so something may be left behind: ${entry.reason}`);
        break;
      case 'note':
        notes.push(entry.text);
        break;
      case 'finished': {
        const checked = checkOnce(entry, plan);
        // A matcher in the body may have found the same.
        const known = new Set(findings.map(({ text }) => text));
        findings = findings.concat(checked.findings.filter(({ text }) => !known.has(text)));
        notes.push(...checked.notes);
        doubts.push(...checked.doubts);
        if (checked.wrongWrites?.length) remarks.wrongWrites = checked.wrongWrites;
        break;
      }
      case 'judged':
        remarks.judgements = entry.judgements;
        findings.push(...entry.judgements.filter(({ pass }) => !pass).map(unmet));
        break;
      case 'no-answer':
        // Whatever else went wrong may follow from the missing answer, so only what is wrong in any case is kept.
        findings = findings.filter((finding) => !entry.isCrossed && isUnforgivable({ findings: [finding] }));
        findings.push(fromMessage('provider', entry.reason));
        break;
      case 'departure':
        findings.push(fromMessage('provider', entry.reason));
        break;
      case 'closed':
        if (findings.length === 0 && !log.some(({ kind }) => kind === 'finished'))
          findings.push(fromMessage('author', UNCHECKED));
        // However the run has ended, so that nothing which forgives a failure lets a draft pass.
        if (plan.isDraft && !hasFinding({ findings }, 'provider')) findings.push(draftFinding(entry.evidence));
        doubts.push(...(findings.length === 0 ? doubtsAboutPass(plan, entry) : []), ...unreachedStores(plan, entry));
        break;
      case 'stale':
        remarks.stale = entry.stale;
        break;
      case 'next-step':
        remarks.nextStep = entry.nextStep;
    }
  }
  return {
    outcome: outcomeOf({ findings }),
    findings,
    ...remarks,
    notes,
    doubts: unacknowledged(doubts, plan),
    advice,
  };
}

export const unacknowledged = (doubts: readonly Doubt[], { acknowledged }: Pick<Expected, 'acknowledged'>) =>
  [...new Set(doubts)].filter((each) => !acknowledged.includes(codeOf(each)));

const unmet = ({ criterion, reason }: Judgement): Finding => ({
  kind: 'judge',
  text: `not met: ${oneLine(criterion)}`,
  details: [oneLine(reason, 300)],
  calls: [],
});

type Result = Checked & { doubts: Doubt[] };

/** A log is assessed several times, and the author's predicates are to be called once. */
const results = new WeakMap<Finished, Result>();

function checkOnce(finished: Finished, plan: Expected): Result {
  const result = results.get(finished) ?? check(finished, plan);
  results.set(finished, result);
  return result;
}

function check({ evidence, replies, exchanges, unfired, hadWorld, bodyReadWorld }: Finished, plan: Expected): Result {
  const result: Result = { findings: [], notes: [], doubts: [] };
  try {
    Object.assign(
      result,
      plan.check(evidence, replies, (each) => result.doubts.push(each), bodyReadWorld),
    );
    const { blocked, tools } = plan.blueprint;
    const needsWorld = blocked.some(({ tool }) => tools.has(tool) && !tools.get(tool)?.own);
    if (needsWorld && plan.spec.agent && !hadWorld) result.findings.push(fromMessage('author', NO_GATE));
    if (!plan.mayLeaveFaults) result.findings.push(...unfired.map((text) => fromMessage('unfired-fault', text)));
    result.findings.push(...checkBudget(plan.spec, evidence.calls.length, exchanges));
  } catch (error) {
    result.findings.push(fromMessage('author', messageOf(error)));
  }
  return result;
}
