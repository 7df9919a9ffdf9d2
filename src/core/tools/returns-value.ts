const FUNCTIONS = ['ArrowFunctionExpression', 'FunctionExpression', 'FunctionDeclaration'];
const known = new WeakMap<object, boolean>();

/** False of a function whose body is a block with no `return` of a value. True if its source cannot be parsed. */
export function mayReturnValue(fn: object): boolean {
  const answer = known.get(fn) ?? read(Function.prototype.toString.call(fn));
  known.set(fn, answer);
  return answer;
}

type Node = Record<string, unknown>;

function read(source: string): boolean {
  if (!source.endsWith('}')) return true;
  // A method's source is no expression by itself.
  const fn = outermostFunction(parse(source) ?? parse(`{${source}}`));
  return fn === undefined || fn.expression === true || hasReturn(fn.body);
}

function parse(source: string): unknown {
  const acorn = require('acorn') as typeof import('acorn');
  try {
    return acorn.parse(`(${source})`, { ecmaVersion: 'latest' });
  } catch {
    return undefined;
  }
}

const isNode = (value: unknown): value is Node => typeof value === 'object' && value !== null;
const isFunction = (node: Node) => FUNCTIONS.includes(node.type as string);

function outermostFunction(node: unknown): Node | undefined {
  if (!isNode(node)) return undefined;
  return isFunction(node) ? node : Object.values(node).map(outermostFunction).find(Boolean);
}

function hasReturn(node: unknown): boolean {
  if (!isNode(node) || isFunction(node)) return false;
  return node.type === 'ReturnStatement' ? node.argument !== null : Object.values(node).some(hasReturn);
}
