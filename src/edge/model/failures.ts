import { setImmediate } from '../../util/text/real-timers';
import type { Speaker } from './exchange';
import type { SentMessage } from './protocols/protocol';

/** What a request asks. */
export interface Question {
  speaker: Speaker;
  /** How many turns the user had taken. */
  turn: number;
  /** Set for a request that is no turn of a conversation, which only one to the same API can make up for. */
  aside?: string;
  /** Read only after a failure, since it takes the whole conversation. Absent for a request that was not seen. */
  content?: () => { messages: SentMessage[]; offersTools: boolean };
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
    this.open = this.open.flatMap((failure) => {
      const retry = isRetry(attempt, failure);
      return retry === 'yes' ? [] : retry === 'maybe' ? { ...failure, maybeRetried: true } : failure;
    });
    const answer = { ...attempt, at: ++this.clock, isThisTurn: true };
    this.answers.push(answer);
    setImmediate(() => (answer.isThisTurn = false));
  }

  failed(question: Question, message: string): void {
    this.open.push({ ...question, message, endedAt: ++this.clock });
  }

  /** The agent may abort a request because another that runs beside it is answered, as in a race or under a guardrail. */
  aborted(attempt: Attempt, message: string, byTimer: boolean): void {
    const failure: Failure = {
      ...attempt,
      message,
      endedAt: ++this.clock,
      aborted: byTimer ? 'by a timer' : 'by the agent',
    };
    const beside = this.answers.filter((answer) => answer.speaker === attempt.speaker && answer.at > attempt.startedAt);
    // Before the event loop turns, only that answer can have led to the abort. Later, a time limit may have.
    if (!beside.some((answer) => (answer.isThisTurn && !byTimer) || isRetry(answer, failure) === 'yes'))
      this.open.push({ ...failure, maybeRetried: beside.length > 0 });
  }

  has(speaker: Speaker): boolean {
    return this.certain.some((failure) => failure.speaker === speaker);
  }

  get latest(): string | undefined {
    const { certain } = this;
    return (certain.findLast(({ speaker }) => speaker === 'agent') ?? certain.at(-1))?.message;
  }

  /** The requests that were followed only by an answer to another question: those that failed, and those that the agent gave up. */
  get inDoubt(): { hasFailed: boolean; wasGivenUp: boolean } {
    const kinds = this.open.flatMap(({ maybeRetried, aborted }) => (maybeRetried ? [aborted === 'by the agent'] : []));
    return { hasFailed: kinds.includes(false), wasGivenUp: kinds.includes(true) };
  }

  private get certain(): Failure[] {
    return this.open.filter(({ maybeRetried }) => !maybeRetried);
  }
}

function isRetry(attempt: Attempt, failure: Failure): 'yes' | 'maybe' | 'no' {
  if (attempt.speaker !== failure.speaker || attempt.turn !== failure.turn || attempt.aside !== failure.aside)
    return 'no';
  // A retry or a fallback starts after the failure. A request that ran beside it was for something else.
  const ranBeside = attempt.startedAt < failure.endedAt;
  if (ranBeside && !failure.aborted) return 'no';
  const [failed, later] = [failure.content?.(), attempt.content?.()];
  if (!failed || !later) return 'maybe';

  const spoken = ({ messages }: typeof failed) => messages.filter(({ role }) => role !== 'system');
  const [question, messages] = [spoken(failed).at(-1), spoken(later)];
  const isQuestion = (said: SentMessage | undefined) =>
    said?.text === question?.text || (said?.callId !== undefined && said.callId === question?.callId);
  const canAct = later.offersTools || !failed.offersTools;
  if (isQuestion(messages.at(-1))) return canAct ? 'yes' : 'maybe';
  // The user's next words, in a conversation that the agent or a body conducts by itself.
  const hasMovedOn =
    messages.some(isQuestion) && messages.at(-2)?.role === 'assistant' && messages.at(-1)?.role === 'user';
  return ranBeside || (canAct && !hasMovedOn) ? 'maybe' : 'no';
}
