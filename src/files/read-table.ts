import { CsvError, parse } from 'csv-parse/sync';
import { print } from '../json/print';
import { count } from '../text/count';
import { suggest } from '../text/suggest';
import { problemAt, type Case, type Source } from './case';

type Column = 'name' | 'request' | 'tool' | 'reply' | 'notes';

/** By heading, without its case, spaces and punctuation. */
const HEADINGS = new Map<string, Column>([
  ['name', 'name'],
  ['request', 'request'],
  ['tool', 'tool'],
  ['expectedtool', 'tool'],
  ['reply', 'reply'],
  ['replycontains', 'reply'],
  ['notes', 'notes'],
]);
const DELIMITERS = [',', ';', '\t'];
const MAX_LINES_ABOVE_HEADER = 50;

interface Row {
  line: number;
  cells: string[];
}

const plain = (heading: string) => heading.toLowerCase().replace(/[\s_-]+/g, '');
const knownIn = ({ cells }: Row) => cells.filter((cell) => HEADINGS.has(plain(cell))).length;

export function readTable(source: Source): Case[] {
  if (source.text.trim() === '') return [];
  const { header, delimiter } = findHeader(source);
  const columns = readHeader(source, header);
  return rowsOf(source, delimiter, header.line)
    .slice(1)
    .map((row) => readRow(source, row, columns));
}

/** The first line with two known headings, by any delimiter. A title or a `sep=` line may stand above it. */
function findHeader({ file, text }: Source): { header: Row; delimiter: string } {
  const candidates = text.split('\n', MAX_LINES_ABOVE_HEADER).flatMap((content, index) =>
    DELIMITERS.map((delimiter) => {
      const cells = content.split(delimiter).map((cell) =>
        cell
          .trim()
          .replace(/^"(.*)"$/, '$1')
          .trim(),
      );
      return { delimiter, header: { line: index + 1, cells } };
    }),
  );
  const found =
    candidates.find(({ header }) => knownIn(header) >= 2) ??
    candidates.find(({ header }) => knownIn(header) === 1 && header.cells.filter(Boolean).length > 1);
  if (found) return found;
  throw problemAt(
    file,
    1,
    'there is no header row. Add one with the columns name, request, tool and reply, divided by commas, semicolons or tabs.',
  );
}

function readHeader({ file }: Source, { line, cells }: Row): (Column | undefined)[] {
  const columns = cells.map((cell) => HEADINGS.get(plain(cell)));
  const problem = (text: string) => problemAt(file, line, text);
  columns.forEach((column, position) => {
    const heading = cells[position] ?? '';
    if (!column && heading !== '')
      throw problem(
        `unknown column ${print(heading)}. ${suggest(heading.toLowerCase(), [...new Set(HEADINGS.values())])}`,
      );
    if (column && column !== 'notes' && columns.indexOf(column) < position)
      throw problem(`there are two columns for "${column}". Remove one.`);
  });
  if (!columns.includes('request'))
    throw problem('the column "request" is missing. Add it, with the words of the user.');
  if (!columns.includes('tool') && !columns.includes('reply'))
    throw problem('nothing would be checked. Add a column "tool", "reply", or both.');
  return columns;
}

function rowsOf({ file, text }: Source, delimiter: string, firstLine: number): Row[] {
  const rows: Row[] = [];
  let line = firstLine;
  try {
    parse(
      text
        .split('\n')
        .slice(firstLine - 1)
        .join('\n'),
      {
        delimiter,
        record_delimiter: '\n',
        relax_column_count: true,
        // A quote inside a cell that does not begin with one, as in 27" monitor, is text.
        relax_quotes: true,
        ltrim: delimiter !== '\t',
        on_record(cells: string[], { lines }) {
          if (cells.some((cell) => cell.trim() !== '')) rows.push({ line, cells: cells.map((cell) => cell.trim()) });
          line = firstLine + lines;
          return null;
        },
      },
    );
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw problemAt(
      file,
      line,
      `a quote is not closed, or text follows it. Inside a quoted cell, write a quote twice. (${error.code})`,
    );
  }
  return rows;
}

function readRow({ file }: Source, { line, cells }: Row, columns: readonly (Column | undefined)[]): Case {
  const stray = cells.find((cell, position) => cell !== '' && !columns[position]);
  if (stray !== undefined)
    throw problemAt(
      file,
      line,
      `${print(stray)} is under no heading. If it belongs to the cell before it, put that cell in quotes.`,
    );
  const needed = columns.findLastIndex((column) => column && column !== 'notes') + 1;
  if (cells.length < needed)
    throw problemAt(
      file,
      line,
      `the row has ${count(cells.length, 'cell')}, and the header has ${needed}. Add the rest, even if empty.`,
    );

  const cell = (column: Column) => cells[columns.indexOf(column)];
  const [request = '', tool, reply] = [cell('request'), cell('tool'), cell('reply')];
  if (request === '') throw problemAt(file, line, 'the request is empty. Fill it in, or remove the row.');
  const tools = tool === undefined || /^(none|-|)$/i.test(tool) ? [] : tool.split(/[\s,;+]+/).filter(Boolean);
  if (tool === undefined && !reply) throw problemAt(file, line, 'the row checks nothing. Fill in its reply.');
  const expect = { ...(tool !== undefined && { calls: tools.length > 0 ? tools : 'none' }), ...(reply && { reply }) };
  return {
    name: cell('name') || request,
    line,
    spec: { request, expect },
    ...(tools.length > 0 && { changesOnlyBy: tools }),
  };
}
