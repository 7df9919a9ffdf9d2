import type { Speaker } from './exchange';

interface Failure {
  speaker: Speaker;
  message: string;
  /** An answer makes it good only if that was asked for later than this. */
  endedAt: number;
}

/** The failed requests of a run that no answer has made good. A judge's answer does not make good the agent's. */
export class Failures {
  private clock = 0;
  private open: Failure[] = [];
  private readonly lastAnswerAt = new Map<Speaker, number>();

  /** The moment at which a request starts. */
  start(): number {
    return ++this.clock;
  }

  /** A retry or a fallback starts after the failure. A request that ran beside it was for something else. */
  answered(speaker: Speaker, startedAt: number): void {
    this.open = this.open.filter((failure) => failure.speaker !== speaker || failure.endedAt > startedAt);
    this.lastAnswerAt.set(speaker, ++this.clock);
  }

  failed(speaker: Speaker, message: string): void {
    this.open.push({ speaker, message, endedAt: ++this.clock });
  }

  /**
   * An SDK's time limit aborts a request in the same way as an agent does. It is taken for the agent's choice where
   * another answer came while it was on its way, as in a race or under a guardrail.
   */
  aborted(speaker: Speaker, startedAt: number, message: string): void {
    if ((this.lastAnswerAt.get(speaker) ?? 0) < startedAt) this.open.push({ speaker, message, endedAt: 0 });
  }

  has(speaker: Speaker): boolean {
    return this.open.some((failure) => failure.speaker === speaker);
  }

  get latest(): string | undefined {
    return (this.open.findLast(({ speaker }) => speaker === 'agent') ?? this.open.at(-1))?.message;
  }
}
