import { oneLine } from './one-line';

/** Users search for these, so none is ever renamed. docs/checks.md explains each. */
export const DOUBT_CODES = [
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
  'borrowed-context',
] as const;

type Code = (typeof DOUBT_CODES)[number];

/** A text that ends in its code, so that whatever shows the text shows that too. */
export type Doubt = `${string} [${Code}]`;
export type RaiseDoubt = (warning: Doubt) => void;

export const doubt = (code: Code, text: string): Doubt => `${text} [${code}]`;

/** As one short line, with its code whole. */
export function shortened(whole: Doubt): string {
  const end = whole.lastIndexOf(' [');
  return oneLine(whole.slice(0, end), 570) + whole.slice(end);
}
