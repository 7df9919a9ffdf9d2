import { assess } from './checks/assess';
import { fromMessage } from '../core/expectations/finding';
import { messageOf } from '../util/text/message-of';
import { isUsageError } from '../util/text/usage-error';
import { consultJudge } from './consult-judge';
import { helperModel } from './helper-model';
import type { Parts } from './parts';
import type { Run } from './spec';

/** For an agent that came to its end: logs what its expectations are checked on, and what its judge says. */
export async function conclude(parts: Parts, run: Run): Promise<void> {
  const { plan, engine, repeats, traffic, conversation, bodyRead, log } = parts;
  const noteMistake = (error: unknown) =>
    log.push({ kind: 'finding', finding: fromMessage('author', messageOf(error)) });
  try {
    await plan.afterRun(engine.evidence, repeats);
  } catch (error) {
    noteMistake(error);
    return;
  }
  if (run.signal.aborted) return;
  log.push({
    kind: 'finished',
    evidence: engine.evidence,
    replies: conversation.replies,
    exchanges: [...traffic.exchanges],
    unfired: engine.faults.describeUnfired(),
    hadWorld: conversation.hasTakenWorld,
    bodyReadWorld: bodyRead.world,
  });

  const { judge, expect: { judge: criteria = [] } = {} } = plan.spec;
  // A run that has already failed is not worth a judge's tokens.
  if (assess(log, plan).outcome !== 'passed' || !judge || criteria.length === 0) return;
  try {
    const ask = helperModel('judge', judge, traffic, run);
    log.push({
      kind: 'judged',
      judgements: await consultJudge(ask, [criteria].flat(), conversation.turns, engine.calls, engine.raise),
    });
  } catch (error) {
    if (isUsageError(error)) noteMistake(error);
    else if (!run.signal.aborted) traffic.noteFailure(messageOf(error), 'judge');
  }
}
