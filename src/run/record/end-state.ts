import { createHash } from 'node:crypto';
import type { Difference } from '../../core/diff/change';
import type { Shape } from '../../core/diff/shape';
import { isList, isRecord, type Json } from '../../util/json/json';
import type { Path } from '../../util/json/path';
import { readTime } from '../../util/text/times';
import { isRunFolder, isUuid, replaceWords } from '../../util/text/words';
import type { RunRecord } from './record';

/** A digest that is the same for two runs whose net changes differ only in order, in what expectations ignore, or in generated values. */
export function endStateOf(
  changes: readonly Difference[],
  shape: Shape,
  isGenerated?: (value: string) => boolean,
): string {
  function canonical(value: Json | undefined, path: Path): unknown {
    if (isList(value)) return value.map((item, position) => canonical(item, [...path, position]));
    if (!isRecord(value)) return value;
    const counted = Object.keys(value).filter((key) => !shape.ignores([...path, key]));
    return Object.fromEntries(counted.sort().map((key) => [key, canonical(value[key], [...path, key])]));
  }
  const lines = changes
    .filter((change) => !shape.ignoresChange(change))
    .map(({ kind, path, after }) => JSON.stringify([kind, path, canonical(after, path)]))
    .map((line) => (isGenerated ? replaceWords(line, (value) => (isGenerated(value) ? '…' : value)) : line));
  return digest(lines.sort().join('\n'));
}

/** A digest that is the same for two runs in which the agent made the same calls and gave the same reply. Real code's ids and times do not count. */
export function conductOf({ calls, reply }: Pick<RunRecord, 'calls' | 'reply'>, hasRealCode = false): string {
  const text = JSON.stringify([calls.map(({ name, args }) => [name, args]), reply]);
  return digest(hasRealCode ? replaceWords(text, formOf) : text);
}

/** Recordings hold this digest, so these names must not change. The digest only decides whether a doubt is raised. */
function formOf(word: string): string {
  const time = readTime(word);
  return isRunFolder(word) ? 'folder' : isUuid(word) ? 'uuid' : time ? (time.form === 'date' ? 'date' : 'time') : word;
}

const digest = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 12);
