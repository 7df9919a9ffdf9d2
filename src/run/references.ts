import { adoptGenerated } from '../core/expectations/adopt-generated';
import { playReference, type Reference } from '../core/expectations/reference-calls';
import type { JsonObject } from '../util/json/json';
import { grouped } from '../util/text/count';
import { readTime } from '../util/text/times';
import type { Blueprint } from '../core/world/blueprint';
import type { Evidence } from '../core/world/evidence';
import { Origins, writtenWords } from '../core/generated/origins';
import { Repeats } from '../core/generated/repeats';
import { apart } from '../core/generated/twin';
import { inTurn } from '../core/world/turns';
import { inTime } from './in-time';
import { currentRun } from './run-context';

/** Where reference calls lead a run. */
export interface Destination {
  reference: Reference;
  /** With the run's own ids and times, where both generated theirs. */
  end: JsonObject;
}

/**
 * The reference calls of `endsLike`. They are made once, before any run. But a real tool may read a context that only the
 * app has, such as its user. They are then made after each run, with the context that the agent's own call was given.
 */
export class References {
  private shared: Reference | undefined;
  /** The first tool that read the app's context. */
  private needy: string | undefined;
  private readonly byFirstCall = new WeakMap<object, Destination | string>();
  private readonly origins = new WeakMap<Reference, Promise<Origins>>();
  private readonly secondPlays = new WeakMap<Reference, () => Promise<Reference | undefined>>();

  constructor(
    private readonly blueprint: Blueprint,
    private readonly calls: readonly unknown[],
    private readonly timeoutMs: number,
  ) {}

  async beforeRuns(): Promise<void> {
    try {
      this.shared = await this.play((tool) => void (this.needy ??= tool));
    } catch (error) {
      if (this.needy === undefined) throw error;
    }
  }

  get sharedCalls(): Evidence['calls'] {
    return this.shared?.evidence.calls ?? [];
  }

  /** Before a run is checked. `repeats` are its own, where it runs real code. */
  async afterRun(evidence: Evidence, repeats: Repeats | undefined): Promise<void> {
    const [first] = evidence.calls;
    const reference = await this.referenceFor(evidence);
    if (!first) return;
    const adopts = typeof reference !== 'string' && repeats;
    this.byFirstCall.set(first, adopts ? await this.adopted(reference, evidence, repeats) : asItIs(reference));
  }

  /** Or the name of a tool that the reference calls cannot call, for want of the app's context. */
  of({ calls: [first] }: Evidence): Destination | string {
    return (first && this.byFirstCall.get(first)) ?? asItIs(this.withoutContext(this.needy));
  }

  private async adopted(reference: Reference, run: Evidence, repeats: Repeats): Promise<Destination> {
    const [wanted, found] = [new Set(writtenWords(reference.evidence)), new Set(writtenWords(run))];
    const [ours, theirs] = [
      [...wanted].filter((word) => !found.has(word)),
      [...found].filter((word) => !wanted.has(word)),
    ];
    let origins = new Origins(reference.evidence);
    if (theirs.length > 0 && ours.some((word) => origins.of(word) === 'untested'))
      origins = await this.repeated(reference, wanted);
    // Where the reference generated nothing, the run's tools need not run again.
    const ofRun = await repeats.test(ours.some(origins.mayVary) ? theirs : []);
    const isInDoubt = (word: string) => origins.of(word) === 'unknown' && origins.mayVary(word) && !readTime(word);
    const second = theirs.length > 0 && ours.some(isInDoubt) ? await this.secondPlays.get(reference)?.() : undefined;
    const steady = new Set(second && writtenWords(second.evidence).filter(isInDoubt));
    const end = adoptGenerated(
      { end: reference.state, origins, varies: (word) => origins.mayVary(word) && !steady.has(word) },
      { end: run.end, origins: ofRun, varies: ofRun.mayVary },
    );
    return { reference, end };
  }

  private repeated(reference: Reference, words: Iterable<string>): Promise<Origins> {
    const repeats = new Repeats({ ...this.blueprint, faults: [] }, () => reference.evidence);
    const origins = this.origins.get(reference) ?? repeats.test(words).finally(() => repeats.close());
    this.origins.set(reference, origins);
    return origins;
  }

  private async referenceFor({ calls }: Evidence): Promise<Reference | string> {
    if (this.needy === undefined || calls.every(({ appContext }) => appContext === undefined))
      return this.withoutContext(this.needy);
    let lacking: string | undefined;
    function lend(tool: string): unknown {
      const call = calls.find(({ name, appContext }) => name === tool && appContext !== undefined);
      if (!call) lacking ??= tool;
      return call?.appContext;
    }
    const reference = await currentRun
      .run(undefined, () => this.play(lend))
      .catch((error: unknown) => {
        if (lacking === undefined) throw error;
        return lacking;
      });
    return lacking === undefined ? reference : this.withoutContext(lacking);
  }

  /** A tool that had no context may have done nothing for that reason, and an idle agent would end like that. */
  private withoutContext(tool: string | undefined): Reference | string {
    return this.shared && (tool === undefined || this.shared.writes.length > 0) ? this.shared : (tool ?? '');
  }

  private async play(appContextOf: Blueprint['appContextOf']): Promise<Reference> {
    const slow = `expect.endsLike: the reference calls had no end after ${grouped(this.timeoutMs)} ms. If they need longer, raise "timeoutMs".`;
    const once = () =>
      inTurn(() =>
        inTime(playReference('expect.endsLike', { ...this.blueprint, appContextOf }, this.calls), this.timeoutMs, slow),
      );
    const reference = await once();
    // Only a service can tell whether what it gave is new. One that refuses the calls a second time does not.
    let second: Promise<Reference | undefined> | undefined;
    this.secondPlays.set(reference, () => (second ??= apart(once).catch(() => undefined)));
    return reference;
  }
}

const asItIs = (reference: Reference | string) =>
  typeof reference === 'string' ? reference : { reference, end: reference.state };
