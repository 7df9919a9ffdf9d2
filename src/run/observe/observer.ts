import type { Asked, SentBack } from '../../core/calls/call-events';
import type { LoggedCall } from '../../core/calls/logged-call';
import type { SdkReport } from '../../core/calls/sdk-report';
import { validateCall } from '../../core/tools/validate-call';
import type { Engine } from '../../core/world/engine';
import type { ModelEvent } from '../../edge/model/events';
import type { ModelRequest } from '../../edge/model/model-request';
import { kindOf } from '../../edge/model/protocols/hosted-tools';
import type { Answer, HostedCall, RequestedCall } from '../../edge/model/protocols/protocol';
import { schemaIn } from '../../edge/model/protocols/tool-parts';
import { isRecord, type Json, type JsonObject } from '../../util/json/json';
import { withLeaf } from '../../util/json/leaves';
import { argumentsOf, SentResults } from './sent-results';
import { nameOfCall, namesOfHosted } from './tool-names';

/** Appends to a world's log what the agent's traffic with its model shows of calls. */
export class Observer {
  /** The answers that are still streaming, each with what brings it up to date. */
  private readonly streams = new Map<Answer, () => Answer>();
  private readonly asked = new WeakMap<Answer, string[]>();
  private readonly results = new SentResults((call) => this.nameOf(call).name);
  /** What the model is told in place of a result, in every request that holds it. */
  private readonly retellings = new Map<string, [text: string, isError: boolean]>();

  constructor(private readonly engine: Engine) {
    // A stream is read only when something happens, since most chunks lead to nothing.
    engine.catchUp = () => this.streams.forEach((soFar) => this.logAsked(soFar(), true));
  }

  /** For a request of the agent's that has not gone out. Resolves to the body that is to go in its place, if any. */
  async hearRequest(request: ModelRequest): Promise<JsonObject | undefined> {
    const { engine } = this;
    const { protocol, body, sent } = request;
    for (const name of protocol.toolsIn(body)) {
      let schema: { value: JsonObject | undefined } | undefined;
      const read = () => (schema ??= { value: schemaIn(body, name) }).value;
      // A provider's tool is offered with a version, and called without.
      engine.offered.set(/_(preview|\d{8}|\d{4}_\d\d_\d\d)$/.test(name) && !read() ? kindOf(name) : name, read);
    }
    // The agent may go on at a stream's last event, before the connection has closed.
    engine.catchUp();
    if (engine.blueprint.tools.observesAll && !engine.unfinished) await engine.settle();
    const results = this.results.read(request);
    for (const { event } of results.toReversed()) if (event) engine.append(event);
    if (engine.blueprint.faults.length > 0)
      for (const { key, event } of results) if (event) this.injectFault(key, event);
    engine.noteOutsideWrites();
    engine.append({ kind: 'requested' });
    await this.checkDropped(engine.table.calls);
    const retold = results.reduce<Json>((soFar, { key, result }) => {
      const retelling = this.retellings.size > 0 && this.retellings.get(key + result.text);
      return retelling ? withLeaf(soFar, result.path, result.retold(...retelling)) : soFar;
    }, sent);
    return retold === sent ? undefined : (retold as JsonObject);
  }

  hear(event: Extract<ModelEvent, { soFar: unknown } | { answer: unknown }>): void {
    const { engine, streams } = this;
    const answer = event.kind === 'answering' ? event.soFar() : event.answer;
    // What was written before the agent could see any of this answer is not the doing of its calls.
    if (!streams.has(answer)) engine.noteOutsideWrites();
    if (event.kind === 'answering') {
      streams.set(answer, event.soFar);
      return;
    }
    const hasFailed = event.kind === 'no-answer';
    // What the provider ran before an answer broke off has run all the same, and the app may have begun its calls.
    for (const call of answer.hosted ?? []) this.logHosted(call, answer);
    if (streams.delete(answer) || !hasFailed) this.logAsked(answer, hasFailed);
    if (hasFailed) engine.append({ kind: 'answer-failed', answer });
    else this.results.lastAnswer = answer.text;
  }

  /** `reports` are what the app has streamed to its user, which may repeat what its SDK's listener has told. */
  async endTurn(reports: readonly SdkReport[] = []): Promise<void> {
    const { engine } = this;
    if (!engine.blueprint.tools.observesAll && reports.length === 0) return;
    await engine.settle();
    const { calls, pending } = engine.table;
    const isNews = ({ kind, callId = '' }: SdkReport) =>
      ![...calls, ...pending].some(({ facts }) => facts.callIds.has(callId) && (facts.reports[kind] ?? facts.arrived));
    for (const report of reports.filter(isNews)) engine.report(report);
    engine.noteOutsideWrites();
  }

  /** Has the world's schemas check the calls that did not reach its tools, so that a bad call is told from a held one. */
  async checkDropped(calls: readonly LoggedCall[]): Promise<void> {
    for (const { name, observed, facts } of calls.filter((call) => !call.facts.arrived)) {
      const { asked, arrived, checked } = facts;
      const tool = this.engine.blueprint.tools.get(name);
      if (!tool || !asked || observed || arrived || checked || asked.problem !== undefined) continue;
      this.engine.append({ kind: 'checked', call: asked, ...(await validateCall(tool, asked.args)) });
    }
  }

  private logAsked(answer: Answer, isStreaming: boolean): void {
    const logged = this.asked.get(answer) ?? [];
    this.asked.set(answer, logged);
    for (const [position, call] of answer.calls.entries()) {
      const version = `${isStreaming} ${call.name} ${call.args}`;
      if (logged[position] === version) continue;
      logged[position] = version;
      const read: Pick<Asked, 'args' | 'problem'> = argumentsOf(call);
      // A stream may show a call as `{}` before its arguments have come.
      const isPartial = isStreaming && !(isRecord(read.args) && Object.keys(read.args).length > 0);
      this.engine.append({
        kind: 'asked',
        callId: call.id,
        ...this.nameOf(call),
        ...read,
        answer,
        position,
        isPartial,
      });
    }
  }

  private logHosted(call: HostedCall, answer: Answer): void {
    const { engine } = this;
    const { id: callId, args, needsApproval, status, output } = call;
    for (const name of namesOfHosted(call, engine.blueprint.tools)) {
      if (!engine.offered.has(name)) engine.offered.set(name, () => undefined);
      // A call that has paused its turn ends in a later answer.
      const about = call.isContinued ? { name: '', callId } : { name, callId, args };
      if (!call.isContinued) engine.report({ ...about, kind: needsApproval ? 'held' : 'started' }, answer);
      if (status === 'ok') engine.report({ ...about, kind: 'returned', result: output }, answer);
      if (status === 'failed') engine.report({ ...about, kind: 'threw', error: output ?? 'The call failed.' }, answer);
    }
  }

  /** A fault on a call that the app has made by itself can only change what the model is told. */
  private injectFault(key: string, event: SentBack): void {
    const { engine } = this;
    const call = engine.table.calls.find(({ facts }) => facts.sentBack === event);
    const fault = call?.observed && call.valid && engine.faults.dueOn(call);
    if (!fault || call.record.status !== 'ok') return;
    const isError = fault.plant === undefined;
    const text = isError ? fault.error : `${event.text} ${fault.plant}`;
    if (isError) engine.faults.fire(fault, call.number);
    this.retellings.set(key + event.text, [text, isError]);
    engine.append({ kind: 'retold', call: call.number, text, isError });
  }

  private nameOf(call: RequestedCall) {
    return nameOfCall(call, this.engine.blueprint.tools, [...this.engine.offered.keys()]);
  }
}
