import type { JsonObject } from '../../../util/json/json';
import { NAME_IN_STATE } from './catalog';
import type { Ask } from './sql';

const SEQUENCES = `
  select format('%s.%I', s.relnamespace::regnamespace, s.relname), seqincrement, seqcycle, ${NAME_IN_STATE}, attname,
    exists (select from pg_proc where oid >= 16384 and prosrc ~* '\\m(setval|restart)\\M')
  from pg_sequence join pg_class s on s.oid = seqrelid
    left join pg_depend on classid = 'pg_class'::regclass and objid = seqrelid and refobjsubid > 0
    left join pg_attribute on (attrelid, attnum) = (refobjid, refobjsubid)
    left join pg_class r on r.oid = attrelid left join pg_namespace rn on rn.oid = r.relnamespace
  where has_sequence_privilege(seqrelid, 'select')`;

export interface Sequence {
  sqlName: string;
  step: bigint;
  cycles: boolean;
  /** The column that it numbers, if it belongs to one. */
  table: string;
  column: string;
  /** A function of the schema may set it, with no word of that in the app's statement. */
  mayBeSet: boolean;
  /** What it would have given next as the run began. */
  next: bigint;
}

/** SQL that gives each one's next value, and whether that was last set and not drawn, which leaves none logged ahead. */
export const positionsOf = (sequences: readonly Omit<Sequence, 'next'>[]) =>
  sequences
    .map(({ sqlName, step }) => `select last_value::numeric + is_called::int * (${step}), log_cnt = 0 from ${sqlName};`)
    .join('');

export async function readSequences(ask: Ask): Promise<Sequence[]> {
  const found = (await ask(SEQUENCES)).flat();
  const sequences = found.map(([sqlName = '', step = '', cycles, table = '', column = '', mayBeSet]) => ({
    sqlName,
    step: BigInt(step),
    cycles: cycles === 't',
    table,
    column,
    mayBeSet: mayBeSet === 't',
  }));
  const positions = (await ask(positionsOf(sequences))).flat();
  return sequences.map((sequence, at) => ({ ...sequence, next: BigInt(positions[at]?.[0] ?? 0) }));
}

/**
 * Any insert moves a sequence on, even one that fails. One that has gone back, or has been set, must still follow the
 * ids in its table, as after TRUNCATE with RESTART IDENTITY.
 */
export function isMisplaced(
  { step, cycles, table, column, mayBeSet, next: was }: Sequence,
  [position = '', isFresh]: readonly string[],
  run: { maySetSequences: boolean; data(): JsonObject },
): boolean {
  const next = BigInt(position);
  const isBack = !cycles && (next - was) * step < 0;
  if (next === was || !(isBack || ((mayBeSet || run.maySetSequences) && isFresh === 't'))) return false;
  const rows = run.data()[table];
  if (!rows) return true;
  const ids = Object.values(rows as Record<string, JsonObject>).map((row) => Number(row[column]));
  const highest = ids.reduce((top, id) => Math.max(top, id), 0);
  return isBack ? next <= highest : Number(next - step) !== highest;
}
