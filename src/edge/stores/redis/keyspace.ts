import { createHash, randomUUID } from 'node:crypto';
import { Redis } from 'ioredis';
import { equalJson } from '../../../util/json/equal-json';
import type { Json, JsonObject } from '../../../util/json/json';
import { print } from '../../../util/json/print';
import { messageOf } from '../../../util/text/message-of';
import type { StoreWrite } from '../../../core/state/store';
import { commandsFor, nameOf, placeOf, valueOf, type Command } from './values';

/** `dump` is what DUMP gives, in base64. `ttlMs` is 0 for a key that does not expire. */
type Key = { value: Json; type: string; dump: string; ttlMs: number };

/** All that a server holds, as JSON, by each key's name in the state. */
export type RedisSnapshot = [name: string, key: Key][];

/** Gives the database, the key and a mark of its content, for every key. */
const LIST = `local all = {}
  for db = 0, 15 do
    redis.call('select', db)
    for _, key in ipairs(redis.call('keys', '*')) do
      local mark = redis.sha1hex(redis.call('dump', key) or '') .. tostring(redis.call('pttl', key) >= 0)
      all[#all + 1] = { db, key, mark }
    end
  end
  return all`;

const READ = `local readers = { string = { 'get' }, hash = { 'hgetall' }, set = { 'smembers' }, list = { 'lrange', 0, -1 },
    zset = { 'zrange', 0, -1, 'withscores' }, stream = { 'xrange', '-', '+' } }
  redis.call('select', ARGV[1])
  local key, dump = ARGV[2], redis.call('dump', ARGV[2])
  if not dump then return false end
  local type = redis.call('type', key).ok
  local reader = readers[type] or { 'dump' }
  return { type, redis.call('pttl', key), dump, redis.call(reader[1], key, unpack(reader, 2)) }`;

const numberIn = (info: unknown, name: string) => Number(new RegExp(`${name}:(\\d+)`).exec(String(info))?.[1]);
const changesIn = (info: unknown) => numberIn(info, 'rdb_changes_since_last_save');
const markOf = ({ dump, ttlMs }: Key) => createHash('sha1').update(dump, 'base64').digest('hex') + (ttlMs > 0);
const dueOf = ({ ttlMs }: Key, now: number) => (ttlMs > 0 ? now + ttlMs : Infinity);

function keyOf(reply: unknown): Key | undefined {
  if (reply === null) return undefined;
  const [type, ttl, dump, content] = reply as [Buffer, number, Buffer, unknown];
  const [kind, ttlMs] = [type.toString(), ttl < 0 ? 0 : ttl || 1];
  return { value: valueOf(kind, content), type: kind, dump: dump.toString('base64'), ttlMs };
}

/** A server's keys. Their contents are compared, so a change is found whatever command or script has made it. */
export class Keyspace {
  private readonly client: Redis;
  private readonly listener: Redis;
  private readonly listening: Promise<unknown>;
  /** Each key as last reported. `due` is when its value was to expire, and one that has expired has no mark. */
  private readonly known = new Map<string, { key: Key; mark: string | undefined; due: number }>();
  private expired = new Set<string>();
  /** The server's count of changes, as of `known`. */
  private changes = NaN;
  private polls = 0;

  constructor(url: string) {
    const connect = () => new Redis(url, { protocol: 2, retryStrategy: () => null }).on('error', () => {});
    [this.client, this.listener] = [connect(), connect()];
    this.listener.on('pmessageBuffer', (_, channel: Buffer, key: Buffer) =>
      this.expired.add(nameOf(Number(/\d+/.exec(channel.toString())), key)),
    );
    (this.listening = this.listener.psubscribe('__keyevent@*__:expired')).catch(() => {});
  }

  async setUp(commands: readonly (readonly (string | number)[])[]): Promise<void> {
    const send = ([name, ...words]: readonly (string | number)[], at: number) =>
      this.client.call(`${name}`, ...words).catch((error: unknown) => {
        throw new Error(`Command ${at + 1} of "setup", ${name}, failed: ${messageOf(error)}`);
      });
    await this.listening;
    await Promise.all(commands.map(send));
    await this.takeWrites();
  }

  async snapshot(): Promise<RedisSnapshot> {
    await this.takeWrites();
    return [...this.known].map(([name, { key }]) => [name, key]);
  }

