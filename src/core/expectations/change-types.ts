import type { AsymmetricMatcher } from '../../util/json/asymmetric-matcher';
import type { Like, Whole } from '../world/types';

/** Objects match field by field, `undefined` names a removed field, and an array is given whole. */
type Update<T> =
  | AsymmetricMatcher
  | (T extends readonly unknown[]
      ? Whole<T>
      : T extends object
        ? { readonly [K in keyof T]?: Update<T[K]> | undefined }
        : T);

interface UpdateWhere<Item> {
  /** Matches the record partially, as it was at the start. */
  where: Like<Item>;
  /** The changed fields. */
  to: Update<Item>;
}

/** An array, in a form that TypeScript looks past. Beside a real array type, it blames a whole object for one wrong field. */
type List<Entry> = ArrayLike<Entry> & Iterable<Entry>;

type AnyUpdate<Item> = Update<Item> | UpdateWhere<Item>;

/** The second half allows nothing more. Without it, TypeScript reads a list's entries as ids, and blames `where` for any mistake below it. */
type UpdateList<Item> = List<UpdateWhere<Item>> | (Record<string, AnyUpdate<Item>> & Iterable<never>);

interface Verbs<Value, Item, Updates = { readonly [id: string]: Update<Item> }> {
  /** Partial records, matched one to one in any order. As an object, by id or key. */
  created?: AsymmetricMatcher | List<Like<Item>> | { readonly [id: string]: Like<Item> };
  /** By id or key, or as a list with one entry for each record. Every changed field must be named. */
  updated?: Updates | UpdateList<Item>;
  /** Ids or keys. In an array without ids: values, partial records or positions. */
  deleted?: AsymmetricMatcher | readonly (string | number | Like<Item>)[];
  /** The whole value at the end. */
  becomes?: Whole<Value>;
}

/** `Own & Ids` allows nothing more. Without it, TypeScript takes `updated` for an id, and blames the key below it for any mistake. */
type VerbsOrIds<Own, Ids> = Own | Ids | (Own & Ids);

type Inside<Value, T> = T extends readonly (infer Item)[]
  ? [Item] extends [never]
    ? Verbs<unknown, unknown>
    : VerbsOrIds<Verbs<Value, Item>, { readonly [id: string]: ChangesAt<Item> }>
  : T extends object
    ? [keyof T] extends [never]
      ? Verbs<unknown, unknown>
      : string extends keyof T
        ? VerbsOrIds<VerbsOfObject<Value, T>, Changes<T>>
        : VerbsOfObject<Value, T> | Changes<T>
    : never;

type VerbsOfObject<Value, T> = Verbs<Value, T[keyof T], { readonly [K in keyof T]?: Update<T[K]> }>;

type ChangesAt<Value> = unknown extends Value
  ? object
  : { becomes: Whole<Value> | undefined } | Inside<Value, NonNullable<Value>>;

/**
 * The changes that a test expects, laid out as the state is.
 *
 * @example
 * const refunded: Changes<Shop> = { orders: { updated: { 'B-7': { status: 'refunded' } } } };
 * expect(world).toHaveChangedOnly(refunded);
 */
export type Changes<State = unknown> = unknown extends State
  ? { readonly [key: string]: object }
  : { readonly [K in keyof State]?: ChangesAt<State[K]> };
