// Control characters, line separators and direction overrides could redraw a terminal or forge a line of a report.
// XML, as in JUnit reports, cannot hold the last two.
const UNSAFE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069\ufffe\uffff]/gu;
const SHORT_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };
// GitHub's runner obeys `::command::` after any indent, and `##[command]` anywhere in a line.
const RUNNER_COMMAND = /:(?<=^[\s\p{Cf}]*:)(?=\p{Cf}*:)|\[(?<=#\p{Cf}*#\p{Cf}*\[)/gu;

/** Anyone's text as one inert line of at most `width` characters. */
export function oneLine(text: string, width = 200): string {
  const escaped = text
    .slice(0, width + 1)
    .replace(UNSAFE, (char) => SHORT_ESCAPES[char] ?? `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .replace(RUNNER_COMMAND, '\\$&');
  return escaped.length <= width ? escaped : `${escaped.slice(0, width - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}
