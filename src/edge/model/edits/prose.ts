// Prose is a request's instructions, or a description: texts in a form, such as one string, cache blocks or messages.
import { equalJson } from '../../../util/json/equal-json';
import { isList, isRecord, ownField, type Json } from '../../../util/json/json';
import { count } from '../../../util/text/count';
import { alignLines, isBlank, linesOf, type Line, type Row } from './align-lines';
import { countMarks, fillMarks, hasMark, valuesIn } from './varying';

/** A value as it was recorded, as a replay has seen it today, and as it is sent, with no marks. */
export type Versions = [old: Json | undefined, now: Json | undefined, sent: Json | undefined];

/** A difference in prose: a line, a kind of line break, or the form. */
export interface ProseChange {
  /** The changes that have one key are undone together, as both places of a moved line are. */
  key: unknown;
  lines?: Pick<Row, 'old' | 'now'>;
  aspect?: 'line breaks' | 'form';
  before?: Json;
  after?: Json;
  /** What the old side hides behind marks can be had from the request. */
  isKnown: boolean;
}

/** Tells `isUndone` of each change, and returns the prose as it is sent, without the changes that it picks. */
export function undoInProse([old, now, sent]: Versions, isUndone: (change: ProseChange) => boolean): Json | undefined {
  const nowLines = linesOf(textsIn(now).map(([text]) => text));
  const rows = alignLines(linesOf(textsIn(old).map(([text]) => text)), nowLines);
  const values = textsIn(now, sent).map(([text, real]) => valuesIn(text, real) ?? []);
  const valuesOf = new Map(nowLines.map((line) => [line, values[line.block]?.splice(0, countMarks(line.text))]));

  const seen = new Map<string, number>();
  const moveKeys = new Map<Line | undefined, unknown>();
  function isLineUndone({ old: before, now: after, moved }: Row): boolean {
    if (before?.text === after?.text) return false;
    const what = JSON.stringify(moved ? [moved.text] : [before?.text, after?.text]);
    // Equal lines are told apart by their turn. Blank ones are not worth a search.
    const nth = isBlank((before ?? after)?.text ?? '') ? 0 : (seen.get(what) ?? 0) + 1;
    seen.set(what, nth);
    const key = moveKeys.get(moved) ?? [what, nth];
    if (moved) moveKeys.set(before ?? after, key);
    const isKnown = [0, countMarks((after ?? moved)?.text ?? '')].includes(countMarks(before?.text ?? ''));
    return isUndone({ key, lines: { old: before, now: after }, isKnown });
  }
  function gapOf(row: Row): string | undefined {
    const [before, after] = [row.old?.gap, row.now?.gap];
    if (before === undefined || after === undefined || before === after) return after ?? before;
    return isUndone({ key: [before, after, 'gap'], aspect: 'line breaks', before, after, isKnown: true })
      ? before
      : after;
  }
  const picked = rows.map((row) => {
    const line = isLineUndone(row) ? row.old : row.now;
    const source = row.now ?? row.moved;
    return { text: line && fillMarks(line.text, (source && valuesOf.get(source)) ?? []), gap: gapOf(row) };
  });

  const [oldForm, nowForm] = [formOf(old), formOf(now)];
  const isSameForm = equalJson(oldForm, nowForm);
  const inForm = (side: Side, pieces: readonly Piece[], real?: Json) =>
    withTexts(side === 'old' ? old : now, textsFrom(rows, pieces, side, isSameForm), real);
  const all = (side: Side) => rows.map((row) => ({ text: row[side]?.text, gap: row[side]?.gap }));
  // A form that only lacks the texts of added or removed lines is no change of its own.
  const isKnown = !hasMark(oldForm);
  const [before, after] = [old, now].map((value) => mapProse(value, undefined, sizeOf));
  const change: ProseChange = { key: [oldForm, nowForm], aspect: 'form', before, after, isKnown };
  const wantsOld =
    !equalJson(inForm('now', all('old')), old) &&
    ((isKnown && equalJson(inForm('old', all('now')), now)) || isUndone(change));
  return wantsOld ? inForm('old', picked) : inForm('now', picked, sent);
}

type Side = 'old' | 'now';
type Piece = { text: string | undefined; gap: string | undefined };

/** Puts each row's piece in the text that the row has on this side. A row that is not there joins its neighbour. */
function textsFrom(rows: readonly Row[], pieces: readonly Piece[], side: Side, isSameForm: boolean) {
  const texts: (string | undefined)[] = [];
  let block = 0;
  for (const [at, row] of rows.entries()) {
    block = (row[side] ?? (isSameForm ? (row.old ?? row.now) : undefined))?.block ?? block;
    const { text, gap = '\n' } = pieces[at] as Piece;
    const soFar = texts[block];
    if (text !== undefined) texts[block] = soFar === undefined ? text : soFar + gap + text;
  }
  return texts;
}

/** Changes each text of the prose, given the text as it is sent. A block or message that loses all of its texts goes. */
function mapProse(
  value: Json | undefined,
  sent: Json | undefined,
  change: (text: string, sent: string) => string | undefined,
  isText = true,
): Json | undefined {
  // A mask of a whole field may hide a value of any kind.
  if (typeof value === 'string')
    return isText && value !== '[masked]' ? change(value, typeof sent === 'string' ? sent : value) : (sent ?? value);
  if (isList(value)) {
    const items = value.map((item, at) => mapProse(item, isList(sent) ? sent[at] : undefined, change, isText));
    const left = items.filter((item) => item !== undefined);
    return left.length === 0 && items.length > 0 ? undefined : left;
  }
  if (!isRecord(value)) return value;
  const fields = Object.entries(value).map(([key, field]) => {
    const real = isRecord(sent) ? ownField(sent, key) : undefined;
    return [key, mapProse(field, real, change, isText && TEXT_FIELDS.has(key))] as const;
  });
  return fields.some(([, field]) => field === undefined) ? undefined : (Object.fromEntries(fields) as Json);
}

const TEXT_FIELDS = new Set(['text', 'content', 'parts', 'message', 'value']);

function textsIn(value: Json | undefined, sent?: Json): [text: string, sent: string][] {
  const texts: [string, string][] = [];
  mapProse(value, sent, (text, real) => (texts.push([text, real]) ? text : undefined));
  return texts;
}

const sizeOf = (text: string) => `(${count(text.split('\n').length, 'line')})`;
const formOf = (value: Json | undefined) => mapProse(value, undefined, () => '…');

function withTexts(value: Json | undefined, texts: readonly (string | undefined)[], sent?: Json): Json | undefined {
  let block = 0;
  return mapProse(value, sent, (before) => {
    const text = texts[block++];
    // Providers refuse a block that has no words.
    return text !== undefined && (text === before || !isBlank(text)) ? text : undefined;
  });
}
