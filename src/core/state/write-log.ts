import { madeBy, OUTSIDE, type Change } from '../diff/change';
import { diffValues } from '../diff/diff-values';
import { Shape } from '../diff/shape';
import type { JsonObject } from '../../util/json/json';
import { realNow } from '../../util/text/real-now';
import type { Blueprint } from '../world/blueprint';
import { gatherEvidence, type Evidence, type Write } from '../world/evidence';
import type { Patch } from '../world/types';

const NO_CHANGES: readonly Change[] = Object.freeze([]);

/** What has been written to one world, by which call and when. */
export class WriteLog {
  private readonly writes: Write[] = [];
  /** Any write that has not been noted was made after this time. */
  private notedUntil = realNow();
  private gathered: Evidence | undefined;

  constructor(private readonly blueprint: Blueprint) {}

  note(
    writers: readonly number[],
    before: JsonObject,
    after: JsonObject,
    patches: Patch[],
  ): Pick<Write, 'changes' | 'patches'> {
    const between = [this.notedUntil, (this.notedUntil = realNow())] as const;
    if (patches.length === 0) return { changes: NO_CHANGES, patches };
    const shape = new Shape(this.blueprint.shape, this.blueprint.start).between(before, after, patches);
    const calls = writers.length > 0 ? writers : [OUTSIDE];
    const changes = diffValues(before, after, [], shape).map((each) => Object.freeze(madeBy(each, [...calls])));
    const write = { changes: Object.freeze(changes), patches };
    this.writes.push({ ...write, between });
    return write;
  }

  /** All but the calls. */
  evidence(state: JsonObject): Evidence {
    if (this.gathered?.writes.length !== this.writes.length)
      this.gathered = gatherEvidence(this.blueprint, state, [...this.writes]);
    return this.gathered;
  }
}
