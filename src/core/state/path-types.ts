/** Where a type says nothing of its contents, or is nested deeper than is worth spelling out, any path fits. */
type IsOpen<T, Depth extends unknown[]> = Depth['length'] extends 5
  ? true
  : unknown extends T
    ? true
    : [T] extends [never]
      ? true
      : T extends object
        ? [keyof T] extends [never]
          ? true
          : false
        : false;

type Field<T> = keyof T & (string | number);

/** Each path into a value, as a list of keys. */
type KeyList<T, Depth extends unknown[] = []> =
  true extends IsOpen<T, Depth>
    ? readonly [string, ...string[]]
    : T extends readonly (infer Item)[]
      ? Below<string, Item, Depth>
      : T extends object
        ? { [K in Field<T>]: Below<`${K}` | '*', T[K], Depth> }[Field<T>]
        : never;

type Below<Key, Child, Depth extends unknown[]> =
  | readonly [Key]
  | (KeyList<Child, [...Depth, 0]> extends infer Rest
      ? Rest extends readonly string[]
        ? readonly [Key, ...Rest]
        : never
      : never);

/** Whether a dotted path leads anywhere. It is walked, since a pattern for an id would swallow the dots after it. */
type ValueAt<T, Path extends string> = Path extends `${infer Key}.${infer Rest}`
  ? ValueAt<ChildAt<T, Key>, Rest>
  : ChildAt<T, Path>;

type ChildAt<T, Key extends string> = unknown extends T
  ? unknown
  : T extends readonly (infer Item)[]
    ? [Item] extends [never]
      ? unknown
      : Item
    : T extends object
      ? [keyof T] extends [never]
        ? unknown
        : { [K in Field<T>]: Key extends `${K}` | '*' ? T[K] : never }[Field<T>]
      : never;

type KnownPath<State, Path> = [Path] extends [string]
  ? string extends Path
    ? Path
    : [ValueAt<State, Path>] extends [never]
      ? 'a path in the state'
      : Path
  : unknown extends Path
    ? string | KeyList<State>
    : NoInfer<KeyList<State> | Extract<Path, string>>;

/** The `Paths` as written, each dotted or a list of keys, if the state has them. */
export type PathList<State, Paths> = { readonly [I in keyof Paths]: KnownPath<State, Paths[I]> };

type IdField<T> = unknown extends T
  ? string
  : T extends readonly (infer Item)[]
    ? true extends IsOpen<Item, []>
      ? string
      : keyof Item & string
    : never;

/** For each of the `Paths`, a field of the records there. */
export type KeyFields<State, Paths extends string> = {
  readonly [Path in Paths]?: string extends Path ? string : IdField<ValueAt<State, Path>>;
};
