// A server's `setup`, or a seed with gen_random_uuid(), draws other ids each time. What a command takes from an earlier run names the old ones.
import { wordsAtStart } from '../core/generated/generated-values';
import { IdRows, type StoredRow } from '../core/generated/id-rows';
import type { Blueprint } from '../core/world/blueprint';
import { gatherEvidence } from '../core/world/evidence';
import { secretsFor } from '../core/world/supplied';
import { endStateOf } from '../run/record/end-state';
import { replaceWords } from '../util/text/words';
import type { History } from './history';

type Rows = Record<string, StoredRow>;

export const seedRowsIn = (value: unknown, world: Blueprint): Rows =>
  IdRows.ofSeedIn(value, world, (row) => secretsFor(world).redact(row));

/** The value with the ids that those rows have in this world's seed. It is the same object if none differs. */
export function withSeedIds<T>(value: T, rows: Rows | undefined, world: Blueprint): T {
  const gone = Object.entries(rows ?? {}).filter(([id]) => !wordsAtStart(world.start).has(id));
  if (gone.length === 0) return value;
  const secrets = secretsFor(world);
  const seed = IdRows.ofSeed(world, (row) => secrets.redact(row));
  const taken = new Set(Object.keys(rows ?? {}));
  const renamed = new Map(gone.map(([id, row]) => [id, seed.takeLikest(row, taken)]));
  return JSON.parse(replaceWords(JSON.stringify(value), (word) => renamed.get(word) ?? word)) as T;
}

export function historyIn(world: Blueprint, history: History): History {
  const { shape } = gatherEvidence(world);
  const passing = history.passing.map((run) => {
    const now = withSeedIds(run, run.seedRows, world);
    return now === run
      ? run
      : { ...now, endState: endStateOf(now.changes, shape, (word) => !!now.generated?.includes(word)) };
  });
  return { ...history, passing, callsInWorld: withSeedIds(history.callsInWorld, history.seedRows, world) };
}
