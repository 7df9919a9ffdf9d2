import type { LoggedCall } from '../../../core/calls/logged-call';
import { wordsAtStart } from '../../../core/generated/generated-values';
import { equalJson } from '../../../util/json/equal-json';
import { isList, ownField, type Json, type JsonObject } from '../../../util/json/json';
import { lazily, memoize } from '../../../util/memoize';
import type { Secrets } from '../../../util/text/secrets';
import { findEdit, type Edit } from '../edits/edit';
import { talkOf } from '../edits/setup';
import type { ModelRequest } from '../model-request';
import type { Protocol } from '../protocols/protocol';
import { renumber, withoutStacks } from './langchain';
import { hasLabels, Marks } from './marks';
import { renameResponse, Renaming } from './renaming';
import { inRecordedOrder } from './result-order';
import type { StoredExchange, StoredResponse, StoredRun } from './stored-run';
import { Varying, type Filled } from './varying/varying';
import { withMarks } from './varying/with-marks';
import { fromVersion1 } from './version-1';

/** How many of the unused recorded requests a request that differs is compared with. */
const MAX_COMPARED = 8;

export interface MatchOptions {
  mask(request: JsonObject): JsonObject;
  secrets: Secrets;
  /** Set where the world runs real code. */
  repeats?: ConstructorParameters<typeof Renaming>[0];
  /** The calls that have ended so far. */
  calls?(): readonly LoggedCall[];
  /** The state that the run began with. */
  start?(): JsonObject;
  /** The run has just been recorded, and is played again to learn what varies by itself. */
  isLearning?: boolean;
  /** The recording's other runs. */
  otherRuns?: readonly StoredRun[];
  /** With this, a request that differs only in its set-up is answered, and this is told of each answered request. */
  onEdit?: (edit: Edit) => void;
}

export type Recorded = Omit<StoredExchange, 'request'> & { request: JsonObject; index: number };
export type Sides = [recorded: JsonObject, sent: JsonObject];

/** A recorded request with today's clock and ids, beside today's request. */
type Compared = Filled & { exchange: Recorded; now: JsonObject };

/** Finds the recorded request that today's stands for: the one that differs only in what is known to vary. */
export class RequestMatcher {
  readonly marks: Marks;
  readonly varying: Varying | undefined;
  private readonly hasMarks: boolean;
  private readonly renaming: Renaming | undefined;
  private lastSame: { recorded: JsonObject; sent: JsonObject } = { recorded: {}, sent: {} };

  constructor(
    private readonly run: StoredRun | undefined,
    exchanges: readonly Recorded[],
    private readonly options: MatchOptions,
  ) {
    const { secrets, repeats, otherRuns, isLearning = false } = options;
    this.marks = new Marks(secrets);
    this.hasMarks = run?.exchanges.some(({ request }) => hasLabels(request)) ?? false;
    this.renaming =
      repeats && run?.recordedAt !== undefined ? new Renaming(repeats, run, secrets, otherRuns) : undefined;
    const isSeed = (word: string) => wordsAtStart(options.start?.() ?? {}).has(word);
    const handsOnTimes = this.renaming !== undefined;
    this.varying = run?.clock && new Varying({ clock: run.clock, exchanges, isSeed, isLearning, handsOnTimes });
  }

  /** Each recorded word that today's run has another in the place of. */
  get partners(): [recorded: string, today: string][] {
    return [this.varying, this.renaming].flatMap((each) => [...(each?.matcher.partners ?? [])]);
  }

