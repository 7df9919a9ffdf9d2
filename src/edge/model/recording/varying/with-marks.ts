import type { Json, JsonObject } from '../../../../util/json/json';
import { withLeaf } from '../../../../util/json/leaves';
import { mapTexts } from '../../../../util/text/map-texts';
import { realNow } from '../../../../util/text/real-now';
import { VARIES } from '../../edits/varying';
import { clockOf } from './clock';
import { presentReadingsIn } from './explain';
import { replaced, type Stretch } from './fill-text';
import type { Filled } from './varying';

const marked = (text: string, stretches: readonly Stretch[]) =>
  replaced(
    text,
    stretches.map(({ from, to }) => ({ from, to, text: VARIES })),
  );

/** For `review`: the recorded request and today's, each with a mark wherever it varies. */
export function withMarks({ old, leaves }: Filled, sent: JsonObject): [JsonObject, JsonObject] {
  let [before, after]: [Json, Json] = [old, sent];
  for (const { fills, ...leaf } of leaves.filter(({ fills }) => fills.length > 0)) {
    const inSent = fills.map(({ sentFrom, text }) => ({ from: sentFrom, to: sentFrom + text.length }));
    before = withLeaf(before, leaf.path, marked(leaf.old, fills));
    after = withLeaf(after, leaf.sentPath, marked(leaf.sent, inSent));
  }
  // An edit may have added a reading of the clock, or have moved one.
  const [known, clock] = [JSON.stringify(before), clockOf(realNow())];
  const isNew = (text: string) => !known.includes(JSON.stringify(text).slice(1, -1));
  const withNewMarks = (text: string) =>
    marked(
      text,
      isNew(text) ? presentReadingsIn(text, clock).filter(({ from, to }) => isNew(text.slice(from, to))) : [],
    );
  return [before, mapTexts(after, withNewMarks)] as [JsonObject, JsonObject];
}
