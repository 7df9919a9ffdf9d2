import { readFileSync } from 'node:fs';
import type TS from 'typescript';
import { accessOf, quote, toCode } from '../../util/json/code';
import type { Suggestion } from './suggest-scenario';

/** What a scenario's declaration says that is not data, as source text. */
interface Declaration {
  callee: string;
  spreads: string[];
  /** Each option's value. */
  options: Map<string, string>;
  body?: string;
}

const COPIED = ['world', 'agent', 'variant', 'user', 'turns', 'prices', 'mask', 'forbid', 'invariants', 'acknowledge'];

interface Pasting {
  title: string;
  testPath: string;
  line: number | undefined;
  runs: number;
  /** The body drives the agent. */
  needsBody: boolean;
}

/** A scenario to put beside the one that was explored. */
export function formatPaste({ options, additions, edits, ownRules, breaksRule }: Suggestion, pasting: Pasting): string {
  const { title, testPath, line, runs, needsBody } = pasting;
  const original = declarationAt(testPath, line);
  const fields = new Map([
    ...[...original.options].filter(([name]) => COPIED.includes(name)),
    ...Object.entries(options),
  ]);
  const statements = edits.map(({ path, value }) => {
    const place = accessOf('state', path, /\.[cm]?tsx?$/.test(testPath) ? 'surely' : undefined);
    return value === undefined ? `    delete ${place};` : `    ${place} = ${toCode(value, '    ')};`;
  });
  if (statements.length > 0) fields.set('state', ['(state) => {', ...statements, '  }'].join('\n'));
  if (additions.faults) fields.set('faults', `[${additions.faults}]`);
  if (ownRules && !fields.has('forbid')) fields.set('forbid', ownRules);
  const after = (name: string) => (fields.has(name) ? `...${fields.get(name)}, ` : '');
  if (additions.forbid) fields.set('forbid', `[${after('forbid')}${additions.forbid}]`);
  if (additions.invariants) fields.set('invariants', `{ ${after('invariants')}${additions.invariants} }`);
  const isChecked = breaksRule || additions.forbid || additions.invariants;
  fields
    .set('expect', isChecked ? "{ changes: 'any' }" : '{ changes: {} /* Say here what may change. */ }')
    .set('runs', `${runs}`);
  const lines = [
    ...original.spreads,
    ...[...fields].map(([name, value]) => (name === value ? name : `${name}: ${value}`)),
  ];
  const body = needsBody ? `, ${original.body ?? 'body'}` : '';
  return `${original.callee}(${quote(title)}, {\n${lines.map((each) => `  ${each},\n`).join('')}}${body});`;
}

const namesIn = (code: string): string[] => code.match(/[\w$]+/g) ?? [];

function declarationAt(testPath: string, line: number | undefined): Declaration {
  const ts = require('typescript') as typeof TS;
  const source = ts.createSourceFile(testPath, readFileSync(testPath, 'utf8'), ts.ScriptTarget.Latest, true);
  const lineOf = (position: number) => source.getLineAndCharacterOfPosition(position).line + 1;
  const declarerOf = (callee: TS.Expression): TS.Expression => {
    const named = ts.isCallExpression(callee) ? callee.expression : callee;
    const isModified = ts.isPropertyAccessExpression(named) && /^(each|from|only)$/.test(named.name.text);
    return isModified ? declarerOf(named.expression) : callee;
  };
  let found: TS.CallExpression | undefined;
  function visit(node: TS.Node): void {
    const isHere = ts.isCallExpression(node) && [node.getStart(), node.arguments.pos].some((at) => lineOf(at) === line);
    if (isHere && !/^(describe\b|.*\.(forEach|map)$)/s.test(node.expression.getText())) found ??= node;
    ts.forEachChild(node, visit);
  }
  visit(source);
  if (!found)
    return { callee: 'scenario', spreads: [], options: new Map(['world', 'agent'].map((name) => [name, name])) };

  const declaration: Declaration = {
    callee: declarerOf(found.expression).getText(),
    spreads: [],
    options: new Map(),
    body: found.arguments[2]?.getText(),
  };
  let spec: TS.Node | undefined = found.arguments[1];
  // A table's row is not there to be read, so only what does not name it can be copied.
  const row: string[] = [];
  if (spec && ts.isArrowFunction(spec)) {
    const { body, parameters } = spec;
    const statements = ts.isBlock(body) ? [...body.statements] : [];
    const local = statements.filter(ts.isVariableStatement).flatMap((each) => each.declarationList.declarations);
    row.push(...[...parameters, ...local.map(({ name }) => name)].flatMap((each) => namesIn(each.getText())));
    spec = ts.isParenthesizedExpression(body) ? body.expression : statements.find(ts.isReturnStatement)?.expression;
  }
  if (!spec || found.expression.getText().endsWith('.from')) return declaration;
  if (!ts.isObjectLiteralExpression(spec)) return { ...declaration, spreads: [`...${spec.getText()}`] };
  for (const option of spec.properties) {
    const text = ts.isPropertyAssignment(option) ? option.initializer.getText() : option.getText();
    if (namesIn(text).some((word) => row.includes(word))) continue;
    if (ts.isSpreadAssignment(option)) declaration.spreads.push(text);
    else {
      const name = option.name.getText().replace(/['"]/g, '');
      declaration.options.set(name, ts.isMethodDeclaration(option) ? text.replace(name, 'function ') : text);
    }
  }
  return declaration;
}
