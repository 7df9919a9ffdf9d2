import { createHash } from 'node:crypto';

/** Ids that look random and are the same in every run. Those drawn by a call that fails are drawn again by the next. */
export class IdSource {
  private readonly drawn = new Map<string, number>();
  private drawnByCall = new Map<string, number>();

  constructor(private readonly seed: number) {}

  readonly newId = (prefix = 'id', key?: string | number): string => {
    const series = JSON.stringify([this.seed, prefix, key]);
    const position = (this.drawnByCall.get(series) ?? this.drawn.get(series) ?? 0) + 1;
    this.drawnByCall.set(series, position);
    return `${prefix}-${createHash('sha256').update(`${series}${position}`).digest('hex').slice(0, 8)}`;
  };

  endCall(succeeded: boolean): void {
    if (this.drawnByCall.size === 0) return;
    if (succeeded) for (const [series, position] of this.drawnByCall) this.drawn.set(series, position);
    this.drawnByCall = new Map();
  }
}
