import { compileFunction } from 'node:vm';
import type { Pattern } from 'acorn';

/** What Jest passes to each CommonJS file. An ES module is free to declare these itself. */
const GIVEN = ['module', 'exports', 'require', '__dirname', '__filename'];

/** Every compiler begins what was an ES module with this, after any comments. */
export const STRICT = /^(?:\s|\/\/.*\n|\/\*(?:(?!\*\/)[^])*\*\/)*(['"])use strict\1;?/;

function compiles(code: string, parameters: string[] = []): boolean {
  try {
    compileFunction(code, parameters);
    return true;
  } catch {
    return false;
  }
}

/**
 * Gives a file a scope of its own, if it declares one of the names that Jest passes to it, or has a top-level `await`.
 * Only an `await` that is reached is refused, so a script's `if (isMain) await main()` does no harm. No line moves.
 */
export function inModuleScope(code: string, isModule: boolean): string {
  const directive = STRICT.exec(code)?.[0] ?? (isModule ? '' : undefined);
  // Unlike a function, a static block does not take `await (x)` for a call.
  const mayAwait = () => /\bawait\b/.test(code) && !compiles(`(class { static { ${code}\n} })`);
  if (directive === undefined || (compiles(code, [...GIVEN, 'jest']) && !mayAwait())) return code;
  const body = keepingRequire(code).slice(directive.length);
  // Where one of them is declared with `var`, it must begin as Jest's.
  const wrapped = `${directive};let $3nd$; (async (${GIVEN.join()}) => { try {${body}
} catch (error) { $3nd$ = { error }; } finally { $3nd$ ??= {}; } })(${GIVEN.join()});
if (!$3nd$) $r3fuse$();
if ('error' in $3nd$) throw $3nd$.error;`;
  // A true syntax error is for Jest to report.
  return compiles(wrapped) ? wrapped : code;
}

/** For the end of a file that may be `inModuleScope`. */
export const refusingToAwait = (message: string) =>
  `function $r3fuse$() { throw Object.assign(new Error(${JSON.stringify(message)}), { stack: '' }); }`;

/**
 * `const require = createRequire(import.meta.url)` would hide the `require` that the file's imports were compiled to.
 * As a `var`, it only replaces Jest's with one that does the same.
 */
function keepingRequire(code: string): string {
  if (!/\brequire\s*=/.test(code)) return code;
  const isRequire = (id: Pattern) => id.type === 'Identifier' && id.name === 'require';
  try {
    const { parse } = require('acorn') as typeof import('acorn');
    const found = parse(code, { ecmaVersion: 'latest', allowAwaitOutsideFunction: true }).body.find(
      (node) => node.type === 'VariableDeclaration' && node.declarations.some(({ id }) => isRequire(id)),
    );
    if (found?.type !== 'VariableDeclaration') return code;
    return code.slice(0, found.start) + 'var'.padEnd(found.kind.length) + code.slice(found.start + found.kind.length);
  } catch {
    return code;
  }
}
