import { isAmong, type BlockedCall } from '../core/expectations/check-calls';
import { equalJson } from '../util/json/equal-json';
import { print } from '../util/json/print';
import type { AskedCall } from '../edge/model/asked-call';
import { NOT_PASSED_ON, type CallLedger } from '../edge/model/call-ledger';
import type { CrossingWatch } from '../edge/model/crossed-runs';
import type { ModelEvent } from '../edge/model/events';
import { HostedCalls } from '../edge/model/hosted-calls';
import type { Observer } from '../edge/model/observer';
import { doubt } from '../util/text/doubt';
import type { Engine } from '../core/world/engine';
import { REJECTION } from '../core/world/observed/call-ending';
import type { Withheld } from '../core/tools/withheld';

/** A handoff of OpenAI Agents or LangGraph, and LangChain's structured answer. */
const doesNothing = ({ name, args }: AskedCall) =>
  /^extract-\d+$/.test(name) || (/^transfer_(back_)?to_/.test(name) && equalJson(args, {}));

/** Logs in the world the calls that the model asked for and the agent did not pass on: as invalid, unless observed. */
export class DroppedCalls {
  /** The tools that the model called, and that the agent or the provider has in place of the world. */
  readonly otherTools = new Set<string>();

  /** The world's tools that an adapter has seen an SDK offer to the model. */
  readonly adapted = new Set<string>();

  private readonly hosted: HostedCalls;

  /** `blocked` are the calls that the agent is expected to hold back. */
  constructor(
    private readonly ledger: CallLedger,
    private readonly engine: Engine,
    private readonly crossing: CrossingWatch,
    private readonly blocked: readonly BlockedCall[],
    private readonly observer: Observer | undefined,
  ) {
    this.hosted = new HostedCalls(ledger, engine, this.otherTools, observer);
  }

  hear(event: Exclude<ModelEvent, { kind: 'late-request' | 'waiting' }>): void {
    const { observer } = this;
    if (event.kind === 'answering') {
      observer?.hearStream(event.soFar());
      return this.ledger.follow(event.soFar, event.offered);
    }
    if (event.kind !== 'request') observer?.hearAnswer(event.answer);
    if (event.kind === 'no-answer') {
      // What the provider ran before the answer broke off has run all the same.
      this.hosted.logRun(event.answer);
      // And the app may have begun the calls that had come.
      this.engine.observed.catchUp();
      return this.ledger.forget(event.answer);
    }
    if (event.kind === 'answer') {
      this.ledger.expect(event.answer, event.offered);
      this.hosted.logRun(event.answer, event.offered);
      this.hosted.logAsked(event.answer);
      return observer?.beginAsked(({ response }) => response === event.answer);
    }
    for (const { call, result } of this.ledger.takeAnswered(event.sent)) this.log(call, result);
  }

  /** With `mayBeApproved`, calls that a body could still let through are left waiting. */
  logRest(mayBeApproved = false): void {
    this.ledger.catchUp();
    this.observer?.beginAsked(() => true);
    if (mayBeApproved) this.ledger.markWaiting();
    for (const call of this.ledger.take(({ waiting }) => !(mayBeApproved && waiting))) this.log(call, undefined);
  }

  private log(call: AskedCall, result: string | undefined): void {
    // The agent's own tools, such as a handoff or a structured answer, are not meant to reach the world.
    if (call.offered && !call.isWorldTool) return void (doesNothing(call) || this.otherTools.add(call.name));
    if (this.crossing.isCrossed || this.crossing.wentElsewhere(call)) return;
    const withheld =
      isAmong(this.blocked, call) && call.offered
        ? { error: NOT_PASSED_ON, expected: true }
        : whyDropped(call, result, this.engine, this.adapted.has(call.name));
    // A world that has closed refuses the call, and reports that itself.
    this.engine.submit(call.name, call.text, { withheld, response: call.response }).catch(() => {});
  }
}

/** How to log a call that never reached the world. `result` is what the agent told the model of it, if anything. */
function whyDropped(
  { name, offered }: AskedCall,
  result: string | undefined,
  { log, blueprint }: Engine,
  isAdapted: boolean,
): Withheld {
  if (!offered) return { error: 'The model asked for this call, but the tool was not offered.' };
  const error = NOT_PASSED_ON;
  if (result !== undefined && REJECTION.test(result))
    return { error, ifValid: { error: 'The model asked for this call, and it was rejected at its approval gate.' } };
  // The agent is wired to this tool, and so has held the call back of its own accord.
  if (log.some((call) => call.name === name && !call.withheld)) return { error };

  const remedy = `Give the agent the world's tool. If a gate is meant to stop the call, add ${print(name)} to expect.blocked.`;
  if (result === undefined) {
    const hasConditions = blueprint.rules.some(({ tools, outright }) => tools.includes(name) && !outright);
    const unchecked = doubt(
      'not-passed-on',
      `The model asked for ${name}, but the call never reached the world, so "when" and "moreThan" rules did not check it. ${remedy}`,
    );
    return hasConditions ? { error, ifValid: { warning: unchecked } } : { error };
  }
  const own = blueprint.tools.get(name)?.own;
  const bypass =
    own && !isAdapted
      ? {
          mistake:
            `The agent has another ${name} than realTools() was given, such as a copy, and its code ran unseen. Give realTools() ` +
            `the very object that the agent holds. If a gate answered the call, add ${print(name)} to expect.blocked.`,
        }
      : {
          warning: doubt(
            'other-tool',
            `The model called ${name}, and another tool answered in place of the world's, so what it did is not seen. ${remedy}`,
          ),
        };
  return {
    error,
    ifValid: {
      error: `It never reached the world: another tool answered it, with ${print(result, 60)}`,
      ...bypass,
      // Where the SDK has the world's own tool, it is likelier to be a gate that gave a reason.
      countsAsMade: !isAdapted,
    },
  };
}
