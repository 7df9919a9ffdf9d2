import { grouped } from '../../util/text/count';
import { oneLine } from '../../util/text/one-line';
import { asDiff, isText, list, printText, type Block, type Document, type Text } from './document';

const CELL_WIDTH = 90;
const CODE_WIDTH = 400;

/** The verdict comes last, since a terminal is read from its end. */
export function printTerminal({ blocks, figures, verdict }: Document): string {
  return printBlocks([...blocks, list([...figures, verdict])]);
}

export function printBlocks(blocks: readonly Block[]): string {
  return linesOfAll(blocks, true).join('\n');
}

/** With `isSpaced`, an empty line goes between the blocks. */
function linesOfAll(blocks: readonly Block[], isSpaced: boolean): string[] {
  return blocks
    .map((block) => linesOf(block, isSpaced))
    .filter((lines) => lines.length > 0)
    .flatMap((lines, at) => (isSpaced && at > 0 ? ['', ...lines] : lines));
}

function linesOf(block: Block, isSpaced: boolean): string[] {
  if (isText(block)) return block ? [lineOf(block)] : [];
  switch (block.kind) {
    case 'section': {
      const isFinding = block.outcome !== undefined;
      const body = linesOfAll(block.blocks, isFinding).map((line) => line && `  ${line}`);
      return [lineOf([isFinding && '● ', block.heading]), ...body];
    }
    case 'list': {
      const { items, most } = block;
      return linesOfAll([...items.slice(0, most), restOf(items, most)], isSpaced && !items.every(isText));
    }
    case 'table': {
      const { header, rows, most } = block;
      const cells = [header, ...rows.slice(0, most)].map((row) => row.map((cell) => lineOf(cell, CELL_WIDTH)));
      return [...alignColumns(cells), ...linesOf(restOf(rows, most), false)];
    }
    case 'code':
      return block.lines.map((line) => oneLine(line, block.language === 'js' ? Infinity : CODE_WIDTH));
    case 'beside':
      return linesOf(asDiff(block), false);
  }
}

const restOf = (all: readonly unknown[], most: number) =>
  all.length > most && `… and ${grouped(all.length - most)} more, in the report`;

function lineOf(text: Text, quoteWidth?: number): string {
  const line = printText(text, (part) =>
    typeof part === 'string' ? part : oneLine(part.text, quoteWidth ?? (part.style === 'quote' ? part.width : 200)),
  );
  // The whole line is escaped too, since two harmless parts could join into a command to GitHub's runner.
  return oneLine(line, Infinity);
}

/** A column of whole numbers is aligned to the right. */
function alignColumns([header = [], ...rows]: readonly string[][]): string[] {
  const pads = header.map((name, at) => {
    const cells = rows.map((row) => row[at] ?? '');
    const width = cells.reduce((widest, { length }) => Math.max(widest, length), name.length);
    const isNumeric = cells.every((cell) => /^[\d,]+$/.test(cell));
    return (cell: string) => (isNumeric ? cell.padStart(width) : cell.padEnd(width));
  });
  return [header, ...rows].map((row) =>
    pads
      .map((pad, at) => pad(row[at] ?? ''))
      .join('   ')
      .trimEnd(),
  );
}
