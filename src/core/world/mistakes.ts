import type { RunScope } from '../../util/scope/run-scope';
import { messageOf } from '../../util/text/message-of';
import { oneLine } from '../../util/text/one-line';
import { isUsageError, UsageError } from '../../util/text/usage-error';
import type { Doubt } from '../../util/text/doubt';
import type { Attempt } from './attempt';
import type { WorldEvent } from './events';
import type { CompiledTool } from '../tools/compile-tools';
import { describeBug } from '../tools/tool-bug';

/** Tells a world's run or test of what is wrong with the test itself. */
export class Mistakes {
  private readonly ofSetUp = new Set<string>();

  constructor(private readonly scope: RunScope<WorldEvent>) {}

  inSetUp(message: string, call: number | undefined): void {
    if (this.ofSetUp.has(message)) return;
    this.ofSetUp.add(message);
    this.scope.emit({ kind: 'failure', failure: { kind: 'setup-mistake', message, call } });
  }

  inTool(message: string, { number }: Attempt): void {
    this.scope.emit({ kind: 'failure', failure: { kind: 'tool-mistake', message, call: number } });
  }

  warn(message: Doubt | undefined): void {
    if (message !== undefined) this.scope.emit({ kind: 'warning', message });
  }

  /** Most of what a tool throws is its answer, and no mistake. */
  thrownBy(tool: CompiledTool, attempt: Attempt, thrown: unknown): void {
    const message = messageOf(thrown);
    if (isUsageError(thrown) && !this.ofSetUp.has(message)) this.inTool(message, attempt);
    this.warn(describeBug(tool, thrown));
    // An ORM's error says only that a query failed.
    const { cause } = Object(thrown) as Error;
    if (tool.own?.mode !== 'real' || cause === undefined || message.includes(messageOf(cause))) return;
    const text = `Call ${attempt.number}, ${attempt.name}, failed because: ${oneLine(messageOf(cause), 300)}`;
    this.scope.emit({ kind: 'note', text });
  }

  nestedCall(tool: CompiledTool | undefined, caller: Attempt, name: string): UsageError {
    const remedy =
      tool?.own?.mode === 'real'
        ? `Give defineWorld() observe: ['${caller.name}'], and it runs beside the calls that it makes.`
        : 'Share a plain function between the two tools instead.';
    const error = new UsageError(
      `The tool ${caller.name} called the tool ${oneLine(name)} of its own world, which would wait for ever: ` +
        `calls run one at a time. ${remedy}`,
    );
    this.inTool(error.message, caller);
    return error;
  }
}
