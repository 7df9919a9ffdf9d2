import { types } from 'node:util';
import { messageOf } from '../util/text/message-of';
import { UsageError } from '../util/text/usage-error';
import { isRefusal } from '../core/world/refusal';
import { loadScript } from './helper-model';
import type { Parts } from './parts';
import { refuseUnrun } from './reply';
import type { Body, Run } from './spec';
import { findingsFromThrown, throwIfError } from './thrown';

/** Has the agent act, and then the body. Resolves to whether the agent came to its end. */
export async function act(parts: Parts, run: Run): Promise<boolean> {
  const { plan, traffic, conversation, log } = parts;
  const { spec, body } = plan;
  const agentFinished = await attempt(parts, 'agent', async () => {
    loadScript(traffic, 'agent', spec.script, run);
    for (const finding of await conversation.hold(run)) log.push({ kind: 'finding', finding });
    if (body) return;
    refuseUnrun('agent', conversation.reply);
    if (spec.expect?.reply === undefined) throwIfError(conversation.reply);
  });
  if (!agentFinished || !body || run.signal.aborted) return agentFinished;
  const bodyFinished = await attempt(parts, 'body', () => callBody(parts, body, run));
  return bodyFinished || spec.agent !== undefined;
}

async function callBody({ plan: { spec, blueprint }, conversation, bodyRead }: Parts, body: Body, run: Run) {
  const given = await body({
    ...conversation.view(run),
    get world() {
      bodyRead.world = true;
      return run.world;
    },
    get reply() {
      bodyRead.reply = true;
      return conversation.response ?? conversation.reply;
    },
  });
  // An `expect()` may give its own object, which throws for any property that it lacks.
  const returned = types.isProxy(given) && '__flags' in (given as object) ? undefined : given;
  refuseUnrun('body', returned);
  // The app's calls would be missed.
  if (!bodyRead.reply && blueprint.tools.observesAll) refuseUnrun('agent', conversation.reply);
  const isCheckedAsReply = !spec.agent && spec.expect?.reply !== undefined;
  if (!isCheckedAsReply) {
    if (returned === false) throw new UsageError('The body returned false. It is no predicate: assert with expect().');
    throwIfError(returned);
  }
  if (!spec.agent) conversation.replies.push(returned);
}

const isRefusedEffect = (thrown: unknown, log: Parts['log']) =>
  isRefusal(thrown) && log.some((entry) => entry.kind === 'finding' && entry.finding.kind === 'refused');

async function attempt(parts: Parts, source: 'agent' | 'body', work: () => Promise<void>): Promise<boolean> {
  const { scope, log, observer, engine } = parts;
  const finished = await work().then(
    () => true,
    async (thrown: unknown) => {
      // If the app has crashed, that is the cause.
      if (parts.app) await parts.app.settle(source === 'agent');
      const isLogged = log.some(
        (entry) =>
          entry.kind === 'finding' &&
          entry.finding.kind === 'author' &&
          messageOf(thrown).startsWith(entry.finding.text),
      );
      if (scope.signal.aborted || isLogged || isRefusedEffect(thrown, log)) return false;
      for (const finding of findingsFromThrown(thrown, source)) log.push({ kind: 'finding', finding });
      return false;
    },
  );
  if (parts.app && source === 'body' && finished) await parts.app.settle();
  // Calls and model requests that nobody awaited still count, and so do the calls that they lead to.
  await scope.settle();
  if (scope.signal.aborted) return finished;
  await engine.settle();
  await observer.checkDropped([...engine.table.calls, ...engine.table.pending]);
  return finished;
}
