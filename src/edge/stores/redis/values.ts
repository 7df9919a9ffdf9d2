// How keys and their values stand in the state, and the way back.
import { isUtf8 } from 'node:buffer';
import { isList, isRecord, type Json } from '../../../util/json/json';
import { print } from '../../../util/json/print';
import { describeContent } from '../folder/files';

export type Command = [name: string, ...words: (string | number | Buffer)[]];

/** A name that only looks as if it had a prefix is given in hex too, so that no two keys share a name. */
function textOf(bytes: Buffer): string {
  const text = bytes.toString();
  return isUtf8(bytes) && !/^\((hex|db \d+)\) /.test(text) ? text : `(hex) ${bytes.toString('hex')}`;
}

const bytesOf = (text: string) => (text.startsWith('(hex) ') ? Buffer.from(text.slice(6), 'hex') : Buffer.from(text));

export const nameOf = (db: number, key: Buffer) => (db === 0 ? '' : `(db ${db}) `) + textOf(key);

export function placeOf(name: string): [db: number, key: Buffer] {
  const [prefix = '', db = 0] = /^\(db (\d+)\) /.exec(name) ?? [];
  return [Number(db), bytesOf(name.slice(prefix.length))];
}

const content = (bytes: Buffer) => describeContent({ bytes });
const pairs = (flat: Buffer[]) =>
  flat.flatMap((first, at) => (at % 2 ? [] : [[first, flat[at + 1] as Buffer] as const]));
const sorted = (all: Buffer[]) => all.toSorted((one, other) => one.compare(other));

function recordOf(flat: Buffer[]): Json {
  const fields = pairs(flat).sort(([one], [other]) => one.compare(other));
  return Object.fromEntries(fields.map(([field, value]) => [textOf(field), content(value)]));
}

/** JSON has no infinity. */
const scoreOf = (text: string) => (text.endsWith('inf') ? text : Number(text));

/** `reply` is that of the type's own command for reading. A module's type has none, and gives its dump. */
export function valueOf(type: string, reply: unknown): Json {
  const items = reply as Buffer[];
  if (type === 'hash') return recordOf(items);
  if (type === 'list') return items.map(content);
  if (type === 'set') return sorted(items).map(content);
  if (type === 'zset')
    return pairs(items).map(([member, score]) => ({ member: content(member), score: scoreOf(score.toString()) }));
  if (type === 'stream')
    return (reply as [Buffer, Buffer[]][]).map(([id, fields]) => ({ id: id.toString(), fields: recordOf(fields) }));
  return content(reply as Buffer);
}

/** What gives an absent key this value. A list of texts is a set only if the key was one. */
export function commandsFor(key: string, value: Json, oldType?: string): Command[] {
  function text(given: Json | undefined): string {
    if (typeof given === 'string') return given;
    throw new Error(`Redis holds text, not ${print(given)}. Write a number or JSON as text, and bytes in "setup".`);
  }
  const fieldsOf = (record: Json | undefined) =>
    Object.entries(record ?? {}).map(([field, each]: [string, Json]) => [bytesOf(field), text(each)]);
  if (isRecord(value)) return fieldsOf(value).map((field) => ['hset', key, ...field]);
  if (!isList(value)) return [['set', key, text(value)]];
  return value.map((item): Command => {
    if (isRecord(item) && 'score' in item)
      return ['zadd', key, typeof item.score === 'number' ? item.score : text(item.score), text(item.member)];
    if (isRecord(item) && isRecord(item.fields)) return ['xadd', key, text(item.id), ...fieldsOf(item.fields).flat()];
    return [oldType === 'set' ? 'sadd' : 'rpush', key, text(item)];
  });
}
