import { oneLine } from './one-line';

/** Users search for these, so none is ever renamed. docs/checks.md explains each. */
export const WARNING_CODES = [
  'impossible-args',
  'unknown-field',
  'always-true',
  'no-traffic',
  'not-offered',
  'idle-recipe',
  'undefined-check',
  'no-check',
  'loose-reply',
  'idle-run',
  'empty-answer',
  'half-answer',
  'doubtful-fallback',
  'tool-bug',
  'expect-in-tool',
  'returned-error',
  'judge-went-on',
  'unknown-tool',
  'other-tool',
  'not-passed-on',
  'unread-store',
  'no-request',
  'kept-recording',
  'passes-in-replay',
  'not-saved',
  'will-not-replay',
  'failed-clean-up',
] as const;

type Code = (typeof WARNING_CODES)[number];

/** A text that ends in its code, so that whatever shows the text shows that too. */
export type Warning = `${string} [${Code}]`;
export type Warn = (warning: Warning) => void;

export const warning = (code: Code, text: string): Warning => `${text} [${code}]`;

/** As one short line, with its code whole. */
export function shortened(whole: Warning): string {
  const end = whole.lastIndexOf(' [');
  return oneLine(whole.slice(0, end), 570) + whole.slice(end);
}
