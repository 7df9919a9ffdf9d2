import type { JsonObject } from '../../util/json/json';
import { isObserved, type ToolTable } from '../tools/compile-tools';
import type { Message } from '../world/types';
import type { Arrived, Asked, CallEvent, CallLog, CallReference, Checked, Reported, SentBack } from './call-events';
import { isRunBySdk, type CallFacts, type Moment } from './call-facts';
import { behindArrival, behindReport, behindResult, hasArgumentsOf, hasId, hasName } from './find-call';

/** The events of a log, grouped by the call that each is about. It depends on nothing but the events, in their order. */
export class GroupedEvents {
  readonly numbered: CallFacts[] = [];
  readonly unnumbered = new Set<CallFacts>();
  /** The calls that the app makes by itself, and that may be running. */
  readonly active = new Set<CallFacts>();
  /** The world's tools that the agent is known to hold, and those of them that it has called. */
  readonly connected = new Set<string>();
  readonly reached = new Set<string>();
  /** The calls that have had an event since whoever reads this last emptied it. */
  readonly changed = new Set<CallFacts>();
  now: Moment;

  private calls: CallFacts[] = [];
  /** The calls that have neither arrived nor had a result sent back. */
  private readonly open = new Set<CallFacts>();
  private readonly ids = new Set<string>();
  private readonly byEvent = new Map<Arrived | Asked, CallFacts>();
  private messages: readonly Message[] = [];

  constructor(
    private readonly tools: ToolTable,
    start: JsonObject,
  ) {
    this.now = { index: -1, time: 0, state: start, messages: [] };
  }

  /** Reads the events that the log has gained. */
  read(log: CallLog): void {
    for (const { event, time } of log.slice(this.now.index + 1)) {
      this.now = { ...this.now, index: this.now.index + 1, time };
      this.add(event);
    }
  }

  /** The model was offered this tool, and the world neither has it nor observes it. */
  isOfUnknownTool({ name, asked }: CallFacts): boolean {
    return !this.tools.has(name) && !this.tools.observesAll && asked?.isOffered !== false;
  }

  private add(event: CallEvent): void {
    switch (event.kind) {
      case 'asked':
        return this.addAsked(event);
      case 'arrived':
        return this.addArrived(event);
      case 'reported':
        return this.addReported(event);
      case 'sent-back':
        return this.addSentBack(event);
      case 'checked':
        return this.addChecked(event);
      case 'ended':
        return this.note(this.byEvent.get(event.call), { ended: event, finished: this.now });
      case 'retold':
        return this.note(this.numbered[event.call - 1], { retold: event });
      case 'wrote':
        this.now = { ...this.now, state: event.state };
        for (const call of this.withNumbers(event.calls))
          this.note(call, { writes: [...call.writes, event], lastWrite: this.now });
        return;
      case 'sent':
        for (const call of this.withNumbers(event.calls)) this.note(call, { sent: [...call.sent, event] });
        return;
      case 'requested':
        for (const call of this.active) if (call.sentBack) this.active.delete(call);
        return;
      case 'answer-failed':
        return this.forget([...this.unnumbered].filter((call) => call.answer === event.answer && !isRunBySdk(call)));
      case 'connected':
        this.connected.add(event.name);
        return;
      case 'message':
        return this.addMessage(event.message);
      case 'closed':
        for (const call of this.unnumbered) this.giveNumber(call);
        this.active.clear();
    }
  }

  private addMessage(message: Message): void {
    // A new list each time, since each call keeps the one that it was made under.
    this.messages = Object.freeze([...this.messages, message]);
    // A call that trails the agent's reply still belongs to that turn: a rule must not take the reply for the user's words.
    if (message.role === 'user') {
      this.now = { ...this.now, messages: this.messages };
      return;
    }
    this.active.clear();
    for (const call of this.open) call.isLeftOver = true;
  }

  private addAsked(asked: Asked): void {
    const { answer, position } = asked;
    const known = this.calls.findLast((call) => call.asked?.answer === answer && call.asked.position === position);
    const call = known ?? this.create(asked, answer);
    this.noteId(call, asked);
    this.byEvent.set(asked, call);
    this.note(call, { asked, ...(!call.arrived && { name: asked.name }) });
    if (call.number === undefined && !asked.isPartial && isObserved(this.tools, call.name)) this.begin(call);
  }

  private addArrived(arrived: Arrived): void {
    const { name, callId } = arrived;
    const isIdKnown = this.isKnown(callId);
    const mayArrive = (call: CallFacts) => {
      // With no model in sight, a call that was turned down and the next one are two calls.
      if (!call.asked && call.reports.invalid) return isIdKnown;
      if (!call.asked && call.reports.held)
        return isIdKnown || (!call.reports.held.report.denied && hasArgumentsOf(call, arrived));
      return call.name === name || !isObserved(this.tools, call.name);
    };
    const found = behindArrival([...this.open].filter(mayArrive), arrived, isIdKnown, (each) => this.tools.has(each));
    // A call that is made again, as after an interrupt, is still from the answer that asked for it.
    const first = isIdKnown ? this.calls.findLast((call) => hasId(call, arrived) && call.name === name) : undefined;
    const call = found ?? this.create(arrived, first?.answer);
    this.noteId(call, arrived);
    this.byEvent.set(arrived, call);
    this.open.delete(call);
    this.active.delete(call);
    this.reached.add(name);
    this.note(call, { name, arrived, checked: undefined, began: this.now });
    this.giveNumber(call);
  }

