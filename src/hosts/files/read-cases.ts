import { extname, relative } from 'node:path';
import { TextDecoder } from 'node:util';
import { files } from '../../util/json/json-file';
import { print } from '../../util/json/print';
import { suggest } from '../../util/text/suggest';
import { UsageError } from '../../util/text/usage-error';
import { CHECK_COLUMNS, plain, problemAt, type Case, type Source } from './case';
import { CASE_KEYS } from './document-case';

const MAX_BYTES = 50 * 1024 * 1024;

// Each parser is loaded when a file needs it.
const table = (source: Source) => (require('./read-table') as typeof import('./read-table')).readTable(source);
const documents = () => require('./read-documents') as typeof import('./read-documents');

const READERS = new Map<string, (source: Source) => Case[]>([
  ['.yaml', (source) => documents().readYaml(source)],
  ['.yml', (source) => documents().readYaml(source)],
  ['.json', (source) => documents().readJson(source)],
  ['.jsonl', (source) => documents().readJsonLines(source)],
  ['.ndjson', (source) => documents().readJsonLines(source)],
  ['.csv', table],
  ['.tsv', table],
]);

export function readCases(path: string, columns: Record<string, unknown> = {}): { file: string; cases: Case[] } {
  const file = relative(process.cwd(), path);
  const read = READERS.get(extname(path).toLowerCase());
  if (!read) {
    throw new UsageError(
      `${file}: scenarios are read from ${[...READERS.keys()].join(', ')} files. Save a spreadsheet as "CSV UTF-8".`,
    );
  }
  const cases = read({ file, text: readText(file, path), columns: checkColumns(columns, read === table) });
  if (cases.length === 0) throw problemAt(file, 1, 'the file has no scenarios. Add one, or stop loading the file.');

  const lines = new Map<string, number>();
  for (const { name, line } of cases) {
    if (lines.has(name))
      throw problemAt(
        file,
        line,
        `the name ${print(name)} is already used on line ${lines.get(name)}. Give each scenario its own.`,
      );
    lines.set(name, line);
  }
  return { file, cases };
}

function checkColumns(columns: Record<string, unknown>, isTable: boolean): Source['columns'] {
  const known = [...(isTable ? ['name', 'request', 'notes'] : CASE_KEYS), ...CHECK_COLUMNS];
  return new Map(
    Object.entries(columns).map(([heading, given]) => {
      const target = known.find((name) => typeof given === 'string' && plain(name) === plain(given));
      if (target) return [plain(heading), target];
      throw new UsageError(
        `scenario.from(): "columns" renames ${print(heading)} to ${print(given)}, which is not read. ${suggest(String(given), known)}`,
      );
    }),
  );
}

function readText(file: string, path: string): string {
  const stats = files.statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile())
    throw new UsageError(`${file}: there is no such file. A relative path starts at the test file's folder.`);
  if (stats.size > MAX_BYTES) throw new UsageError(`${file}: the file is larger than the limit of 50 MB. Split it.`);
  const text = new TextDecoder().decode(files.readFileSync(path));
  // What is not UTF-8 decodes to replacement characters, or to NULs if it is UTF-16.
  const garbled = text.search(/[\ufffd\0]/);
  if (garbled === -1) return text.replace(/\r\n?/g, '\n');
  const line = text.slice(0, garbled).split(/\r\n?|\n/).length;
  throw problemAt(file, line, 'the text is not UTF-8. Save the file as UTF-8; in a spreadsheet, as "CSV UTF-8".');
}
