import { isIdleAfter } from './host';
import { endsBatch, sqlOf, textOf, typeOf, type Message } from './wire';

/**
 * What a connection set for itself in its first session. A pool may do so once, and count on it for ever. Outside any run
 * it is no run's doing, and is done again in each. In a run it may be a tool's, which must not reach the next run.
 */
export class ConnectionSetUp {
  /** For each new session. */
  readonly again: Message[] = [];
  /** Only a new connection, which the pool sets up anew, is then sure to be right. */
  isInDoubt = false;
  private first: 'outside' | 'run' | 'over' | undefined;
  private readonly unanswered: Message[] = [];
  private tags: string[] = [];

  begin(isOutsideRuns = false): void {
    this.first = this.first ? 'over' : isOutsideRuns ? 'outside' : 'run';
  }

  sent(message: Message): void {
    if (this.first !== 'over') this.unanswered.push(message);
  }

  heard(message: Message): void {
    if (this.first === 'over') return;
    if (typeOf(message) === 'C' && !textOf(message).endsWith('LISTEN')) this.tags.push(textOf(message));
    if (typeOf(message) !== 'Z') return;
    const batch = this.unanswered.splice(0, this.unanswered.findIndex(endsBatch) + 1);
    const callsSetConfig = batch.some((each) => /\bset_config\b/i.test(sqlOf(each) ?? ''));
    const sets = this.tags.map((tag) => tag === 'SET' || (callsSetConfig && tag.startsWith('SELECT')));
    this.tags = [];
    if (!isIdleAfter(message) || !sets.includes(true)) return;
    if (this.first === 'run') this.isInDoubt = true;
    else if (!sets.includes(false)) this.again.push(...batch);
  }
}
