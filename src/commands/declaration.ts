import type TS from 'typescript';
import { typescript } from './test-source';

/** What a scenario's declaration says that is not data, as source text. */
interface Declaration {
  callee: string;
  spreads: string[];
  /** Each option's value. */
  options: Map<string, string>;
  body?: string;
}

const namesIn = (code: string): string[] => code.match(/[\w$]+/g) ?? [];

export function readDeclaration(found: TS.CallExpression | undefined): Declaration {
  const ts = typescript();
  const declarerOf = (callee: TS.Expression): TS.Expression => {
    const named = ts.isCallExpression(callee) ? callee.expression : callee;
    const isModified = ts.isPropertyAccessExpression(named) && /^(each|from|only)$/.test(named.name.text);
    return isModified ? declarerOf(named.expression) : callee;
  };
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
