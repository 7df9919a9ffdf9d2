import { oneLine } from './one-line';

/** The reasons for which a run may be passing wrongly. Users write these in `acknowledge`, and docs/checks.md explains each. */
export const DOUBT_CODES = [
  'not-offered',
  'empty-check',
  'loose-reply',
  'idle-run',
  'unanswered',
  'unknown-outcome',
  'may-have-run',
  'own-gate',
  'unknown-tool',
  'tool-bug',
  'borrowed-context',
  'passes-in-replay',
  'late-write',
] as const;

export type DoubtCode = (typeof DOUBT_CODES)[number];

/** A text that ends in its code, so that whatever shows the text shows that too. */
export type Doubt = `${string} [${DoubtCode}]`;
export type RaiseDoubt = (doubt: Doubt) => void;

export const doubt = (code: DoubtCode, text: string): Doubt => `${text} [${code}]`;

export const codeOf = (whole: Doubt) => whole.slice(whole.lastIndexOf(' [') + 2, -1) as DoubtCode;

/** As one short line, with its code whole. */
export const shortened = (whole: Doubt) => doubt(codeOf(whole), oneLine(whole.slice(0, whole.lastIndexOf(' [')), 570));
