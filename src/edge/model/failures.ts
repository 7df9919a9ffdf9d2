import { executionAsyncResource } from 'node:async_hooks';
import { setImmediate } from '../../util/text/real-timers';
import type { Speaker } from './exchange';
import type { ModelRequest } from './model-request';
import type { SentMessage } from './protocols/protocol';

export const ABORTED = "It was aborted before its answer came, by the client's time limit or by the agent.";

/** Whether `AbortSignal.timeout()` has aborted the signal, which is never the agent's choice. */
export const hasTimedOut = (signal?: AbortSignal) =>
  (signal?.reason as Partial<Error> | undefined)?.name === 'TimeoutError';

/** What a request asks. */
interface Question {
  speaker: Speaker;
  /** How many turns the user had taken. */
  turn: number;
  /** Absent for a request that was not seen. */
  request?: ModelRequest;
}

interface Attempt extends Question {
  startedAt: number;
}

interface Failure extends Question {
  message: string;
  endedAt: number;
  aborted?: 'by a timer' | 'by the agent';
  /** A later answer may have been a fallback for it. */
  maybeRetried?: boolean;
}

/** The failed requests of a run that had no successful retry. A judge's answer is no retry of the agent's request. */
export class Failures {
  private clock = 0;
  private open: Failure[] = [];
  private readonly answers: (Attempt & { at: number; isThisTurn: boolean })[] = [];

  start(question: Question): Attempt {
    return { ...question, startedAt: ++this.clock };
  }

  answered(attempt: Attempt): void {
    this.open = this.open.filter((failure) => isRetry(attempt, failure) !== 'yes');
    for (const failure of this.open) failure.maybeRetried ||= isRetry(attempt, failure) === 'maybe';
    const answer = { ...attempt, at: ++this.clock, isThisTurn: true };
    this.answers.push(answer);
    setImmediate(() => (answer.isThisTurn = false));
  }

  failed(question: Question, message: string): void {
    this.open.push({ ...question, message, endedAt: ++this.clock });
  }

  /** The agent may abort a request because another that runs beside it is answered, as in a race or under a guardrail. */
  aborted(attempt: Attempt, message: string, byTimer: boolean): void {
    const aborted = byTimer ? 'by a timer' : 'by the agent';
    const failure: Failure = { ...attempt, message, endedAt: ++this.clock, aborted };
    const beside = this.answers.filter((answer) => answer.speaker === attempt.speaker && answer.at > attempt.startedAt);
    // Before the event loop turns, only that answer can have led to the abort. Later, a time limit may have.
    if (!beside.some((answer) => (answer.isThisTurn && !byTimer) || isRetry(answer, failure) === 'yes'))
      this.open.push({ ...failure, maybeRetried: beside.length > 0 });
  }

  /** The latest failure of this speaker that certainly had no retry, or with no speaker, of any. */
  latest(speaker?: Speaker): string | undefined {
    return this.open.findLast((failure) => !failure.maybeRetried && (speaker ?? failure.speaker) === failure.speaker)
      ?.message;
  }

  /** The requests that were followed only by an answer to another question: those that failed, and those that the agent gave up. */
  get inDoubt(): { hasFailed: boolean; wasGivenUp: boolean } {
    const kinds = this.open.flatMap(({ maybeRetried, aborted }) => (maybeRetried ? [aborted === 'by the agent'] : []));
    return { hasFailed: kinds.includes(false), wasGivenUp: kinds.includes(true) };
  }
}

/** Gives a function that stops watching, and tells whether a timer's own callback has aborted the signal, as a client's time limit does. */
export function watchAbort(signal: AbortSignal | undefined): () => boolean {
  let byTimer = false;
  // Listeners run within the call of abort(). Of Node's resources, only a timer can be refreshed.
  const listen = () => (byTimer = 'refresh' in executionAsyncResource());
  signal?.addEventListener('abort', listen);
  return () => {
    signal?.removeEventListener('abort', listen);
    return byTimer;
  };
}

/** Only a request to the same API can make up for one that is no turn of a conversation. */
const asideOf = ({ request }: Question) => request?.protocol.isAside && request.protocol.name;
const spokenIn = ({ protocol, body }: ModelRequest) =>
  protocol.messagesIn(body).filter(({ role }) => role !== 'system');
export const offersTools = ({ protocol, body }: ModelRequest) => protocol.toolsIn(body).length > 0;

function isRetry(attempt: Attempt, failure: Failure): 'yes' | 'maybe' | 'no' {
  if (attempt.speaker !== failure.speaker || attempt.turn !== failure.turn || asideOf(attempt) !== asideOf(failure))
    return 'no';
  // A retry or a fallback starts after the failure. A request that ran beside it was for something else.
  const ranBeside = attempt.startedAt < failure.endedAt;
  if (ranBeside && !failure.aborted) return 'no';
  if (!failure.request || !attempt.request) return 'maybe';

  const [question, messages] = [spokenIn(failure.request).at(-1), spokenIn(attempt.request)];
  const isQuestion = (said: SentMessage | undefined) =>
    said?.text === question?.text || (said?.callId !== undefined && said.callId === question?.callId);
  const canAct = offersTools(attempt.request) || !offersTools(failure.request);
  if (isQuestion(messages.at(-1))) return canAct ? 'yes' : 'maybe';
  // The user's next words, in a conversation that the agent or a body conducts by itself.
  const hasMovedOn =
    messages.some(isQuestion) && messages.at(-2)?.role === 'assistant' && messages.at(-1)?.role === 'user';
  return ranBeside || (canAct && !hasMovedOn) ? 'maybe' : 'no';
}
