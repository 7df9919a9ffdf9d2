import { fromMessage, type Finding } from '../expectations/finding';
import type { Traffic } from '../model/traffic';
import { messageOf } from '../text/message-of';
import { isUsageError } from '../text/usage-error';
import type { Engine } from '../world/engine';
import { checkBudget } from './check-budget';
import { consultJudge } from './consult-judge';
import type { Conversation } from './converse';
import { helperModel } from './helper-model';
import type { Prepared } from './prepare';
import type { Run } from './spec';

/** What a run leaves behind. */
interface Proceedings {
  engine: Engine;
  traffic: Traffic;
  conversation: Conversation;
  findings: Finding[];
  notes: string[];
}

/** Holds a finished run against its expectations, its budget and its judge, and adds to its findings and notes. */
export async function assessRun(plan: Prepared, run: Run, proceedings: Proceedings): Promise<void> {
  const { engine, traffic, conversation, findings, notes } = proceedings;
  const { judge, expect: { judge: criteria = [] } = {} } = plan.spec;
  try {
    const judgement = plan.judge(engine, conversation.reply);
    const known = new Set(findings.map(({ text }) => text));
    for (const finding of judgement.findings) if (!known.has(finding.text)) findings.push(finding);
    notes.push(...judgement.notes);
    findings.push(...checkBudget(plan.spec, engine.log.length, traffic.exchanges));
  } catch (error) {
    findings.push(fromMessage('author', messageOf(error)));
  }
  // A run that has already failed is not worth a judge's tokens.
  if (!judge || criteria.length === 0 || findings.length > 0) return;
  try {
    const ask = helperModel('judge', judge, traffic, run);
    findings.push(...(await consultJudge(ask, [criteria].flat(), conversation.turns, engine)));
  } catch (error) {
    if (isUsageError(error)) findings.push(fromMessage('author', error.message));
    else if (!run.signal.aborted) traffic.noteFailure(messageOf(error), 'judge');
  }
}