  private addChecked(checked: Checked): void {
    const call = this.byEvent.get(checked.call);
    if (!call || (call.arrived ?? checked.call) !== checked.call) return;
    // A call that has waited for its turn finds the state as it is now. What its agent knew is as when it was made.
    const { state, time } = call.arrived ? this.now : call.began;
    this.note(call, { checked, began: { ...call.began, state, time } });
  }

  private addReported(event: Reported): void {
    const { kind } = event.report;
    const isEnding = kind === 'returned' || kind === 'threw';
    // A stream may tell only the id of a call that an earlier stream asked for.
    const found = behindReport(this.calls, event, this.isKnown(event.callId));
    const call = found ?? (event.name === '' ? undefined : this.create(event, event.answer));
    if (!call) return;
    this.noteId(call, event);
    this.note(call, { reports: { ...call.reports, [kind]: event } });
    if (call.arrived) return;
    if (kind === 'started') this.note(call, { began: this.now });
    if (kind === 'started') this.repairName(call, event);
    if (isEnding) call.finished ??= this.now;
    const hasRun = kind === 'started' || isEnding;
    // A call of one of the world's tools is reported just before it arrives.
    if (isObserved(this.tools, call.name) || (!call.asked && !hasRun)) this.giveNumber(call);
    if (!hasRun || event.answer) this.active.delete(call);
    else if (isObserved(this.tools, call.name) && !call.sentBack) this.resume(call);
  }

  private addSentBack(sentBack: SentBack): void {
    const call = behindResult(this.calls, sentBack, this.isKnown(sentBack.callId)) ?? this.unasked(sentBack);
    if (!call) return;
    this.open.delete(call);
    this.noteId(call, sentBack);
    if (call.arrived) {
      call.sentBack = sentBack;
      return;
    }
    this.note(call, { sentBack, finished: call.finished ?? this.now });
    if (!call.reports.started) this.repairName(call, sentBack);
    this.giveNumber(call);
    const { held, invalid, started } = call.reports;
    const isTurnedDown = sentBack.mark === 'denied' || (!started && (invalid ?? held?.report.denied));
    if (isTurnedDown) this.active.delete(call);
    else if (isObserved(this.tools, call.name) && !call.reports.returned && !call.reports.threw) this.resume(call);
  }

  /** A result shows that its call was made, even if no answer was seen to ask for it, as when a model writes it as text. */
  private unasked(sentBack: SentBack): CallFacts | undefined {
    const { name, callId, occurrence } = sentBack;
    if (name === undefined || (callId && this.calls.some(({ asked }) => asked?.callId === callId))) return undefined;
    const isAlike = (call: CallFacts) => hasName(call, sentBack) && hasArgumentsOf(call, sentBack);
    // A request may have dropped an earlier call of the kind, but a new id among its last results is a new call.
    const hasNewId = sentBack.isLatest && callId !== undefined && !this.isKnown(callId) && occurrence > 0;
    if (!hasNewId && occurrence <= this.calls.filter(isAlike).length) return undefined;
    return this.create({ name }, undefined);
  }

  /** The app may have repaired a name that the model got wrong. An SDK may also have a name of its own for a tool. */
  private repairName(call: CallFacts, reference: CallReference & { isOffered?: boolean }): void {
    const { name, args, isOffered = true } = reference;
    if (!name || hasName(call, reference)) return;
    const isOfWorld = this.tools.has(name) || (this.tools.observesAll && isOffered && args !== undefined);
    if (call.asked?.isOffered === false || isOfWorld) call.name = name;
  }

  private begin(call: CallFacts): void {
    this.giveNumber(call);
    this.active.add(call);
  }

  /** A call of an earlier turn has run in this one, as after an approval. */
  private resume(call: CallFacts): void {
    const { started, held } = call.reports;
    if (!this.active.has(call) && !started)
      this.note(call, { began: this.now, ...(!held && { mayHaveBegun: call.began }) });
    this.active.add(call);
  }

  private create({ name }: { name: string }, answer: object | undefined): CallFacts {
    const call = { name, callIds: new Set<string>(), answer, reports: {}, writes: [], sent: [], began: this.now };
    this.calls.push(call);
    this.unnumbered.add(call);
    this.open.add(call);
    return call;
  }

  private forget(calls: readonly CallFacts[]): void {
    this.calls = this.calls.filter((call) => !calls.includes(call));
    for (const set of [this.unnumbered, this.open]) for (const call of calls) set.delete(call);
  }

  private note(call: CallFacts | undefined, facts: Partial<CallFacts>): void {
    if (call) this.changed.add(Object.assign(call, facts));
  }

  private giveNumber(call: CallFacts): void {
    if (call.number !== undefined || (!call.arrived && this.isOfUnknownTool(call))) return;
    this.unnumbered.delete(call);
    this.note(call, { number: this.numbered.push(call) });
  }

  private withNumbers(numbers: readonly number[]): CallFacts[] {
    return numbers.flatMap((number) => this.numbered[number - 1] ?? []);
  }

  private noteId(call: CallFacts, { callId }: CallReference): void {
    if (!callId) return;
    call.callIds.add(callId);
    this.ids.add(callId);
  }

  /** An SDK may put an id of its own in place of the model's, which says nothing until it is seen a second time. */
  private isKnown(callId: string | undefined): boolean {
    return callId !== undefined && this.ids.has(callId);
  }
}