  /** The server builds each new value under a spare key, within a transaction, so no client sees that. */
  async edited(base: RedisSnapshot, wanted: JsonObject): Promise<RedisSnapshot> {
    const [old, spare] = [new Map(base), randomUUID()];
    const build = async ([name, value]: [string, Json]): Promise<RedisSnapshot> => {
      const before = old.get(name);
      if (before && equalJson(before.value, value)) return [[name, before]];
      try {
        const [db, bytes] = placeOf(name);
        if (db > 15 || nameOf(db, bytes) !== name) throw new Error('No key has such a name.');
        const commands = commandsFor(spare, value, before?.type);
        const replies = await this.atOnce([['select', 0], ...commands, ['eval', READ, 0, 0, spare], ['del', spare]]);
        const key = keyOf(replies.at(-2));
        return key ? [[name, { ...key, ttlMs: before?.ttlMs ?? 0 }]] : [];
      } catch (error) {
        throw new Error(`${print(name)}: ${messageOf(error)}`, { cause: error });
      }
    };
    return (await Promise.all(Object.entries(wanted).map(build))).flat();
  }

  /** `isOfType` marks a key that has another type now, and reads the same. */
  async takeWrites(): Promise<(StoreWrite & { isOfType?: boolean })[]> {
    const { known, client } = this;
    await this.listening;
    const changes = changesIn(await client.info('persistence'));
    if (changes === this.changes) return [];
    const [expired, now] = [await this.takeExpired(), Date.now()];
    const listed = (await client.callBuffer('eval', LIST, 0)) as [number, Buffer, Buffer][];
    const marks = new Map(listed.map(([db, key, mark]) => [nameOf(db, key), mark.toString()]));
    const names = [...new Set([...known.keys(), ...marks.keys()])].filter((n) => known.get(n)?.mark !== marks.get(n));
    // Reading a key that is past its time makes the server expire it, and say so.
    const replies = await this.atOnce(names.map((name) => ['eval', READ, 0, ...placeOf(name)]));
    await this.listener.ping();
    this.changes = changes;
    return names.flatMap((name, at) => {
      const [old, key, path] = [known.get(name), keyOf(replies[at]), [name]];
      if (key) {
        const isSame = old !== undefined && equalJson(old.key.value, key.value);
        known.set(name, { key, mark: markOf(key), due: isSame ? old.due : dueOf(key, now) });
        return isSame && old.key.type === key.type ? [] : { path, value: key.value, isOfType: isSame };
      }
      // To make a key expire sooner is a way to delete it.
      if (old && old.due <= Date.now() && (expired.has(name) || this.expired.has(name))) old.mark = undefined;
      else if (known.delete(name)) return { path };
      return [];
    });
  }

  /** Writes only the keys that differ, and those whose time to live is to begin anew. */
  async reset(snapshot: RedisSnapshot): Promise<void> {
    await this.takeWrites();
    const [{ known }, wanted, now] = [this, new Map(snapshot), Date.now()];
    const commands: Command[] = [];
    for (const name of new Set([...known.keys(), ...wanted.keys()])) {
      const [old, key] = [known.get(name), wanted.get(name)];
      if (old?.due === Infinity && old.key.ttlMs === 0 && key?.ttlMs === 0 && old.key.dump === key.dump) continue;
      const [db, bytes] = placeOf(name);
      const write: Command = key
        ? ['restore', bytes, key.ttlMs, Buffer.from(key.dump, 'base64'), 'replace']
        : ['del', bytes];
      commands.push(['select', db], write);
      if (key) known.set(name, { key, mark: markOf(key), due: dueOf(key, now) });
      else known.delete(name);
    }
    const replies = await this.atOnce([['info', 'persistence'], ...commands, ['info', 'persistence']]);
    // A client may have written since the last look, and then the next must not be skipped.
    if (changesIn(replies[0]) === this.changes) this.changes = changesIn(replies.at(-1));
    await this.takeExpired();
  }

  /** Grows with each command and each connection, but for this method's own commands. */
  async activity(): Promise<number> {
    const info = await this.client.info('stats');
    return numberIn(info, 'total_commands_processed') + numberIn(info, 'total_connections_received') - this.polls++;
  }

  async hasOtherClients(): Promise<boolean> {
    return numberIn(await this.client.info('clients'), 'connected_clients') > 2;
  }

  close(): void {
    for (const connection of [this.client, this.listener]) connection.disconnect();
  }

  /** The answer to a ping comes after all notices that the server has sent. */
  private async takeExpired(): Promise<Set<string>> {
    await this.listener.ping();
    const { expired } = this;
    this.expired = new Set();
    return expired;
  }

  private async atOnce(commands: readonly Command[]): Promise<unknown[]> {
    const all = [['multi'], ...commands, ['exec']].map((command) => ['callBuffer', ...command]);
    const [error, replies] = (await this.client.pipeline(all).exec())?.at(-1) ?? [];
    const failure = error ?? (replies as unknown[]).find((reply) => reply instanceof Error);
    if (failure) throw failure;
    return replies as unknown[];
  }
}
