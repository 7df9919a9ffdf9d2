// Compares two databases by the pages of their b-trees, as https://sqlite.org/fileformat2.html lays them out.
// A write by any means must change a page, so this depends on no trigger and no count.
import type { Database } from '../drivers';

type Driver = typeof import('better-sqlite3');

const [INDEX_INTERIOR, TABLE_INTERIOR, TABLE_LEAF] = [2, 5, 13];
/** SQLite finds a place by counting up to it, so with more ranges it is quicker to read every row. */
const MAX_RANGES = 500;

/** A database, and its bytes at this moment. */
export interface Snapshot {
  db: Database;
  bytes: Buffer;
}

/** Of rowids, or of places in a table's order. */
export type Range = [first: bigint, last: bigint];

/** As a database in memory takes them. */
export function bytesOf(db: Database): Buffer {
  const bytes = db.serialize();
  // These two say that it has a write-ahead log.
  return bytes.length > 0 ? bytes.fill(1, 18, 20) : bytes;
}

/** Opens the bytes as a database of their own, which no connection of the app's can see. `like` gives the driver. */
export function withCopy<Result>(like: Database | Driver, bytes: Buffer, work: (copy: Snapshot) => Result): Result {
  const db = new (typeof like === 'function' ? like : (like.constructor as Driver))(bytes);
  try {
    return work({ db, bytes });
  } finally {
    db.close();
  }
}

const pageSizeOf = (bytes: Buffer) => (bytes.readUInt16BE(16) === 1 ? 65_536 : bytes.readUInt16BE(16));

export class PageDiff {
  private readonly roots: Map<string, number>[];
  private readonly isChanged: boolean[] = [];
  /** The tables in which a long value may have been overwritten in place, which leaves their b-trees as they were. */
  private readonly overwritten = new Set<unknown>();

  constructor(
    readonly before: Snapshot,
    readonly after: Snapshot,
  ) {
    const roots = `select name, rootpage from main.sqlite_master where type = 'table'`;
    this.roots = [before, after].map(
      ({ db }) => new Map(db.prepare(roots).raw().safeIntegers(false).all() as [string, number][]),
    );
    const [old, now, size] = [before.bytes, after.bytes, pageSizeOf(before.bytes)];
    const outsideTrees: number[] = [];
    for (let page = 1, at = 0; at < old.length; page++, at += size) {
      const isGone = at + size > now.length || size !== pageSizeOf(now);
      this.isChanged[page] = isGone || old.compare(now, at, at + size, at, at + size) !== 0;
      if (this.isChanged[page] && old[at] === 0) outsideTrees.push(page);
    }
    const owners = 'select name from dbstat where pageno in (select value from json_each(?))';
    if (outsideTrees.length > 0)
      this.overwritten = new Set(before.db.prepare(owners).pluck().all(JSON.stringify(outsideTrees)));
  }

  /** Where the table's rows may differ. With no range, none does. */
  rangesIn(table: string): Range[] | 'all' {
    const [oldRoot, newRoot] = this.roots.map((roots) => roots.get(table));
    if (!oldRoot || !newRoot) return oldRoot === newRoot ? [] : 'all';
    if (this.overwritten.has(table)) return 'all';
    const [old, now] = [treeOf(this.before.bytes, oldRoot), treeOf(this.after.bytes, newRoot)];
    const onlyIn = ({ bytes }: Snapshot, own: Set<number>, other: Set<number>) =>
      [...own]
        .filter((page) => !other.has(page) || this.isChanged[page])
        .map((page) => bytes.subarray((page - 1) * pageSizeOf(bytes)));
    const pages = [...onlyIn(this.before, old, now), ...onlyIn(this.after, now, old)];
    // A table WITHOUT ROWID is stored as an index.
    if (pages.some(([type]) => type !== TABLE_LEAF && type !== TABLE_INTERIOR)) return 'all';
    return merged(pages.filter((page) => page[0] === TABLE_LEAF && page.readUInt16BE(3) > 0).map(rowidsOn));
  }

  /** For a table WITHOUT ROWID: the places of the rows that may differ, as it was and as it is. */
  placesIn(table: string): [Range[], Range[]] | 'all' {
    const [oldRoot, newRoot] = this.roots.map((roots) => roots.get(table));
    if (!oldRoot || !newRoot || this.overwritten.has(table)) return 'all';
    const changedIn = ({ bytes }: Snapshot, root: number, other: Set<number>) =>
      placesOn(bytes, root, (page) => !other.has(page) || this.isChanged[page] === true);
    const old = changedIn(this.before, oldRoot, treeOf(this.after.bytes, newRoot));
    const now = changedIn(this.after, newRoot, treeOf(this.before.bytes, oldRoot));
    return old.length + now.length > MAX_RANGES ? 'all' : [old, now];
  }

  touches(tables: readonly string[]): boolean {
    return tables.some((table) => this.rangesIn(table).length > 0);
  }
}

/** In order. A leaf has none. */
function childrenOf(bytes: Buffer, page: number): number[] {
  const at = (page - 1) * pageSizeOf(bytes);
  if (bytes[at] !== TABLE_INTERIOR && bytes[at] !== INDEX_INTERIOR) return [];
  const leftOf = (_: unknown, cell: number) => bytes.readUInt32BE(at + bytes.readUInt16BE(at + 12 + 2 * cell));
  return [...Array.from({ length: bytes.readUInt16BE(at + 3) }, leftOf), bytes.readUInt32BE(at + 8)];
}

/** The numbers of a b-tree's pages. */
function treeOf(bytes: Buffer, root: number): Set<number> {
  const found = new Set([root]);
  for (const page of found) for (const child of childrenOf(bytes, page)) found.add(child);
  return found;
}

/** The places of an index's rows that are on the wanted pages. An interior page has a row between each two children. */
function placesOn(bytes: Buffer, root: number, isWanted: (page: number) => boolean): Range[] {
  const ranges: Range[] = [];
  let place = 0;
  function pass(page: number, rows: number): void {
    if (rows > 0 && isWanted(page)) ranges.push([BigInt(place), BigInt(place + rows - 1)]);
    place += rows;
  }
  function visit(page: number): void {
    const children = childrenOf(bytes, page);
    if (children.length === 0) pass(page, bytes.readUInt16BE((page - 1) * pageSizeOf(bytes) + 3));
    for (const [at, child] of children.entries()) {
      if (at > 0) pass(page, 1);
      visit(child);
    }
  }
  visit(root);
  return merged(ranges);
}

function rowidsOn(leaf: Buffer): Range {
  // A cell starts with its size, and then has its rowid.
  const rowidOf = (cell: number) => readVarint(leaf, readVarint(leaf, leaf.readUInt16BE(8 + 2 * cell)).end).value;
  return [rowidOf(0), rowidOf(leaf.readUInt16BE(3) - 1)];
}

function readVarint(page: Buffer, start: number): { value: bigint; end: number } {
  for (let value = 0n, at = start; ; at++) {
    const byte = BigInt(page.readUInt8(at));
    if (at === start + 8) return { value: BigInt.asIntN(64, (value << 8n) | byte), end: at + 1 };
    value = (value << 7n) | (byte & 127n);
    if (byte < 128n) return { value, end: at + 1 };
  }
}

function merged(ranges: Range[]): Range[] {
  const result: Range[] = [];
  for (const range of ranges.sort(([one], [other]) => Number(one - other))) {
    const last = result.at(-1);
    if (!last || range[0] > last[1] + 1n) result.push(range);
    else if (range[1] > last[1]) last[1] = range[1];
  }
  return result;
}
