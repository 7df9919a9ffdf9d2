import { wordsAtStart } from '../../core/generated/generated-values';
import { IdRows } from '../../core/generated/id-rows';
import { isId } from '../../core/generated/match-values';
import { ownField } from '../../util/json/json';
import { print } from '../../util/json/print';
import type { Pair } from '../../util/text/words';
import type { Played } from '../run-once';
import { isTurn } from '../../edge/model/exchange';
import type { ReplaySource } from '../../edge/model/recording/replay-source';
import type { StoredExchange, StoredRun } from '../../edge/model/recording/stored-run';
import { count, grouped } from '../../util/text/count';
import { FOUND } from '../../util/text/secrets';
import { conductOf } from '../record/end-state';
import type { RunRecord } from '../record/record';
import { hasFinding, isUnforgivable } from '../record/verdict';

/** Why a replay's verdict cannot stand for the live one, apart from any request that missed. */
export function departureFrom(source: ReplaySource, played: Played): string | undefined {
  const [{ run }, { record }] = [source, played];
  const stray = run && strayId(run, source.matcher.partners, played);
  if (stray !== undefined) return stray;
  if (!run || record.outcome === 'errored' || source.error() !== undefined) return undefined;
  if (run.timedOutMs !== undefined && record.outcome === 'passed')
    return `The recorded run timed out after ${grouped(run.timedOutMs)} ms, which a replay does not show.`;
  return lackedCredentials(run, record, [...source.absentSecrets]) ?? unusedAnswers(run, record, source.unused);
}

/** Any new id looks as good as another, until the run's writes show which record it is of. */
function strayId(run: StoredRun, partners: readonly Pair[], { record, evidence, secrets }: Played): string | undefined {
  const ids = partners.filter(([old, id]) => isId(old) && old !== id && !wordsAtStart(evidence.start).has(id));
  // An older recording does not say, and a run that has failed by itself is reported as that.
  if (ids.length === 0 || !run.clock || record.outcome === 'failed') return undefined;
  const rows = IdRows.ofChanges(evidence, (row) => secrets.redact(row));
  for (const [old, id] of ids) {
    const [was, place] = [ownField(run.writtenRows ?? {}, old), rows.placeOf(id)];
    // A run that was cut off may not have come to its write.
    if (place === undefined ? !was || record.outcome !== 'passed' : was && rows.isLikest(id, was)) continue;
    const of = (at: string | undefined) => (at === undefined ? 'no record' : `a record in ${at}`);
    const whose = was?.at === place ? `another record in ${place}` : of(place);
    return `The model was told the id ${print(id)}, which is of ${whose}. In its place, the recorded run had the id of ${of(was?.at)}.`;
  }
  return undefined;
}

function lackedCredentials({ outcome }: StoredRun, record: RunRecord, absent: string[]): string | undefined {
  if (absent.length === 0 || outcome === undefined || outcome === record.outcome) return undefined;
  const known = absent.filter((name) => !name.startsWith(FOUND));
  if (known.length === 0)
    return `The recorded run ${outcome}, but its answers held a credential, which is not stored. If that is test data, put it in the scenario's request or state.`;
  const names = known.map((name) => (name.startsWith('#') ? "a request's credential" : name)).join(' and ');
  return `The recorded run ${outcome}, but its answers held the value of ${names}, which is not stored. Set it, or rename the variable if it is no secret.`;
}

/** Embeddings and forwarded reads do not count: an app may cache them, and they ask for no call. */
function unusedAnswers(run: StoredRun, record: RunRecord, unused: readonly Omit<StoredExchange, 'request'>[]) {
  if (record.outcome === 'failed' && failureStands(run, record)) return undefined;
  const { traffic } = record;
  const isScripted = traffic.some(({ speaker, source }) => speaker === 'agent' && source === 'script');
  if (!traffic.some((exchange) => exchange.source !== 'script' && isTurn(exchange))) {
    const isLeftOver = isScripted || !run.exchanges.some(isTurn);
    return isLeftOver ? undefined : 'The run asked no model, so its recorded answers were not used.';
  }
  // A replay answers at once, so a request that was sent because another was slow may never be sent.
  const left = unused.filter((each) => isTurn(each) && isAnswered(each) && !(each.raced && run.failedAs === undefined));
  return left.length > 0 ? `The run ended with ${count(left.length, 'recorded answer')} unused.` : undefined;
}

/**
 * A failure may keep the agent, the simulated user or the judge from asking. It is reported as itself, unless the
 * recorded run failed in another way, which may have been a worse one.
 */
function failureStands({ failedAs, recordedAt, timedOutMs }: StoredRun, record: RunRecord): boolean {
  if (failedAs === undefined || failedAs === conductOf(record, recordedAt !== undefined)) return true;
  const isCutOff = hasFinding(record, 'call-limit') || (timedOutMs !== undefined && hasFinding(record, 'timeout'));
  return isCutOff || isUnforgivable(record);
}

function isAnswered({ response }: Pick<StoredExchange, 'response'>): boolean {
  const { status = 200, broken, aborted, events } = response;
  return status < 300 && broken === undefined && (!aborted || events !== undefined);
}
