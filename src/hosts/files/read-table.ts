import { CsvError, parse } from 'csv-parse/sync';
import { print } from '../../util/json/print';
import { count } from '../../util/text/count';
import { suggest } from '../../util/text/suggest';
import { CHECK_COLUMNS, expectationsOf, plain, problemAt, renamed, type Case, type Checks, type Source } from './case';

type Column = 'name' | 'request' | keyof Checks | 'notes';

/** By heading, without its case, spaces and punctuation. */
const HEADINGS = new Map<string, Column>([
  ['name', 'name'],
  ['request', 'request'],
  ['tool', 'tool'],
  ['expectedtool', 'tool'],
  ['reply', 'reply'],
  ['replycontains', 'reply'],
  ['replylacks', 'reply lacks'],
  ['replynumber', 'reply number'],
  ...['notes', 'note', 'comments', 'comment', 'remarks'].map((heading) => [heading, 'notes'] as const),
]);
const DELIMITERS = [',', ';', '\t'];
const MAX_LINES_ABOVE_HEADER = 50;

interface Row {
  line: number;
  cells: string[];
}

interface Header extends Row {
  delimiter: string;
}

const columnOf = (source: Source, heading: string) => HEADINGS.get(plain(renamed(source, heading) ?? heading));
const knownIn = (source: Source, { cells }: Row) => cells.filter((cell) => columnOf(source, cell)).length;

export function readTable(source: Source): Case[] {
  if (source.text.trim() === '') return [];
  const header = findHeader(source);
  const columns = readHeader(source, header);
  refuseRowsAbove(source, header);
  return rowsOf(source, header)
    .slice(1)
    .filter(({ cells }) => !repeats(header, cells))
    .map((row) => readRow(source, row, columns));
}

/** Files that were joined have a header each. */
function repeats(header: Row, cells: readonly string[]): boolean {
  return cells.map(plain).join() === header.cells.map(plain).join();
}

/** Sorting a sheet can move its header down, and the rows above it must not pass for a title. */
function refuseRowsAbove(source: Source, header: Header): void {
  const { file, text } = source;
  const first = header.cells.findIndex(Boolean);
  const request = header.cells.findIndex((cell) => columnOf(source, cell) === 'request');
  const width = header.cells.findLastIndex((cell) => cell !== '' && columnOf(source, cell) !== 'notes') + 1;
  text.split('\n', header.line - 1).forEach((content, index) => {
    const cells = roughCells(content.replace(/"[^"]*"/g, 'quoted'), header.delimiter);
    if (cells.length < width || !cells[request] || !cells.slice(first + 1).some(Boolean)) return;
    throw problemAt(
      file,
      index + 1,
      `this looks like a scenario, but the header is below it, on line ${header.line}. Move it under the header. If it is a title, keep it to one cell.`,
    );
  });
}

/** Enough for headings and titles, which need not be valid CSV. */
function roughCells(line: string, delimiter: string): string[] {
  const cells = line.split(delimiter).map((cell) => cell.trim());
  return cells.map((cell) => cell.replace(/^"(.*)"$/, '$1').trim());
}

/** The first line with the most known headings, by any delimiter. A title or a `sep=` line may stand above it. */
function findHeader(source: Source): Header {
  const { file, text } = source;
  const [found] = text
    .split('\n', MAX_LINES_ABOVE_HEADER)
    .flatMap((content, at) =>
      DELIMITERS.map((delimiter) => ({ delimiter, line: at + 1, cells: roughCells(content, delimiter) })),
    )
    .filter((header) => knownIn(source, header) > 0 && header.cells.filter(Boolean).length > 1)
    .sort((one, other) => knownIn(source, other) - knownIn(source, one));
  if (found) return found;
  throw problemAt(
    file,
    1,
    'there is no header row. Add one with the columns name, request, tool and reply, divided by commas, semicolons or tabs. For other headings, give from() the option "columns".',
  );
}

function readHeader(source: Source, { line, cells }: Row): (Column | undefined)[] {
  const columns = cells.map((cell) => columnOf(source, cell));
  const problem = (text: string) => problemAt(source.file, line, text);
  columns.forEach((column, position) => {
    const heading = cells[position] ?? '';
    if (!column && heading !== '')
      throw problem(
        `unknown column ${print(heading)}. ${suggest(heading.toLowerCase(), [...new Set(HEADINGS.values())])} To rename it, give from() the option "columns".`,
      );
    if (column && column !== 'notes' && column !== 'reply lacks' && columns.indexOf(column) < position)
      throw problem(`there are two columns for "${column}". Remove one.`);
  });
  if (!columns.includes('request'))
    throw problem('the column "request" is missing. Add it, with the words of the user.');
  if (!columns.some((column) => column === 'tool' || column?.startsWith('reply')))
    throw problem('nothing would be checked. Add a column "tool", "reply", or both.');
  return columns;
}

function rowsOf({ file, text }: Source, { delimiter, line: firstLine }: Header): Row[] {
  const rows: Row[] = [];
  const textLines = text.split('\n');
  const dialect = { delimiter, record_delimiter: '\n', relax_column_count: true, trim: delimiter !== '\t' };
  let line = firstLine;
  try {
    parse(textLines.slice(firstLine - 1).join('\n'), {
      ...dialect,
      // A quote inside a cell that does not begin with one, as in 27" monitor, is text.
      relax_quotes: true,
      on_record(cells: string[], { lines }) {
        // That option also mends a badly closed cell, which keeps its first quote and may have swallowed other rows.
        if (cells.some((cell) => cell.startsWith('"')))
          parse(textLines.slice(line - 1, firstLine - 1 + lines).join('\n'), dialect);
        if (cells.some((cell) => cell.trim() !== '')) rows.push({ line, cells: cells.map((cell) => cell.trim()) });
        line = firstLine + lines;
        return null;
      },
    });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw problemAt(
      file,
      line,
      'a quote is not closed, or text follows it. Put the whole cell in quotes, and write each quote inside it twice.',
    );
  }
  return rows;
}

function readRow(source: Source, { line, cells }: Row, columns: readonly (Column | undefined)[]): Case {
  const problem = (text: string) => problemAt(source.file, line, text);
  if (cells.filter(Boolean).length > 1 && cells.every((cell) => cell === '' || columnOf(source, cell)))
    throw problem('this is a second header, unlike the first. Keep one table in a file.');
  const stray = cells.find((cell, position) => cell !== '' && !columns[position]);
  if (stray !== undefined)
    throw problem(`${print(stray)} is under no heading. If it belongs to the cell before it, put that cell in quotes.`);
  const needed = columns.findLastIndex((column) => column && column !== 'notes') + 1;
  if (cells.length < needed)
    throw problem(
      `the row has ${count(cells.length, 'cell')}, and the header has ${needed}. Add the rest, even if empty.`,
    );

  const cell = (column: Column) => cells[columns.indexOf(column)];
  const request = cell('request') ?? '';
  if (request === '') throw problem('the request is empty. Fill it in, or remove the row.');
  const present = CHECK_COLUMNS.filter((column) => columns.includes(column));
  const checks = present.map((column) => [column, cells.filter((_, at) => columns[at] === column)] as const);
  const { expect, rowTools } = expectationsOf(Object.fromEntries(checks), problem);
  return { name: cell('name') || request, line, spec: { request, expect }, rowTools };
}
