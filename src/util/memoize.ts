interface Keyed<Key, Value> {
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): unknown;
}

/** Does what `Map.prototype.getOrInsertComputed` does, which Node 20 lacks. */
export function getOrInsert<Key, Value>(map: Keyed<Key, Value>, key: Key, make: (key: Key) => NoInfer<Value>): Value {
  let value = map.get(key);
  if (value === undefined) map.set(key, (value = make(key)));
  return value;
}

/** Keeps a function's result for each argument, for as long as the process lives. */
export function memoize<Key, Value>(make: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => getOrInsert(known, key, make);
}

/** Keeps a function's result for as long as its argument lives. That object must not change. */
export function memoizeWeakly<Key extends object, Value>(make: (key: Key) => Value): (key: Key) => Value {
  const known = new WeakMap<Key, Value>();
  return (key) => getOrInsert(known, key, make);
}

/** Makes a value when it is first asked for. */
export function lazily<Value>(make: () => Value): () => Value {
  const known = memoize(make);
  return () => known(undefined);
}
