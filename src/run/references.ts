import { playReference, type Reference } from '../core/expectations/reference-calls';
import { writtenWords, type GeneratedValues } from '../core/generated/generated-values';
import { adoptGenerated, isId } from '../core/generated/match-values';
import { outsideRun } from '../core/generated/repeat-world';
import { generatedId, Repeats, untilClockMoves } from '../core/generated/repeats';
import type { Blueprint } from '../core/world/blueprint';
import type { Evidence } from '../core/world/evidence';
import { inTurn } from '../core/world/turns';
import type { JsonObject } from '../util/json/json';
import { grouped } from '../util/text/count';
import { doubt, type Doubt } from '../util/text/doubt';
import { messageOf } from '../util/text/message-of';
import { inTime } from './in-time';
import { currentRun } from './run-context';

interface PlayedReference extends Reference {
  /** The blueprint has the context that the calls were given. */
  blueprint: Blueprint;
  /** Set if a call read a context that it borrowed from the agent's own call. */
  doubt?: Doubt;
  values?: Promise<GeneratedValues>;
  /** The words that a second play wrote. */
  secondPlay?: Promise<string[] | undefined>;
}

/** The end state that reference calls ask of one run. */
export interface Destination {
  reference: PlayedReference;
  /** The reference's end state, with the run's own ids and times where both generated theirs. */
  end: JsonObject;
}

const borrowedContext = (tool: string) =>
  doubt(
    'borrowed-context',
    `The reference call of ${tool} in expect.endsLike read the app's context, which it borrowed from the agent's own call. ` +
      'So it cannot catch a wrong context, such as another user. expect.changes can: name the values that come from the context.',
  );

/**
 * The reference calls of `endsLike`. They are made once, before any run. But a real tool may read a context that only the
 * app has, such as its user. They are then made after each run, with the context that the agent's own call was given.
 */
export class References {
  private shared: PlayedReference | undefined;
  /** The first tool that read the app's context. */
  private contextReader: string | undefined;
  private readonly idsOfRuns = new Set<string>();
  private readonly byFirstCall = new WeakMap<object, Destination | string>();

  constructor(
    private readonly blueprint: Blueprint,
    private readonly calls: readonly unknown[],
    private readonly timeoutMs: number,
  ) {}

  async beforeRuns(): Promise<void> {
    const appContextOf = (tool: string) => {
      this.contextReader ??= tool;
    };
    try {
      this.shared = await this.play({ ...this.blueprint, appContextOf });
    } catch (error) {
      if (this.contextReader === undefined) throw error;
    }
  }

  get sharedCalls(): Evidence['calls'] {
    return this.shared?.evidence.calls ?? [];
  }

  /** Call this before a run is checked. `repeats` are the run's own, where it runs real code. */
  async afterRun(evidence: Evidence, repeats: Repeats | undefined): Promise<void> {
    const [first] = evidence.calls;
    if (!first) return;
    const destination = destinationOf(await this.referenceFor(evidence));
    if (typeof destination !== 'string' && repeats)
      destination.end = await this.adoptedEnd(destination.reference, evidence, repeats);
    this.byFirstCall.set(first, destination);
  }

  /** Text is the name of a tool that the reference calls cannot call, for want of the app's context. */
  of({ calls: [first] }: Evidence): Destination | string {
    return (first && this.byFirstCall.get(first)) ?? destinationOf(this.withoutContext(this.contextReader));
  }

  /** The app's tools run again only where that can change the verdict. */
  private async adoptedEnd(reference: PlayedReference, run: Evidence, repeats: Repeats): Promise<JsonObject> {
    const [wanted, found] = [new Set(writtenWords(reference.evidence)), new Set(writtenWords(run))];
    const missing = [...wanted].filter((word) => !found.has(word));
    const extra = [...found].filter((word) => !wanted.has(word));
    if (missing.length === 0 || extra.length === 0) return reference.evidence.end;
    const own = new Repeats({ ...reference.blueprint, faults: [] }, () => reference.evidence);
    let { values } = own;
    if (missing.some((word) => values.originOf(word) === 'untested'))
      values = await (reference.values ??= own.test(missing).finally(() => own.close()));
    const unproven = missing.filter((word) => values.originOf(word) === 'unknown' && values.mayVary(word));
    if (unproven.length > 0) {
      const again = (await (reference.secondPlay ??= this.playAgain(reference))) ?? unproven;
      const newWords = again.filter((word) => !wanted.has(word));
      for (const word of unproven)
        values.repeated?.set(word, again.includes(word) ? { origin: 'fixed' } : generatedId(word, [newWords]));
    }
    const ofRun = await repeats.test(missing.some(values.mayVary) ? extra : []);
    // A run is not played again, so only another run can show that an id from a service is not new.
    for (const id of extra.filter((word) => isId(word) && ofRun.originOf(word) === 'unknown')) {
      if (this.idsOfRuns.has(id)) ofRun.repeated?.set(id, { origin: 'fixed' });
      this.idsOfRuns.add(id);
    }
    return adoptGenerated(values, ofRun);
  }

  /** What cannot be repeated only looks generated. A second play, which does reach services, shows whether it is. */
  private async playAgain(reference: PlayedReference): Promise<string[] | undefined> {
    await untilClockMoves(writtenWords(reference.evidence), reference.evidence.writes.at(-1)?.between);
    try {
      return writtenWords((await outsideRun(() => this.play(reference.blueprint))).evidence);
    } catch (error) {
      reference.note =
        'No id or time from a service counts as generated, since the reference calls failed when they were made again. ' +
        `Put its path in the world's "ignore", or use expect.changes.\n  ${messageOf(error)}`;
      return undefined;
    }
  }

  private async referenceFor({ calls }: Evidence): Promise<PlayedReference | string> {
    if (this.contextReader === undefined || calls.every(({ appContext }) => appContext === undefined))
      return this.withoutContext(this.contextReader);
    let borrower: string | undefined;
    let lacking: string | undefined;
    function appContextOf(tool: string): unknown {
      const call = calls.find(({ name, appContext }) => name === tool && appContext !== undefined);
      if (call) borrower ??= tool;
      else lacking ??= tool;
      return call?.appContext;
    }
    try {
      const reference = await currentRun.run(undefined, () => this.play({ ...this.blueprint, appContextOf }));
      if (lacking === undefined) return { ...reference, doubt: borrower ? borrowedContext(borrower) : undefined };
    } catch (error) {
      if (lacking === undefined) throw error;
    }
    return this.withoutContext(lacking);
  }

  /** A tool that had no context may have done nothing for that reason, and an idle agent would end like that. */
  private withoutContext(tool: string | undefined): PlayedReference | string {
    return this.shared && (tool === undefined || this.shared.writes.length > 0) ? this.shared : (tool ?? '');
  }

  private async play(blueprint: Blueprint): Promise<PlayedReference> {
    const slow = `expect.endsLike: the reference calls had no end after ${grouped(this.timeoutMs)} ms. If they need longer, raise "timeoutMs".`;
    const play = () => inTime(playReference('expect.endsLike', blueprint, this.calls), this.timeoutMs, slow);
    return { ...(await inTurn(play)), blueprint };
  }
}

const destinationOf = (reference: PlayedReference | string): Destination | string =>
  typeof reference === 'string' ? reference : { reference, end: reference.evidence.end };
