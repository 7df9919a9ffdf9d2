import type { Outcome, ScenarioRecord } from '../../run/record/record';

// A report as data. A subject, such as a review, builds it from raw text, and each printer escapes and cuts that text.

export type Span =
  | { style: 'quote'; text: string; width: number }
  | { style: 'strong'; text: string; outcome: Outcome }
  | { style: 'scenario' | 'runs'; text: string; scenario: ScenarioRecord };

/** A line of text. The parts of an array are joined with nothing between them. */
export type Text = string | Span | false | undefined | readonly Text[];

export interface Section {
  kind: 'section';
  heading: Text;
  blocks: readonly Block[];
  /** Set for a finding, which stands out from other sections. */
  outcome?: Outcome;
  /** The page shows only the heading, until it is clicked. */
  isFolded?: boolean;
}

export type Side = [label: string, text: string];

export type Block =
  | Text
  | Section
  | { kind: 'list'; items: readonly Block[]; most: number }
  | { kind: 'table'; label: string; header: readonly Text[]; rows: readonly (readonly Text[])[]; most: number }
  | { kind: 'code'; lines: readonly string[]; language: 'text' | 'diff' | 'js' }
  | { kind: 'beside'; before: Side; after: Side };

export interface Document {
  title: string;
  verdict: Text;
  figures: readonly Text[];
  blocks: readonly Block[];
}

export const isText = (block: Block): block is Text => typeof block !== 'object' || !('kind' in block);

/** Text from a user, a model or a tool. The terminal and Markdown cut it at `width` characters. */
export const quote = (text: string, width = 1000): Span => ({ style: 'quote', text, width });

export const quoteEach = (texts: readonly string[]) => texts.map((text) => quote(text));

/** A word or two that give an outcome. The page shows them as a badge. */
export const strong = (text: string, outcome: Outcome): Span => ({ style: 'strong', text, outcome });

/** A scenario's name. Markdown adds its file, and the page links to it. */
export const mention = (scenario: ScenarioRecord): Span => ({ style: 'scenario', text: scenario.name, scenario });

export const joined = (parts: readonly Text[], separator: string): Text =>
  parts.map((part, at) => [at > 0 && separator, part]);

// Each of the following returns `undefined` where it has no content, so that a subject need not check.

export function section(
  heading: Text,
  blocks: readonly Block[],
  look: Pick<Section, 'outcome' | 'isFolded'> = {},
): Block {
  return blocks.some(Boolean) ? { kind: 'section', heading, blocks: blocks.filter(Boolean), ...look } : undefined;
}

/** The terminal shows only the first `most` items. */
export function list(items: readonly Block[], most = Infinity): Block {
  return items.some(Boolean) ? { kind: 'list', items: items.filter(Boolean), most } : undefined;
}

/** The `label` names the table for a screen reader. The terminal shows only the first `most` rows. */
export function table(label: string, header: readonly Text[], rows: readonly Text[][], most = Infinity): Block {
  return rows.length > 0 ? { kind: 'table', label, header, rows, most } : undefined;
}

/** Lines that keep their layout. `js` is there to be copied, so it is never cut. */
export function code(lines: readonly string[], language: 'text' | 'diff' | 'js' = 'text'): Block {
  return lines.length > 0 ? { kind: 'code', lines, language } : undefined;
}

export const beside = (before: Side, after: Side): Block => ({ kind: 'beside', before, after });

/** For printers that cannot set two texts side by side: the lines that only one of them has. */
export function asDiff({ before, after }: { before: Side; after: Side }): Block {
  const [old = [], now = []] = [before, after].map(([, text]) => text.split('\n').filter(Boolean));
  const only = (sign: string, own: string[], other: string[]) =>
    own.filter((line) => !other.includes(line)).map((line) => `${sign} ${line}`);
  return code([...only('-', old, now), ...only('+', now, old)], 'diff');
}

/** Prints a line, given how to print its smallest parts. */
export function printText(text: Text, print: (part: string | Span) => string): string {
  if (!text) return '';
  return typeof text === 'string' || 'style' in text
    ? print(text)
    : text.map((part) => printText(part, print)).join('');
}
