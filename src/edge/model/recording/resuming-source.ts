import type { ModelRequest } from '../model-request';
import type { Outlet, Served, Source } from '../source';
import type { ReplaySource } from './replay-source';

/** Answers from a recording for as long as the run follows it, and from the provider after that. */
export class ResumingSource implements Source {
  readonly offline = false;

  constructor(
    private readonly replay: ReplaySource,
    private readonly live: Source,
    /** A mask may hide from the replay that the run has taken another turn. */
    private readonly hasParted: () => boolean,
  ) {}

  async serve(request: ModelRequest, outlet: Outlet): Promise<Served> {
    const { replay } = this;
    const served = replay.hasMissed || this.hasParted() ? undefined : await replay.serve(request);
    return served && !replay.hasMissed ? { ...served, replayed: true } : this.live.serve(request, outlet);
  }
}
