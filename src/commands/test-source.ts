import { isUtf8 } from 'node:buffer';
import { accessSync, constants, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import type TS from 'typescript';
import { findUp } from '../util/find-up';
import { writeAtomically } from '../util/json/json-file';
import { messageOf } from '../util/text/message-of';
import { UsageError } from '../util/text/usage-error';

export const typescript = () => require('typescript') as typeof TS;

/** Called in a test file: the package that it must import `expect` from, unless that is a global with known types. */
export function packageOfExpect(testPath: string): string | undefined {
  const isJest = process.env.JEST_WORKER_ID !== undefined && !process.env.VITEST;
  const hasTypes = () => findUp(['node_modules/@types/jest'], dirname(testPath)) !== undefined;
  const isKnown = 'expect' in globalThis && (!isTyped(testPath) || (isJest && hasTypes()));
  return isKnown ? undefined : isJest ? '@jest/globals' : 'vitest';
}

export const isTyped = (path: string) => /\.[cm]?tsx?$/.test(path);

function nodesIn(root: TS.Node): TS.Node[] {
  const nodes = [root];
  for (const node of nodes) node.forEachChild((child) => void nodes.push(child));
  return nodes;
}

const parse = (path: string, text: string) =>
  typescript().createSourceFile(path, text, typescript().ScriptTarget.Latest, true);

/** A test file as it was read, and the edits that are to be made to it. All else in it keeps its bytes. */
export class TestSource {
  private readonly bytes: Buffer;
  private readonly file: TS.SourceFile;
  /** The outermost first. */
  private readonly calls: TS.CallExpression[];
  private readonly edits: { start: number; end: number; text: string }[] = [];

  constructor(readonly path: string) {
    this.bytes = readFileSync(path);
    this.file = parse(path, this.bytes.toString());
    this.calls = nodesIn(this.file).filter(typescript().isCallExpression);
  }

  callsAt(line: number | undefined): TS.CallExpression[] {
    const isAt = (position: number) => this.file.getLineAndCharacterOfPosition(position).line + 1 === line;
    return this.calls.filter((call) => isAt(call.getStart()) || isAt(call.arguments.pos));
  }

  has(title: string): boolean {
    return this.declarationsOf(title).length > 0;
  }

  private declarationsOf(title: string): TS.CallExpression[] {
    const ts = typescript();
    return this.calls.filter(
      ({ arguments: [name, spec] }) =>
        name && spec && ts.isStringLiteralLike(name) && name.text === title && !ts.isFunctionLike(spec),
    );
  }

  /** The call that declares this scenario and no other, which is known by its literal title. The line tells namesakes apart. */
  declarationOf(title: string, line: number | undefined): TS.CallExpression | undefined {
    const all = this.declarationsOf(title);
    return all.length > 1 ? this.callsAt(line).find((call) => all.includes(call)) : all[0];
  }

  /** The `'draft'` among a scenario's own options. */
  draftOf(title: string, line: number | undefined): TS.Expression | undefined {
    const ts = typescript();
    const bare = (node: TS.Expression | undefined): TS.Expression | undefined =>
      node && (ts.isAsExpression(node) || ts.isSatisfiesExpression(node) || ts.isParenthesizedExpression(node))
        ? bare(node.expression)
        : node;
    const spec = bare(this.declarationOf(title, line)?.arguments[1]);
    const options = spec && ts.isObjectLiteralExpression(spec) ? spec.properties.filter(ts.isPropertyAssignment) : [];
    const value = options.findLast(({ name }) => 'text' in name && name.text === 'expect')?.initializer;
    const literal = bare(value);
    return literal && ts.isStringLiteralLike(literal) && literal.text === 'draft' ? value : undefined;
  }

  /** Whether a loop, a table or a function may run this code for several scenarios. */
  mayRepeat(node: TS.Node): boolean {
    const ts = typescript();
    const isGroup = ({ parent }: TS.Node) =>
      ts.isCallExpression(parent) && /^(describe|suite)(\.\w+)*$/.test(parent.expression.getText());
    return !!ts.findAncestor(
      node,
      (each) => ts.isIterationStatement(each, false) || (ts.isFunctionLike(each) && !isGroup(each)),
    );
  }

  replace(node: TS.Node, code: string): void {
    this.edits.push({ start: node.getStart(), end: node.end, text: this.inOwnStyle(code, node) });
  }

  /** Adds a statement after the last one of the block that this call stands in. */
  append(call: TS.CallExpression, code: string): void {
    const ts = typescript();
    const block = ts.findAncestor(call, (node) => ts.isBlock(node) || ts.isSourceFile(node)) as TS.Block;
    this.insertAfter(block.statements.end, `\n\n${code}`, call.parent);
  }

  /** Nothing is added unless an edit needs `expect`, and the file lacks it. */
  private importExpect(runner: string): void {
    const ts = typescript();
    const heads = this.file.statements.filter(
      (each) => ts.isImportDeclaration(each) || (ts.isVariableStatement(each) && /\brequire\(/.test(each.getText())),
    );
    const isBinding = (node: TS.Node) =>
      (ts.isImportSpecifier(node) || ts.isBindingElement(node) || ts.isVariableDeclaration(node)) &&
      node.name.getText() === 'expect' &&
      !ts.findAncestor(node, ts.isFunctionLike);
    const [first] = heads;
    if (!first || !this.edits.some(({ text }) => /\bexpect\.\w+\(/.test(text)) || nodesIn(this.file).some(isBinding))
      return;
    const code = ts.isImportDeclaration(first)
      ? `import { expect } from "${runner}"`
      : `const { expect } = require("${runner}")`;
    this.insertAfter(first.end, `\n${code}`, first);
  }

  /** A comment at the end of that line stays with it. `like` is a statement whose style is followed. */
  private insertAfter(end: number, code: string, like: TS.Node): void {
    const at = end + (/^[ \t]*\/\/[^\r\n]*/.exec(this.file.text.slice(end))?.[0].length ?? 0);
    this.edits.push({
      start: at,
      end: at,
      text: this.inOwnStyle(code + (like.getText().endsWith(';') ? ';' : ''), like),
    });
  }

  /** Throws if the file cannot take the edits, and then leaves it as it is. */
  save(expectFrom: string | undefined): void {
    const { path, bytes, edits } = this;
    if (edits.length === 0) return;
    if (expectFrom) this.importExpect(expectFrom);
    if (!isUtf8(bytes)) throw new UsageError('The file is not UTF-8, and was left alone. Save it as that.');
    const text = edits
      .toSorted((one, other) => other.start - one.start)
      .reduce((whole, { start, end, text: part }) => whole.slice(0, start) + part + whole.slice(end), this.file.text);
    try {
      accessSync(path, constants.W_OK);
      if (readFileSync(path).equals(bytes)) return writeAtomically(path, text);
    } catch (error) {
      throw new UsageError(`The file could not be written: ${messageOf(error)}.`);
    }
    throw new UsageError('The file was changed meanwhile, and was left alone.');
  }

  /** Code with double quotes and an indent of two spaces, as this file would have it at this node. */
  private inOwnStyle(code: string, node: TS.Node): string {
    const { text } = this.file;
    const own = nodesIn(typescript().findAncestor(node, typescript().isCallExpression) ?? node).find(
      typescript().isStringLiteral,
    );
    // By itself, an object would be read as a block.
    const prefix = code.startsWith('{') ? '0,' : '';
    const wrapped = prefix + code;
    const literals = own?.getText().startsWith('"')
      ? []
      : nodesIn(parse('code.ts', wrapped)).filter(typescript().isStringLiteral);
    const quoted = literals
      .filter((literal) => literal.getText().startsWith('"') && !literal.text.includes("'"))
      .sort((one, other) => other.end - one.end)
      .reduce((whole, literal) => {
        const inner = literal
          .getText()
          .slice(1, -1)
          .replace(/\\./g, (escape) => (escape === '\\"' ? '"' : escape));
        return `${whole.slice(0, literal.getStart())}'${inner}'${whole.slice(literal.end)}`;
      }, wrapped)
      .slice(prefix.length);
    const margin = /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', node.getStart()) + 1))?.[0] ?? '';
    const unit = /[{([]\r?\n(\t| +)[^\s*]/.exec(text)?.[1] ?? '  ';
    const newLine = text.includes('\r\n') ? '\r\n' : '\n';
    return quoted.replace(
      /\n( *)(?=(.?))/g,
      (_, spaces: string, next: string) => newLine + (next && margin + unit.repeat(spaces.length / 2)),
    );
  }
}
