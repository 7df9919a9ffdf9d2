import { replaceCredentials } from './credentials-in-text';

// Control characters, line separators and direction overrides could redraw a terminal or forge a line of a report.
// XML, as in JUnit reports, cannot hold the last two.
const UNSAFE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069\ufffe\uffff]/gu;
const SHORT_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };
// GitHub's runner obeys `::command::` after any indent, and `##[command]` anywhere in a line.
const RUNNER_COMMAND = /:(?<=^[\s\p{Cf}]*:)(?=\p{Cf}*:)|\[(?<=#\p{Cf}*#\p{Cf}*\[)/gu;

/** How far past a cut a text is read for the rest of a credential. */
export const PAST_CUT = 500;

/** Anyone's text as one inert line of at most `width` characters. */
export function oneLine(text: string, width = 200): string {
  const escaped = text
    .slice(0, width + PAST_CUT)
    .replace(UNSAFE, (char) => SHORT_ESCAPES[char] ?? `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .replace(RUNNER_COMMAND, '\\$&');
  if (escaped.length <= width) return escaped;
  return `${escaped.slice(0, outsideCredentials(escaped, width - 1)).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** Moves a cut to the start of a credential that it would split or end, since what follows one may be what shows it. */
function outsideCredentials(text: string, cut: number): number {
  let place = cut;
  replaceCredentials(text, true, (credential) => {
    const start = text.indexOf(credential, cut - credential.length);
    if (start !== -1) place = Math.min(place, start);
    return credential;
  });
  return place;
}
