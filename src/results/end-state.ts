import { createHash } from 'node:crypto';
import type { Difference } from '../diff/change';
import type { Shape } from '../diff/shape';
import { isList, isRecord, type Json } from '../json/json';
import type { Path } from '../json/path';
import type { RunRecord } from './record';

/** The same for two runs whose net changes differ only in order, or in what expectations ignore. */
export function endStateOf(changes: readonly Difference[], shape: Shape): string {
  function canonical(value: Json | undefined, path: Path): unknown {
    if (isList(value)) return value.map((item, position) => canonical(item, [...path, position]));
    if (!isRecord(value)) return value;
    const counted = Object.keys(value).filter((key) => !shape.ignores([...path, key]));
    return Object.fromEntries(counted.sort().map((key) => [key, canonical(value[key], [...path, key])]));
  }
  const lines = changes
    .filter((change) => !shape.ignoresChange(change))
    .map(({ kind, path, after }) => JSON.stringify([kind, path, canonical(after, path)]));
  return digest(lines.sort().join('\n'));
}

/** The same for two runs in which the agent made the same calls and gave the same reply. */
export function conductOf({ calls, reply }: Pick<RunRecord, 'calls' | 'reply'>): string {
  return digest(JSON.stringify([calls.map(({ name, args }) => [name, args]), reply]));
}

const digest = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 12);
