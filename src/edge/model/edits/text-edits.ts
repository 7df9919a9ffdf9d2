import diffSequences from 'diff-sequences';

/** A longer line is a paragraph, and is taken a sentence at a time. */
const LONGEST_LINE = 200;
const LEAST_CONTEXT = 20;
/** What stands in a recording for text that it does not keep. */
const HIDDEN = /\[masked\]|\[redacted\]/;

/** A line or sentence that differs between two texts, or several that cannot be told apart. */
export interface TextEdit {
  /** Each piece has the line break or space that comes before it, and a text is taken to begin with a line break. */
  before: string;
  after: string;
  /** Where the edit is in the old text and in the new, as numbers of lines. */
  lines: [number, number];
  /** Where the edit is in the new text, and what stands around it there. */
  offset: number;
  lead: string;
  trail: string;
  /** Tells apart equal lines that were removed from one place. */
  nth: number;
}

const piecesOf = (text: string) =>
  `\n${text}`.split(/(?=\n)/).flatMap((line) => (line.length > LONGEST_LINE ? line.split(/(?<=[.!?])(?= )/) : line));

export function textEdits(oldText: string, newText: string): TextEdit[] {
  const [old, now] = [piecesOf(oldText), piecesOf(newText)];
  const edits: TextEdit[] = [];
  let [oldAt, nowAt] = [0, 0];
  const lineAt = (pieces: string[], at: number) =>
    pieces.slice(0, at + 1).filter((piece) => piece.startsWith('\n')).length;

  function take(removed: number, added: number): void {
    const [before, offset] = [old.slice(oldAt, oldAt + removed).join(''), now.slice(0, nowAt).join('').length];
    edits.push({
      before,
      after: now.slice(nowAt, nowAt + added).join(''),
      lines: [lineAt(old, oldAt), lineAt(now, nowAt)],
      offset,
      nth: edits.filter((edit) => edit.offset === offset && edit.before === before).length,
      lead: enough(now.slice(0, nowAt).reverse()).reverse().join(''),
      trail: enough(now.slice(nowAt + added)).join(''),
    });
    oldAt += removed;
    nowAt += added;
  }
  function upTo(oldEnd: number, nowEnd: number): void {
    // A blank line goes with the one after it.
    const sizeOf = (pieces: string[]) => pieces.findIndex((piece) => piece.trim() !== '') + 1 || pieces.length;
    while (oldAt < oldEnd || nowAt < nowEnd) {
      const [removed, added] = [old.slice(oldAt, oldEnd), now.slice(nowAt, nowEnd)];
      if (removed.length === added.length) take(1, 1);
      else if (removed.length > 0 && added.length > 0) take(removed.length, added.length);
      else take(sizeOf(removed), sizeOf(added));
    }
  }
  diffSequences(
    old.length,
    now.length,
    (one, other) => old[one] === now[other],
    (length, oldStart, nowStart) => {
      upTo(oldStart, nowStart);
      oldAt += length;
      nowAt += length;
    },
  );
  upTo(old.length, now.length);
  return edits;
}

function enough(pieces: readonly string[]): string[] {
  let length = 0;
  const last = pieces.findIndex((piece) => (length += piece.length) >= LEAST_CONTEXT);
  return pieces.slice(0, last === -1 ? undefined : last + 1);
}

/** What the old text hides must be had from the new one. */
export function canUndo({ before, after }: TextEdit): boolean {
  return !HIDDEN.test(before) || before.split(HIDDEN).length === after.split(HIDDEN).length;
}

const patternOf = (text: string, hidden: string) =>
  text
    .split(HIDDEN)
    .map((part) => part.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'))
    .join(hidden);

/** Edits are found by their words, since a prompt that is built for each request may have them on other lines. */
export function undoInText(text: string, edits: readonly TextEdit[]): string {
  const whole = `\n${text}`;
  const places = edits
    .flatMap((edit) => placeOf(edit, whole) ?? [])
    .sort((one, other) => one.start - other.start || one.end - other.end);
  let [undone, at] = ['', 0];
  const done = new Set<string>();
  for (const { start, end, before, key } of places) {
    // Several requests may have shown the same edit.
    if (start < at || done.has(key)) continue;
    done.add(key);
    undone += whole.slice(at, start) + before;
    at = end;
  }
  return (undone + whole.slice(at)).replace(/^[\n ]/, '');
}

function placeOf({ before, after, lead, trail, offset, nth }: TextEdit, text: string) {
  const own = `${patternOf(after, '(.*?)')}(?=[\\n\\r ]|$)`;
  const [behind, ahead] = [lead ? patternOf(lead, '.*') : '^', trail ? patternOf(trail, '.*') : '$'];
  const end = HIDDEN.test(after) ? '(?=[\\n\\r]|$)' : '';
  // The start or end of a text is no sign that it is the same prompt.
  const [found] = [
    `(?<=${behind})${own}(?=${ahead})`,
    ...(trail.trim() ? [`${own}(?=${ahead})`] : []),
    ...(lead.trim() ? [`(?<=${behind})${own}${end}`] : []),
  ]
    .map((pattern) => [...text.matchAll(new RegExp(pattern, 'g'))])
    .filter((matches) => matches.length > 0)
    .flatMap((matches) => matches.sort((one, other) => Math.abs(one.index - offset) - Math.abs(other.index - offset)));
  if (!found) return undefined;
  const filled = before.split(HIDDEN).reduce((all, part, at) => all + (found[at] ?? '') + part);
  const key = JSON.stringify([found.index, before, nth]);
  return { start: found.index, end: found.index + found[0].length, before: filled, key };
}

export const hidesAnything = (value: unknown) => HIDDEN.test(JSON.stringify(value) ?? '');
