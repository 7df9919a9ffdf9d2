const LEAD_LENGTH = 24;

/** The code of a RegExp that matches `pattern` only after this text, so that it hides no other value of that form. */
export function maskAfter(before: string, pattern: string): string {
  const line =
    before
      .slice(-LEAD_LENGTH)
      .split(/[\r\n]/)
      .at(-1) ?? '';
  const lead = line === '' ? '(?<![^\\n])' : `(?<=${line.replace(/[\\^$.*+?()[\]{}|/]/g, '\\$&')})`;
  return `/${lead}${pattern}/`;
}
