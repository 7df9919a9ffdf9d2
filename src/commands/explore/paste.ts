import type TS from 'typescript';
import { quote } from '../../util/json/code';
import { readDeclaration } from '../declaration';
import { isTyped, TestSource } from '../test-source';
import { writeRecipe } from '../write-checks/recipe';
import type { Suggestion } from './suggest-scenario';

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
  const isScenario = ({ expression }: TS.CallExpression) =>
    !/^(describe\b|.*\.(forEach|map)$)/s.test(expression.getText());
  const original = readDeclaration(new TestSource(testPath).callsAt(line).find(isScenario));
  const fields = new Map([
    ...[...original.options].filter(([name]) => COPIED.includes(name)),
    ...Object.entries(options),
  ]);
  if (edits.length > 0) fields.set('state', writeRecipe(edits, isTyped(testPath)));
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
