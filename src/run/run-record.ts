import { costOf } from './checks/check-budget';
import { startsWith, type Path } from '../util/json/path';
import { hasLabels } from '../edge/model/recording/marks';
import { storeExchanges, type StoredRun } from '../edge/model/recording/stored-run';
import { clockOf } from '../edge/model/recording/varying/clock';
import { conductOf, endStateOf } from './record/end-state';
import type { RunRecord } from './record/record';
import { hasFinding } from './record/verdict';
import type { Evidence } from '../core/world/evidence';
import { IdRows } from '../core/generated/id-rows';
import type { Json } from '../util/json/json';
import { mayBeDrawn, wordsOf } from '../util/text/words';
import { generatedIn, wordsAtStart } from '../core/generated/generated-values';
import { renamingFactsOf } from '../edge/model/recording/renaming';
import type { OwnSeed, StoreTable } from '../core/state/store';
import type { Parts } from './parts';
import { storable } from './reply';

/** What a run did, which no assessment changes. */
export function factsOf({ engine, conversation, traffic, repeats }: Parts, evidence: Evidence, durationMs: number) {
  const { changes, shape } = evidence;
  const { reply, turns } = conversation;
  const offered = engine.blueprint.tools.observesAll ? [...engine.offered.keys()] : [];
  const cost = costOf(traffic.exchanges);
  const keys = compositeKeysIn(engine.blueprint.stores, evidence);
  const generated = generatedIn(evidence);
  const calls = engine.log.map(({ record: { patches: _, ...call } }) => call);
  const redact = (row: Json) => engine.secrets.redact(row);
  const seedRows = engine.blueprint.stores.size > 0 ? IdRows.ofSeedIn([calls, changes], evidence, redact) : {};
  return {
    calls,
    ...(offered.length > 0 && { offered }),
    changes,
    endState: endStateOf(changes, shape, repeats && ((word) => generated.has(word))),
    ...(generated.size > 0 && { generated: [...generated] }),
    ...(Object.keys(seedRows).length > 0 && { seedRows }),
    ...(keys.length > 0 && { keys }),
    violations: engine.rules.violations,
    conversation: turns,
    traffic: traffic.exchanges,
    ...(reply !== undefined && { reply: storable(reply) }),
    ...(cost !== undefined && { cost }),
    durationMs: Math.round(durationMs),
  } satisfies Partial<RunRecord>;
}

function compositeKeysIn(stores: StoreTable, { writes }: Evidence): NonNullable<RunRecord['keys']> {
  const isWritten = (table: Path) => writes.some(({ changes }) => changes.some(({ path }) => startsWith(path, table)));
  return [...stores].flatMap(([store, { seed }]) =>
    ((seed as OwnSeed | undefined)?.tables ?? [])
      .map(({ name, key }) => ({ table: [store, name], columns: key }))
      .filter(({ table, columns }) => columns.length > 1 && isWritten(table)),
  );
}

/** What a replay of a run needs. */
export function storedRunOf(
  { plan, began, traffic, secrets, repeats, reads: { stored: reads } }: Parts,
  record: RunRecord,
  evidence: Evidence,
): StoredRun {
  const exchanges = storeExchanges(traffic.requests, plan.mask, secrets);
  const isRedacted = exchanges.some(({ response }) => hasLabels(response));
  const words = wordsOf(exchanges.map(({ request }) => request));
  const ids = words.filter(mayBeDrawn);
  const redact = (row: Json) => secrets.redact(row);
  const isSeed = (word: string) => wordsAtStart(evidence.start).has(word);
  const written = IdRows.ofChanges(evidence, redact);
  const writtenRows = written.store(words.filter((word) => written.placeOf(word) !== undefined && !isSeed(word)));
  return {
    ...(hasFinding(record, 'timeout') && { timedOutMs: plan.timeoutMs }),
    // A draft's run has failed no check, and is to pass once those are written.
    ...(record.outcome === 'failed' &&
      record.findings.some(({ kind }) => kind !== 'draft') && { failedAs: conductOf(record, repeats !== undefined) }),
    ...(isRedacted && record.outcome !== 'errored' && { outcome: record.outcome }),
    clock: clockOf(began),
    ...(repeats && {
      ...renamingFactsOf(repeats),
      seedRows: ids.length > 0 ? IdRows.ofSeed(evidence, redact).store(ids) : {},
    }),
    ...(Object.keys(writtenRows).length > 0 && { writtenRows }),
    ...(reads.length > 0 && { reads }),
    exchanges,
  };
}
