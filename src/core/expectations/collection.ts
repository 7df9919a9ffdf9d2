import { pairCollection } from '../diff/diff-collections';
import type { Entry } from '../diff/entry';
import { idOf } from '../diff/ids';
import { isList, isRecord, type Json } from '../../util/json/json';
import type { Path } from '../../util/json/path';
import { print } from '../../util/json/print';
import type { ChangeCheck } from './change-check';

/** The entries of one collection that the expectation has not yet accounted for. */
export class Collection {
  private entries: Entry[];
  private readonly reordered;

  constructor(
    private readonly check: ChangeCheck,
    private readonly place: Entry,
    private readonly path: Path,
  ) {
    const { before, after } = place;
    const pairing = pairCollection(before, after, path, check.shape);
    if (!pairing && ![before, after].every((version) => version === undefined || version === null)) {
      throw check.misuse(
        path,
        `${print(after ?? before, 40)} is not a collection. Write { becomes: … } for a single value.`,
      );
    }
    this.entries = pairing?.entries ?? [];
    this.reordered = pairing?.reordered;
    // An empty collection that came or went has no entries to show for it.
    const cameOrWent = typeof before !== typeof after || (before === null) !== (after === null);
    if (cameOrWent && this.entries.length === 0) check.leftOver([place], path.slice(0, -1), path);
  }

  /** The entry with this key, id or position, changed or not. */
  take(name: string): Entry {
    const { before: collection } = this.place;
    const before = this.check.shape.child(collection, this.path, name);
    const at = this.entries.findIndex(
      (entry) => `${entry.key}` === name && (entry.before === undefined) === (before === undefined),
    );
    const [changed] = at === -1 ? [] : this.entries.splice(at, 1);
    return changed ?? { key: name, before, after: before };
  }

  /** The entries that have both sides. */
  updates(): Entry[] {
    return this.entries.filter(({ before, after }) => before !== undefined && after !== undefined);
  }

  /** The entries that lack this side, or with no argument those that have both. */
  takeAll(absent?: 'before' | 'after'): Entry[] {
    return this.remove(absent ? this.entries.filter((entry) => entry[absent] === undefined) : this.updates());
  }

  remove(entries: Entry[]): Entry[] {
    const taken = new Set(entries);
    this.entries = this.entries.filter((entry) => !taken.has(entry));
    return entries;
  }

  /**
   * Without ids, an item that took another's place is as much one deleted and one created as it is one updated.
   * With `plainOnly`, an edited record is left as an update, so that it cannot pass for a new one.
   */
  splitReplacements(plainOnly: boolean): void {
    const isEdit = (before: Json, after: Json) =>
      plainOnly && [before, after].every((item) => isRecord(item) || isList(item));
    this.entries = this.entries.flatMap(({ key, before, after }): Entry[] =>
      typeof key === 'number' && before !== undefined && after !== undefined && !isEdit(before, after)
        ? [
            { key, before },
            { key, after },
          ]
        : [{ key, before, after }],
    );
  }

  /** Every entry as it was, changed or not. */
  atStart(): Entry[] {
    return this.entriesOf(this.place.before);
  }

  names(): string[] {
    return this.entriesOf(this.place.before ?? this.place.after).map(({ key }) => `${key}`);
  }

  private entriesOf(version: Json | undefined): Entry[] {
    if (!isList(version))
      return Object.entries(isRecord(version) ? version : {}).map(([key, before]) => ({ key, before }));
    const field = this.check.shape.idField(this.path, version);
    return version.map((before, position) => ({ key: (field && idOf(before, field)) ?? position, before }));
  }

  close(): void {
    this.check.leftOver(this.entries, this.path);
    if (this.reordered) this.check.unexpected({ kind: 'reordered', path: this.path, ...this.reordered });
  }
}
