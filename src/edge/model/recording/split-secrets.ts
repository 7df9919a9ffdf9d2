import { groupBy } from '../../../util/json/group-by';
import { isRecord, type Json } from '../../../util/json/json';
import { parseJson } from '../../../util/json/parse-json';
import type { StreamEvent } from '../protocols/event-stream';

/** A string in one event, which continues those at the same `place` in earlier events. */
type Piece = { holder: Record<string, Json>; key: string; place: string; event: number };

/** Gives the parts of a text that must not be cut. */
type Find = (text: string) => readonly string[];

/** Moves each credential that a stream has split into the event where it starts, where redaction will find it. */
export function joinSplitSecrets(events: readonly StreamEvent[], find: Find): readonly StreamEvent[] {
  const payloads = events.map(({ data }) => parseJson(data));
  const all = payloads.flatMap((payload, event) => piecesIn(payload, '', event));

  const changed = new Set<number>();
  for (const pieces of groupBy(all, ({ place }) => place).values()) {
    const texts = pieces.map(({ holder, key }) => holder[key] as string);
    const joined = texts.length > 1 ? recut(texts, find) : texts;
    pieces.forEach(({ holder, key, event }, at) => {
      if (joined[at] === texts[at]) return;
      holder[key] = joined[at] ?? '';
      changed.add(event);
    });
  }
  return events.map((event, at) => (changed.has(at) ? { ...event, data: JSON.stringify(payloads[at]) } : event));
}

function piecesIn(value: Json | undefined, outer: string, event: number): Piece[] {
  if (typeof value !== 'object' || value === null) return [];
  // Calls that are streamed side by side are told apart by their index, and not by their position in an event.
  const here = isRecord(value) ? outer + JSON.stringify([value.index, value.output_index]) : outer;
  const holder = value as Record<string, Json>;
  return Object.entries(holder).flatMap(([key, field]) => {
    const place = isRecord(value) ? `${here}.${key}` : here;
    return typeof field === 'string' ? { holder, key, place, event } : piecesIn(field, place, event);
  });
}

/** The same text in as many pieces, with no cut inside a secret. */
function recut(texts: readonly string[], find: Find): readonly string[] {
  const whole = texts.join('');
  const present = find(whole).filter((secret) => whole.includes(secret));
  if (present.length === 0) return texts;
  let [oldEnd, end] = [0, 0];
  return texts.map((text) => {
    const start = end;
    end = Math.max(end, (oldEnd += text.length));
    for (const secret of present) {
      const at = end === 0 ? -1 : whole.lastIndexOf(secret, end - 1);
      if (at !== -1) end = Math.max(end, at + secret.length);
    }
    return whole.slice(start, end);
  });
}