  /** `candidates` are asked for anew at each step, since another request may take one during `study`. */
  compare(request: ModelRequest, candidates: () => Recorded[]) {
    const { renaming, varying, marks } = this;
    const { protocol } = request;
    const { mask, isLearning, onEdit } = this.options;
    const body = mask(request.body);
    const prepared = this.preparer(protocol, body);
    const comparer = (findsIds: boolean) =>
      memoize((exchange: Recorded): Compared => {
        const [old, now] = prepared(exchange);
        const filled = varying?.fill(protocol, exchange.index, [old, now], findsIds) ?? { old, leaves: [] };
        return { exchange, now, ...filled };
      });
    const [plainly, withNewIds] = [comparer(false), comparer(true)];
    const lengthOf = ({ [protocol.conversation]: items }: JsonObject) => (isList(items) ? items.length : 1);
    const asLong = () => candidates().filter((exchange) => lengthOf(exchange.request) === lengthOf(body));
    const first = (by: typeof plainly, fits: (compared: Compared) => boolean) => {
      const found = asLong().find((exchange) => fits(by(exchange)));
      return found && by(found);
    };
    const nearest = (among: Recorded[], by: typeof plainly) => among.slice(0, MAX_COMPARED).map(by);
    const same = asLong().find((exchange) => this.isSame(exchange.request, body));
    const equal = lazily(() => first(plainly, ({ old, now }) => equalJson(old, now)));

    return {
      needsStudy: () => renaming !== undefined && !same && !equal(),
      study: () => renaming?.study(nearest(asLong(), plainly).map(({ old, now }) => [old, now])),
      take: (): Recorded | undefined => {
        const fits = (each: Compared) =>
          renaming
            ? !varying?.mixesIds(each, each.now) && renaming.fits(each.old, each.now)
            : equalJson(each.old, each.now);
        let match = same ? undefined : (equal() ?? (renaming && first(plainly, fits)));
        if (!same && isLearning) match ??= first(withNewIds, fits);
        const known = same ?? match?.exchange;
        if (onEdit) match = this.butForEdits(request, (known ? [known] : candidates()).map(plainly));
        const found = match?.exchange ?? known;
        if (match) varying?.keep(match.exchange.index, match);
        if (found && this.hasMarks) marks.keep(found.request, inRecordedOrder(protocol, found.request, body));
        return found;
      },
      /** The recorded answer, with today's ids, times and credentials. */
      answerOf: ({ request: recorded, response }: Recorded): StoredResponse => {
        const named = same ? response : renumber(response, recorded, body);
        return marks.restore(renameResponse(renameResponse(named, varying?.matcher), renaming?.matcher));
      },
      /** Some of the candidates, which differ from today's request only where they are stale. */
      nearest: () =>
        nearest(candidates(), isLearning ? withNewIds : plainly).map(({ old, now }): Sides => [
          this.renamed(old, now),
          now,
        ]),
    };
  }

  /** Gives a recorded request and today's without what does not count. A mask may be newer than the recording. */
  private preparer(protocol: Protocol, body: JsonObject) {
    const { mask, secrets } = this.options;
    const comparable = (request: JsonObject) => secrets.redact(withoutStacks(protocol.steady?.(request) ?? request));
    const today = memoize((sent: JsonObject) => {
      secrets.learn(this.options.calls?.().map(({ record: { args, result } }) => [args, result]));
      return comparable(sent);
    });
    return memoize(({ request: recorded }: Recorded): Sides => {
      const sent = inRecordedOrder(protocol, recorded, body);
      // Today's calls and request first, since they may show a credential that the recorded one holds bare.
      const now = today(sent);
      const filled = mask(this.hasMarks ? this.marks.fill(recorded, sent) : recorded);
      const old = renumber(comparable(filled), recorded, sent);
      return [this.run?.fromVersion === 1 ? (fromVersion1(old, now) as JsonObject) : old, now];
    });
  }

  private butForEdits(request: ModelRequest, compared: readonly Compared[]): Compared | undefined {
    const candidates = compared.flatMap((each) => {
      const [recorded, now] = withMarks(each, each.now);
      const talks = [talkOf(request.protocol, recorded), talkOf(request.protocol, now)] as const;
      if (!equalJson(...talks) && (this.varying?.mixesIds(each, each.now) || !this.renaming?.fits(...talks))) return [];
      return { each, recorded, old: this.renamed(recorded, now), now };
    });
    const found = findEdit(request, candidates);
    if (found) this.options.onEdit?.(found.edit);
    return found?.each;
  }

  private renamed(recorded: JsonObject, sent: JsonObject): JsonObject {
    return this.renaming ? (this.renaming.applyTo(recorded, sent) as JsonObject) : recorded;
  }

  /** Items that both sides share with the last pair found equal are not compared again. */
  private isSame(recorded: JsonObject, sent: JsonObject): boolean {
    const fields = Object.keys(recorded);
    const fieldIsSame = (field: string) => {
      const sides = [recorded, sent, this.lastSame.recorded, this.lastSame.sent].map((side) => ownField(side, field));
      const [one, other, oneBefore, otherBefore] = sides;
      if (!isList(one) || !isList(other) || !isList(oneBefore) || !isList(otherBefore)) return equalJson(one, other);
      const itemIsSame = (item: Json, at: number) =>
        (item === oneBefore[at] && other[at] === otherBefore[at]) || equalJson(item, other[at]);
      return one.length === other.length && one.every(itemIsSame);
    };
    if (fields.length !== Object.keys(sent).length || !fields.every(fieldIsSame)) return false;
    this.lastSame = { recorded, sent };
    return true;
  }
}
