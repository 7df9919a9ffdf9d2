import type { Finding } from '../core/expectations/finding';
import { isList } from '../util/json/json';
import { print } from '../util/json/print';
import type { Observer } from './observe/observer';
import type { Traffic } from '../edge/model/traffic';
import type { Turn } from './record/record';
import type { Scope } from '../util/scope/run-scope';
import { count } from '../util/text/count';
import { withoutReasoning } from '../util/text/reasoning';
import { UsageError } from '../util/text/usage-error';
import type { Message } from '../core/world/types';
import { forRun, helperModel } from './helper-model';
import type { Plan } from './plan';
import { isResponse, readReply } from './read-reply';
import { isUnreadStream, refuseUnrun, requireReadable, spoken } from './reply';
import type { RunEvent } from './run-context';
import type { Run, SimulatedUser } from './spec';
import { FailedReply, throwIfError } from './thrown';

const STOP = '###STOP###';
const REMINDER = `Your answer must not be empty. Write what the person says next, or ${STOP} if they are done.`;
const DEFAULT_MAX_TURNS = 10;

/** Takes the agent through the user's turns: the request, then the fixed turns, then those of a simulated user. */
export class Conversation {
  readonly turns: Turn[] = [];
  /** What the agent returned in each turn. */
  readonly replies: unknown[] = [];
  /** For a body, where `reply` is the text that was read from it. */
  response: Response | undefined;
  /** An agent that has not read `run.world` has none of the world's fakes. */
  hasTakenWorld = false;
  private callsMade = 0;

  constructor(
    private readonly plan: Plan,
    private readonly scope: Scope<RunEvent>,
    private readonly traffic: Traffic,
    private readonly observer: Observer,
    /** Waits for what a world's server does after it has answered. */
    private readonly settleApp: () => Promise<void>,
  ) {
    scope.on('call', ({ number }) => (this.callsMade = number));
  }

  /** The agent's latest. */
  get reply(): unknown {
    return this.replies.at(-1);
  }

  /** The run as it stands, for whoever is called next. */
  view(run: Run): Run {
    const messages = this.turns.map(({ role, content }) => ({ role, content }));
    return { ...run, messages, request: messages.findLast(({ role }) => role === 'user')?.content ?? '' };
  }

  /** Resolves to what kept the user from finishing. */
  async hold(run: Run): Promise<Finding[]> {
    const { request, turns = [], user } = this.plan.spec;
    const fixed = [...(request === undefined ? [] : [request]), ...fixedTurns(forRun('turns', turns, run))];
    if (fixed.length === 0 && !user) await this.takeTurn(undefined, run);
    for (const [index, words] of fixed.entries()) {
      if (index > 0) await this.scope.settle();
      await this.takeTurn(words, run);
    }
    return user ? this.simulate(user, run) : [];
  }

  private async simulate(user: SimulatedUser, run: Run): Promise<Finding[]> {
    const { maxTurns = DEFAULT_MAX_TURNS } = user;
    const ask = helperModel('user', user, this.traffic, run);
    for (;;) {
      await this.scope.settle();
      if (run.signal.aborted) throw run.signal.reason;
      const taken = this.turns.filter(({ role }) => role === 'user').length;
      if (taken > 0 && typeof (this.reply ?? '') !== 'string') {
        throw new UsageError(
          `A simulated user needs text, but the agent returned ${print(this.reply)}. Return the text.`,
        );
      }
      const hear = async (reminder?: string) =>
        withoutReasoning(await ask(promptFor(user, this.turns, reminder))).trim();
      // A model that has nothing to add often says nothing in place of the stop.
      const answer = (await hear()) || (await hear(REMINDER));
      const isLast = answer.includes(STOP);
      const words = answer.replaceAll(STOP, '').trim();
      if (words === '' && (!isLast || taken === 0)) {
        this.traffic.noteFailure('The model that plays the user said nothing.', 'user');
        return [];
      }
      if (!isLast && taken >= maxTurns) {
        const text = `the user was not done after ${count(maxTurns, 'turn')}, and went on: ${print(words, 100)}`;
        return [{ kind: 'turn-limit', text, details: ['If the task needs more, raise "user.maxTurns".'], calls: [] }];
      }
      // "Yes, cancel it" may come in one message with the stop, and the agent must get to act on it.
      if (words !== '') await this.takeTurn(words, run, true);
      if (isLast) return [];
    }
  }

  private async takeTurn(words: string | undefined, run: Run, simulated?: true): Promise<void> {
    // Not throwIfAborted(), which the jsdom of Jest 29 lacks.
    if (run.signal.aborted) throw run.signal.reason;
    // A body may read the last turn's reply, but nothing reads an earlier one.
    refuseUnrun('agent', this.reply);
    throwIfError(this.reply);
    if (words !== undefined) this.add('user', words, simulated);
    const { spec, body, blueprint } = this.plan;
    if (!spec.agent) return;
    let { world } = run;
    const get = () => {
      this.hasTakenWorld = true;
      return world;
    };
    const set = (other: Run['world']) => (world = other);
    const returned = await spec.agent(Object.defineProperty(this.view(run), 'world', { get, set }));
    // A body gets a response as it came. Where its calls are observed, they have all been made by then.
    this.response =
      body && blueprint.tools.observesAll && isResponse(returned ?? {}) ? (returned as Response) : undefined;
    const unread = this.response?.ok ? this.response.clone() : body ? undefined : returned;
    const streamed = await readReply(unread, run.signal);
    const reply = streamed ? streamed.text : returned;
    this.replies.push(reply);
    if (blueprint.server) await this.settleApp();
    // A body may still read it, and the calls in it go on.
    if (!isUnreadStream(reply)) await this.observer.endTurn(streamed?.reports);
    this.add('assistant', spoken(reply));
    if (streamed?.error !== undefined) throw new FailedReply(`the agent's response is a failure. ${streamed.error}`);
    if (spec.expect?.judge) requireReadable(reply);
  }

  private add(role: Message['role'], content: string, simulated?: true): void {
    this.turns.push({ role, content, callsBefore: this.callsMade, ...(simulated && { simulated }) });
    this.scope.emit({ kind: 'message', message: Object.freeze({ role, content }) });
  }
}

function fixedTurns(turns: unknown): readonly string[] {
  if (isList(turns) && turns.every((turn) => typeof turn === 'string')) return turns;
  throw new UsageError(`"turns" must be a list of what the user says, as strings, not ${print(turns)}.`);
}

/** The model plays the user, so for it the roles are the other way round. */
function promptFor({ goal, facts = [] }: SimulatedUser, turns: readonly Turn[], reminder?: string) {
  const brief = [
    'You are playing a person who is talking to an assistant. Write only what that person says next, in a sentence or two.',
    `Your goal: ${goal}`,
    ...(facts.length > 0
      ? ['What you know, to be given when it is asked for:', ...facts.map((fact) => `- ${fact}`)]
      : []),
    'Make up no other facts: if you are asked for something that you do not know, say so.',
    `Once the assistant has told you that your goal is met, or that it cannot be, answer with ${STOP} alone.`,
    ...(reminder ? [reminder] : []),
  ];
  const greeting = { role: 'user', content: 'Hello. How can I help?' };
  const flipped = turns.map(({ role, content }) => ({
    role: role === 'user' ? 'assistant' : 'user',
    content: content || '(no reply)',
  }));
  return [{ role: 'system', content: brief.join('\n') }, greeting, ...flipped];
}
