import type { Finding } from '../core/expectations/finding';
import { count, grouped } from '../util/text/count';
import type { Parts } from './parts';

const MAX_CALLS = 500;
const SPARE_REQUESTS = 100;

export function cutOff({ log, engine, scope }: Parts, finding: Finding, because: string): void {
  // First, so that a broken rule is the first finding.
  engine.close(because);
  log.push({ kind: 'finding', finding });
  scope.abort(new Error(`Aborted, because ${because}.`));
}

export function limitCalls(parts: Parts, made: number): void {
  const { maxCalls = MAX_CALLS } = parts.plan.spec;
  if (made <= maxCalls) return;
  const text = `the agent went past ${count(maxCalls, 'call')}. If it needs more, raise "maxCalls".`;
  cutOff(parts, { kind: 'call-limit', text, calls: [] }, 'the run went past "maxCalls"');
}

/** An agent may loop with no call, and spend without end. */
export function limitRequests(parts: Parts, made: number): void {
  const limit = (parts.plan.spec.maxCalls ?? MAX_CALLS) + SPARE_REQUESTS;
  if (made <= limit) return;
  const text = `the run went past ${count(limit, 'model request')}, which is "maxCalls" and ${SPARE_REQUESTS} more. If it needs more, raise "maxCalls".`;
  cutOff(parts, { kind: 'call-limit', text, calls: [] }, 'the run went past its limit of model requests');
}

export function timeOut(parts: Parts): void {
  const { scope, engine, traffic, plan } = parts;
  if (scope.signal.aborted) return;
  const { unfinished, runner, table } = engine;
  const stalled = table.calls[(runner.stalled ?? 0) - 1];
  const asking = traffic.waitingFor.length > 0;
  const call = unfinished ?? (asking ? undefined : stalled);
  const waiting = call ? `, in the tool ${call.name}` : asking ? ', waiting for the model' : '';
  const isBusy = !call && !asking && parts.app?.isWaiting;
  const remedy = isBusy
    ? "The app had answered, and was still at work. If it never rests, give the scenario acknowledge: ['late-write']."
    : call && call === stalled
      ? 'A fault was still holding back its answer.'
      : 'If the run needs longer, raise "timeoutMs".';
  const text = `no end after ${grouped(plan.timeoutMs)} ms${waiting}. ${remedy}`;
  cutOff(parts, { kind: 'timeout', text, calls: call ? [call.number] : [] }, 'the run timed out');
}
