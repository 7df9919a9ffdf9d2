/** `name` is that of the field which holds the text. A key has none. */
type Change = (text: string, name: string | undefined) => string;

/** JSON data with a change to each of its strings, numbers and keys. What is unchanged stays the same object. */
export function mapTexts<T>(data: T, change: Change, name = ''): T {
  if (typeof data === 'string') return change(data, name) as T;
  if (typeof data === 'number') return ((text) => (text === `${data}` ? data : (text as T)))(change(`${data}`, name));
  if (typeof data !== 'object' || data === null) return data;
  if (Array.isArray(data)) {
    const items = data.map((item: unknown) => mapTexts(item, change, name));
    return items.some((item, at) => item !== data[at]) ? (items as T) : data;
  }
  const fields = Object.entries(data) as [string, unknown][];
  const changed = fields.map(
    ([key, value]) => [change(key, undefined), mapTexts(value, change, nameOf(key, data, name))] as const,
  );
  const isSame = changed.every(([key, value], at) => key === fields[at]?.[0] && value === fields[at][1]);
  return isSame ? data : (Object.fromEntries(changed) as T);
}

/** A header as a pair, and a change, have the name beside the value. */
function nameOf(key: string, holder: { name?: unknown; key?: unknown; path?: unknown }, outer: string): string {
  if (key === 'pass' && outer === 'auth') return 'password';
  if (key === 'key') return /credential|secret|token|auth|api_?key/i.test(outer) ? 'secret' : key;
  // A form gives a field inside another as `outer[inner]`.
  if (!/^(value|before|after)$/.test(key)) return key.replace(/\]$/, '');
  const last: unknown = Array.isArray(holder.path) && holder.path.at(-1);
  return [holder.name, holder.key, last].find((each) => typeof each === 'string') ?? outer;
}
