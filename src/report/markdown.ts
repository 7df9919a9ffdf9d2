import { grouped } from '../util/text/count';
import { oneLine } from '../util/text/one-line';

// Other people's text goes into Markdown only as code. Backslashes would not stop GitHub from making links of it.

const MAX_ITEMS = 200;

function fenceFor(text: string, shortest: number): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length + 1), shortest));
}

export function code(text: string, width = 400): string {
  const line = oneLine(text, width) || ' ';
  const fence = fenceFor(line, 1);
  return fence.length > 1 ? `${fence} ${line} ${fence}` : `${fence}${line}${fence}`;
}

export function codeBlock(text: string, width = 2100, language = 'text'): string {
  const body = text
    .split('\n')
    .map((line) => oneLine(line, width))
    .join('\n');
  const fence = fenceFor(body, 3);
  return `${fence}${language}\n${body}\n${fence}`;
}

export const diffBlock = (lines: readonly string[]) => codeBlock(lines.join('\n'), undefined, 'diff');

function capped<Item>(items: readonly Item[], format: (item: Item) => string): string {
  const rest = items.length > MAX_ITEMS ? `\n\n… and ${grouped(items.length - MAX_ITEMS)} more.` : '';
  return items.slice(0, MAX_ITEMS).map(format).join('\n') + rest;
}

export function list(items: readonly string[]): string {
  return capped(items, (item) => `- ${item}`);
}

export function table(header: readonly string[], rows: readonly (readonly string[])[]): string {
  // A pipe ends a cell even inside code. Parsers disagree on one that follows a backslash.
  const cell = (text: string) => text.replaceAll('\\|', '\\\\u007c').replaceAll('|', '\\|');
  const line = (cells: readonly string[]) => `| ${cells.map(cell).join(' | ')} |`;
  return [line(header), line(header.map(() => '---')), capped(rows, line)].join('\n');
}

/** A heading with its blocks, or nothing where there are none. */
export function section(heading: string, blocks: readonly string[]): string[] {
  const [first, ...rest] = blocks.filter((block) => block !== '');
  return first === undefined ? [] : [`### ${heading}\n\n${first}`, ...rest];
}

export function joinBlocks(blocks: readonly string[]): string {
  return `${blocks.join('\n\n')}\n`;
}
