import type { Json } from '../../util/json/json';
import { leavesOf, withLeaf } from '../../util/json/leaves';
import { REDACTED } from '../../util/text/secrets';

/**
 * The stored run lacks its credentials. One that a tool gave, such as a token, is taken from what that tool has given this
 * time. `results` are those of the calls so far, each as it was stored and as it is now.
 */
export function withCredentials(
  args: Json,
  results: readonly [stored: Json | undefined, now: Json | undefined][],
): Json {
  const hidden = (value: Json | undefined) => leavesOf(value ?? null).filter(([, leaf]) => leaf === REDACTED);
  const wanted = hidden(args);
  if (wanted.length === 0) return args;
  const given = results.flatMap(([stored, now]) => {
    const places = hidden(stored).map(([path]) => path.join('.'));
    return leavesOf(now ?? null).filter(([path]) => places.includes(path.join('.')));
  });
  return wanted.reduce((filled, [path]) => {
    const [, leaf = REDACTED] = given.findLast(([other]) => other.at(-1) === path.at(-1)) ?? given.at(-1) ?? [];
    return withLeaf(filled, path, leaf);
  }, args);
}
