import { satisfies } from '../../core/expectations/check-reply';
import { print } from '../../util/json/print';
import { count } from '../../util/text/count';
import { doubt, type Doubt } from '../../util/text/doubt';
import { messageOf } from '../../util/text/message-of';
import type { ModelRequest } from './model-request';
import { asOffered } from './protocols/offered-tools';
import { readWhole, refusal } from './raw-response';
import type { CompiledStep } from './script';
import type { Outlet, Served } from './source';

// Ids differ from run to run, so that an answer which reaches the wrong run gives itself away.
let scriptsMade = 0;

/** A step with a `when`, and what it has answered. */
interface Standing {
  step: CompiledStep;
  hasAnswered?: boolean;
  /** One of those requests had tools or earlier answers, as one for a title seldom has. */
  tookConversation?: boolean;
  /** The step has calls, and has answered again once a result had come. */
  loops?: boolean;
}

export class ScriptSource {
  private readonly serial = ++scriptsMade;
  private readonly inOrder: CompiledStep[];
  private readonly standing: Standing[];
  private requests = 0;
  /** The requests that no `when` has matched. */
  private asked = 0;
  private asides = 0;
  private mistake: string | undefined;

  constructor(
    steps: readonly CompiledStep[],
    private readonly results: () => unknown[] = () => [],
  ) {
    this.inOrder = steps.filter(({ when }) => !when);
    this.standing = steps.filter(({ when }) => when).map((step) => ({ step }));
  }

  serve(asked: ModelRequest, outlet: Outlet): Served | Promise<Served> {
    const { protocol, body: request } = asked;
    if (protocol.isAside) return this.serveAside(asked, outlet);
    const id = `${this.serial}_${++this.requests}`;
    const step = this.standingFor(asked) ?? this.inOrder[this.asked++];
    if (!step) return { response: refusal('The script has no more steps.') };
    try {
      const calls = step.calls
        .map(({ name, args }, index) => ({
          name,
          args: typeof args === 'string' ? args : args(this.results()),
          id: `call_${id}_${index + 1}`,
        }))
        .map((call) => (protocol.name === 'responses' ? asOffered(call, request) : call));
      const { when: _, ...answer } = { ...step, calls };
      return { response: { status: 200, body: protocol.encode(answer, request, id) }, answer };
    } catch (error) {
      this.mistake ??= messageOf(error);
      return { response: refusal('The script has a mistake.') };
    }
  }

  private standingFor({ protocol, body }: ModelRequest): CompiledStep | undefined {
    const messages = this.standing.length > 0 ? protocol.messagesIn(body) : [];
    const found = this.standing.find(({ step: { when = '' } }) => messages.some(({ text }) => satisfies(text, when)));
    if (!found) return undefined;
    found.loops ||= found.hasAnswered && found.step.calls.length > 0 && messages.some(({ role }) => role === 'tool');
    found.hasAnswered = true;
    found.tookConversation ||=
      protocol.toolsIn(body).length > 0 ||
      protocol.continues?.(body) ||
      messages.some(({ role }) => role === 'assistant' || role === 'tool');
    return found.step;
  }

  /** A script has no words for embeddings. A mock of the test's own may, and a stand-in answers otherwise. */
  private async serveAside({ protocol, body }: ModelRequest, outlet: Outlet): Promise<Served> {
    const answer = { text: '', calls: [], usage: { input: 0, output: 0 } };
    let isLeaving = false;
    const stop = () => {
      isLeaving = true;
      throw new Error('A script answers this request.');
    };
    const mocked = await outlet.send(stop).then(readWhole, (error: unknown) => {
      if (!isLeaving) throw error;
    });
    if (mocked && !isLeaving) return { response: mocked, answer };
    const id = `${this.serial}_a${++this.asides}`;
    return { response: { status: 200, body: protocol.encode(answer, body, id) }, answer };
  }

  error(agentFinished: boolean): string | undefined {
    const { length } = this.inOrder;
    if (this.requests === 0 && agentFinished) {
      return 'The script was never asked for an answer. Give the client `fetch: run.fetch`, or remove the script.';
    }
    if (this.mistake !== undefined || this.asked <= length) return this.mistake;
    const steps = `${count(length, 'step')}${this.standing.length > 0 ? ' with no "when"' : ''}`;
    return `The agent asked for answer ${length + 1}, but the script has ${steps}. Add a step.`;
  }

  /** A `when` that matches too little or too much gives steps to the wrong requests, and the run may pass without them. */
  doubts(agentFinished: boolean): Doubt[] {
    const left = this.inOrder.length - this.asked;
    return this.standing.flatMap(({ step, hasAnswered, tookConversation, loops }) => {
      const about = (problem: string) =>
        doubt('empty-check', `The script's step with when: ${print(step.when)} ${problem}`);
      if (!hasAnswered) {
        const isKnown = this.requests > 0 && (agentFinished || left < 0);
        return isKnown
          ? about(
              'answered no request, so its request may have taken another step. Correct "when", or remove the step.',
            )
          : [];
      }
      const narrow = 'Make "when" match only its own request.';
      if (loops && (!agentFinished || left > 0))
        return about(`also matches the request that follows its calls, and so asks for them without end. ${narrow}`);
      return left > 0 && (tookConversation || this.asked === 0)
        ? about(`seems to have answered the main conversation, since other steps were left over. ${narrow}`)
        : [];
    });
  }
}
