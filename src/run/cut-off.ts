import type { Finding } from '../core/expectations/finding';
import { count, grouped } from '../util/text/count';
import type { Parts } from './parts';

function cutOff({ log, engine, scope }: Parts, finding: Finding, because: string): void {
  log.push({ kind: 'finding', finding });
  engine.close(because);
  scope.abort(new Error(`Aborted, because ${because}.`));
}

export function limitCalls(parts: Parts, made: number): void {
  const { maxCalls = 500 } = parts.plan.spec;
  if (made <= maxCalls) return;
  const text = `the agent went past ${count(maxCalls, 'call')}. If it needs more, raise "maxCalls".`;
  cutOff(parts, { kind: 'call-limit', text, calls: [] }, 'the run went past "maxCalls"');
}

export function timeOut(parts: Parts): void {
  const { scope, engine, traffic, dropped, plan } = parts;
  if (scope.signal.aborted) return;
  const { unfinished, stalled } = engine;
  const asking = traffic.waitingFor.length > 0;
  const call = unfinished ?? (asking ? undefined : stalled);
  const waiting = call ? `, in the tool ${call.name}` : asking ? ', waiting for the model' : '';
  const remedy =
    call && call === stalled
      ? 'A fault was still holding back its answer.'
      : 'If the run needs longer, raise "timeoutMs".';
  const text = `no end after ${grouped(plan.timeoutMs)} ms${waiting}. ${remedy}`;
  dropped.logRest();
  cutOff(parts, { kind: 'timeout', text, calls: call ? [call.number] : [] }, 'the run timed out');
}
