import { grouped } from '../../util/text/count';
import { oneLine } from '../../util/text/one-line';
import { asDiff, isText, list, printText, type Block, type Document, type Span, type Text } from './document';

// Other people's text goes into Markdown only as code. Backslashes would not stop GitHub from making links of it.

const MAX_ITEMS = 200;
const CODE_WIDTH = 2100;
/** What GitHub could take for a tag, a link, a mention, emphasis or mathematics. */
const MARKUP = /[[\]`*~&\\#$]|<\S|(?<![\p{L}\p{N}])[_@]|@\S*\.|:\/\/|www\./iu;

/** The document as paragraphs. Any first few of them are well-formed, for where there is no room for all. */
export function printMarkdown({ title, verdict, figures, blocks }: Document): string[] {
  const opening = [`## ${lineOf(title)}`, `**${lineOf(verdict)}**`, ...paragraphsOf(list(figures), true)];
  return [opening.join('\n\n'), ...blocks.flatMap((block) => paragraphsOf(block, true))];
}

export const joinParagraphs = (paragraphs: readonly string[]) => `${paragraphs.join('\n\n')}\n`;

function paragraphsOf(block: Block, isTop: boolean): string[] {
  if (isText(block)) return block ? [lineOf(block)] : [];
  switch (block.kind) {
    case 'section': {
      const [first, ...rest] = block.blocks.flatMap((each) => paragraphsOf(each, false));
      const heading = (isTop ? '### ' : block.outcome ? '#### ' : '') + lineOf(block.heading);
      return [first === undefined ? heading : `${heading}\n\n${first}`, ...rest];
    }
    case 'list': {
      const shown = block.items.slice(0, MAX_ITEMS);
      const paragraphs = shown.every(isText)
        ? [shown.map((item) => `- ${lineOf(item)}`).join('\n')]
        : shown.flatMap((item) => paragraphsOf(item, isTop));
      return [...paragraphs, ...restOf(block.items)];
    }
    case 'table': {
      const rows = [block.header, block.header.map(() => '---'), ...block.rows.slice(0, MAX_ITEMS)];
      return [rows.map((cells) => `| ${cells.map(cellOf).join(' | ')} |`).join('\n'), ...restOf(block.rows)];
    }
    case 'code': {
      const body = block.lines.map((line) => oneLine(line, block.language === 'js' ? Infinity : CODE_WIDTH)).join('\n');
      const fence = fenceFor(body, 3);
      return [`${fence}${block.language}\n${body}\n${fence}`];
    }
    case 'beside':
      return paragraphsOf(asDiff(block), isTop);
  }
}

const restOf = ({ length }: readonly unknown[]) =>
  length > MAX_ITEMS ? [`… and ${grouped(length - MAX_ITEMS)} more.`] : [];

/** A pipe ends a cell even inside code. Parsers disagree on one that follows a backslash. */
const cellOf = (text: Text) => lineOf(text).replaceAll('\\|', '\\\\u007c').replaceAll('|', '\\|');

const lineOf = (text: Text) => printText(text, printPart);

function printPart(part: string | Span): string {
  // A subject's own words hold no markup, so a string that does is someone else's, even if it was not quoted.
  if (typeof part === 'string') return MARKUP.test(part) ? inlineCode(part, Infinity) : oneLine(part, Infinity);
  if (part.style === 'quote') return inlineCode(part.text, part.width);
  if (part.style === 'strong') return `**${printPart(part.text)}**`;
  if (part.style === 'runs') return printPart(part.text);
  const { name, file, line, project } = part.scenario;
  const place = inlineCode(line === undefined ? file : `${file}:${line}`);
  return `${inlineCode(name)} in ${place}${project === undefined ? '' : ` (${inlineCode(project)})`}`;
}

function inlineCode(text: string, width = 400): string {
  const line = oneLine(text, width) || ' ';
  const fence = fenceFor(line, 1);
  return fence.length > 1 ? `${fence} ${line} ${fence}` : `${fence}${line}${fence}`;
}

function fenceFor(text: string, shortest: number): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length + 1), shortest));
}
