import {
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  LineCounter,
  parseAllDocuments,
  visit,
  type Document,
  type Node,
} from 'yaml';
import { checkOptions, kinds } from '../../util/json/check-options';
import { isList, isRecord } from '../../util/json/json';
import { print } from '../../util/json/print';
import { grouped } from '../../util/text/count';
import { messageOf } from '../../util/text/message-of';
import { problemAt, renamed, type Case, type Problem, type Source } from './case';
import { toCase } from './document-case';

const MAX_ALIAS_USES = 10_000;
const MAX_VALUES_FROM_ALIASES = 2_000_000;

/** Where only text makes sense, `42` and `true` are text. */
const TEXT_PLACE =
  /^(name|request|turns|tool|reply( lacks| number)?|expect\.((reply|said)(\.not)?|judge)|script\.(say|when)|user\.(goal|facts)|forbid\.reason)$/;
/** Forms that a number would not keep: 007, +4420, 0x1F, 12e3, and more digits than it can hold. */
const ID_LIKE = /^(-?0[\dxo]|\+|\d+e\d+$|-?\d{16,}$)/i;

/** In JSON, 12e3 can only be a number. */
const LONG_INTEGER = /^-?\d{16,}$/;

export const readYaml = (source: Source) => readDocuments(source, 'core');

// JSON is a subset of YAML, whose parser gives the line of each scenario and refuses repeated keys.
export const readJson = (source: Source) => readDocuments(source, 'json');

export function readJsonLines(source: Source): Case[] {
  return source.text
    .split('\n')
    .flatMap((line, above) => (line.trim() === '' ? [] : readDocuments({ ...source, text: line }, 'json', above)));
}

function readDocuments(source: Source, schema: 'core' | 'json', linesAbove = 0): Case[] {
  const { file, text } = source;
  const lineCounter = new LineCounter();
  const lineAt = (offset = 0) => linesAbove + Math.max(1, lineCounter.linePos(offset).line);
  const problemAtOffset =
    (offset?: number): Problem =>
    (problem) =>
      problemAt(file, lineAt(offset), problem);
  return parseAllDocuments(text, {
    lineCounter,
    schema,
    merge: schema === 'core',
    resolveKnownTags: false,
    stringKeys: true,
    prettyErrors: false,
  }).flatMap((document) => {
    const [fault] = [...document.errors, ...document.warnings];
    if (fault)
      throw problemAtOffset(fault.pos[0])(
        `this is not valid ${schema === 'json' ? 'JSON' : 'YAML'}: ${fault.message}.${schema === 'core' && /^ *\t/m.test(text) ? ' Indent with spaces, not tabs.' : ''}`,
      );
    const firstLine = lineAt(document.contents?.range[0]);
    keepTextAsTyped(document, source, schema === 'json' ? LONG_INTEGER : ID_LIKE, problemAtOffset);
    const content = toData(document, text.length, problemAtOffset(document.contents?.range[0]));
    if (content === null) return [];

    const isWrapped = isRecord(content) && ('scenarios' in content || '$schema' in content);
    if (isWrapped)
      checkOptions(`${file}:${firstLine}`, content, { $schema: kinds.text, scenarios: kinds.list }, ['scenarios']);
    const entries = isWrapped ? (content.scenarios as unknown[]) : isList(content) ? content : [content];
    const list = isWrapped && isMap(document.contents) ? document.contents.get('scenarios', true) : document.contents;
    const nodes: unknown[] = isSeq(list) ? list.items : [list];
    return entries.map((entry, index) => {
      const node = nodes[index];
      if (!isNode(node)) return toCase(entry, source, { line: firstLine });
      const lineOfKey = (key: string) => {
        const offsets = offsetsOfKey(node, key);
        return offsets.length === 1 ? lineAt(offsets[0]) : undefined;
      };
      return toCase(entry, source, { line: lineAt(node.range?.[0]), lineOfKey });
    });
  });
}

function toData(document: Document, size: number, problem: Problem): unknown {
  let content: unknown;
  try {
    content = document.toJS({ maxAliasCount: MAX_ALIAS_USES });
  } catch (error) {
    throw problem(
      `the file cannot be expanded: ${messageOf(error)}. Check its aliases, of which ${grouped(MAX_ALIAS_USES)} uses are allowed.`,
    );
  }
  if (countValues(content, new Map()) <= size + MAX_VALUES_FROM_ALIASES) return content;
  throw problem(
    `its aliases refer to themselves, or expand to more than ${grouped(MAX_VALUES_FROM_ALIASES)} values. Use fewer.`,
  );
}

function offsetsOfKey(node: Node, name: string): number[] {
  const offsets: number[] = [];
  visit(node, {
    Pair(_, { key }) {
      if (isScalar(key) && key.value === name && key.range) offsets.push(key.range[0]);
    },
  });
  return offsets;
}

function keepTextAsTyped(document: Document, file: Source, idLike: RegExp, at: (offset?: number) => Problem): void {
  visit(document, {
    Scalar(_, node, ancestors) {
      const { value, source = '' } = node;
      if (node.type === 'PLAIN' && node.comment && /^[ \t]+#\S/.test(file.text.slice(node.range?.[1], node.range?.[2])))
        throw at(node.range?.[0])(
          `YAML reads ${print(`#${node.comment}`)} as a comment, which cuts the value short. Put the value in quotes, or a space after the #.`,
        );
      if (typeof value !== 'number' && typeof value !== 'boolean') return;
      const place = ancestors.flatMap((ancestor) =>
        isPair(ancestor) && isScalar(ancestor.key) ? [ancestor.key.value] : [],
      );
      const [key = '', ...inner] = (place[0] === 'scenarios' ? place.slice(1) : place).map(String);
      if (idLike.test(source) || TEXT_PLACE.test([renamed(file, key) ?? key, ...inner].join('.'))) node.value = source;
    },
  });
}

/** Aliases share their values, so the count is quick however large it comes out. */
function countValues(value: unknown, counted: Map<unknown, number>): number {
  if (typeof value !== 'object' || value === null) return 1;
  if (!counted.has(value)) {
    counted.set(value, Infinity);
    const total = Object.values(value).reduce((sum: number, inner) => sum + countValues(inner, counted), 1);
    counted.set(value, total);
  }
  return counted.get(value) ?? Infinity;
}
