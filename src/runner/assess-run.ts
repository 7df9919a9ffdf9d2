import { fromMessage, type Finding } from '../expectations/finding';
import type { Traffic } from '../model/traffic';
import type { RunRecord } from '../results/record';
import type { RunScope } from '../scope/run-scope';
import { messageOf } from '../text/message-of';
import { oneLine } from '../text/one-line';
import { isUsageError } from '../text/usage-error';
import type { Engine } from '../world/engine';
import { checkBudget } from './check-budget';
import { consultJudge } from './consult-judge';
import type { Conversation } from './converse';
import { helperModel } from './helper-model';
import type { Prepared } from './prepare';
import type { RunEvent } from './run-context';
import type { Run } from './spec';

const NO_GATE =
  "expect.blocked needs the agent to have the world's tools, but it never read run.world or a tool of realTools(). A tool of its own may have run.";

export type Remarks = Pick<RunRecord, 'wrongWrites' | 'judgements'>;

interface Parts {
  engine: Engine;
  traffic: Traffic;
  conversation: Conversation;
  /** An SDK was seen to have one of the world's tools. */
  isAdapted: boolean;
  findings: Finding[];
  /** The parts of the run's record that only its assessment knows. */
  remarks: Remarks;
  scope: RunScope<RunEvent>;
}

/** Holds a finished run against its expectations, its budget and its judge, and adds to its findings. */
export async function assessRun(plan: Prepared, run: Run, parts: Parts): Promise<void> {
  const { engine, traffic, conversation, findings, remarks, scope } = parts;
  const { judge, expect: { judge: criteria = [] } = {} } = plan.spec;
  const warn = (message: string) => scope.emit({ kind: 'warning', message });
  try {
    const checked = plan.check(engine.evidence, conversation.reply, warn);
    const known = new Set(findings.map(({ text }) => text));
    for (const finding of checked.findings) if (!known.has(finding.text)) findings.push(finding);
    if (checked.wrongWrites?.length) remarks.wrongWrites = checked.wrongWrites;
    for (const text of checked.notes) scope.emit({ kind: 'note', text });
    if (plan.blocked.length > 0 && plan.spec.agent && !conversation.hasTakenWorld && !parts.isAdapted)
      findings.push(fromMessage('author', NO_GATE));
    findings.push(...engine.faults.describeUnfired().map((text) => fromMessage('unfired-fault', text)));
    findings.push(...checkBudget(plan.spec, engine.log.length, traffic.exchanges));
  } catch (error) {
    findings.push(fromMessage('author', messageOf(error)));
  }
  // A run that has already failed is not worth a judge's tokens.
  if (!judge || criteria.length === 0 || findings.length > 0) return;
  try {
    const ask = helperModel('judge', judge, traffic, run);
    remarks.judgements = await consultJudge(ask, [criteria].flat(), conversation.turns, engine.calls, warn);
    for (const { criterion, reason } of remarks.judgements.filter(({ pass }) => !pass))
      findings.push({
        kind: 'judge',
        text: `not met: ${oneLine(criterion)}`,
        details: [oneLine(reason, 300)],
        calls: [],
      });
  } catch (error) {
    if (isUsageError(error)) findings.push(fromMessage('author', error.message));
    else if (!run.signal.aborted) traffic.noteFailure(messageOf(error), 'judge');
  }
}
