type Lexer = typeof import('es-module-lexer');

const DYNAMIC_IMPORT = 2;
const IMPORT_META = 3;

let lexer: Lexer | undefined;

/** `undefined` for code that is not JavaScript, which Jest will report. */
function lex(code: string): ReturnType<Lexer['parse']> | undefined {
  if (!/\b(import|export)\b/.test(code)) return undefined;
  if (!lexer) (lexer = require('es-module-lexer') as Lexer).initSync();
  try {
    return lexer.parse(code);
  } catch {
    return undefined;
  }
}

/** What stands for the word in `import()`. A package may send a function's text to a worker, which has no helpers. */
const LOADERS = {
  native: 'import',
  own: '$l0ad$',
  dependency: "Object(typeof $l0ad$ === 'function' ? $l0ad$ : (name) => import(name))",
};

/**
 * Turns `import.meta` and `import()` into calls of the `helpers`. In the project's own files, each takes the room of what it
 * replaces, so source maps and coverage stay right. Also says whether there are `import` or `export` statements.
 */
export function replaceImportExpressions(code: string, dynamic: keyof typeof LOADERS) {
  const [imports = [], , , isModule = false] = lex(code) ?? [];
  let [replaced, done, hasMeta] = ['', 0, false];
  for (const { t: type, ss: start, se: end } of imports.toSorted((one, other) => one.ss - other.ss)) {
    const isMeta = Number(type) === IMPORT_META;
    if (!isMeta && Number(type) !== DYNAMIC_IMPORT) continue;
    hasMeta ||= isMeta;
    // The words of `import.meta` may be apart, even on two lines.
    const after = isMeta ? code.slice(start + 'import'.length, end) : '';
    const rest = after.replace('.', ' ').replace(/meta$/, '()  ');
    replaced += code.slice(done, start) + (isMeta ? '$m3ta$' : LOADERS[dynamic]) + rest;
    done = start + 'import'.length + rest.length;
  }
  replaced += code.slice(done);
  return { code: replaced, hasStatements: hasMeta ? (lex(replaced)?.[3] ?? false) : isModule };
}

/** For the end of a file. As text, they use that file's own `require`, and no mock or `automock` can replace them. */
export const helpers = (noJest: string) => `function $m3ta$() {
  const { pathToFileURL } = process.getBuiltinModule('node:url');
  const url = pathToFileURL(__filename).href;
  return ($m3ta$.value ??= {
    url,
    dirname: __dirname,
    filename: __filename,
    main: false,
    get jest() { throw new Error(${JSON.stringify(noJest)}); },
    resolve(name) {
      if (/^(\\.{0,2}\\/|[a-z]+:)/.test(name)) return new URL(name, url).href;
      const found = require.resolve(name);
      return found === name ? 'node:' + name : pathToFileURL(found).href;
    },
  });
}
async function $l0ad$(name) {
  await undefined;
  const loaded = require(String(name));
  if (loaded?.__esModule && 'default' in loaded) return loaded;
  if (loaded?.__esModule) return new Proxy(loaded, { get: (_, key) => (key === 'default' ? loaded : loaded[key]) });
  const namespace = { __proto__: null, default: loaded };
  if (Object(loaded) === loaded)
    for (const key of Object.keys(loaded))
      if (key !== 'default' && key !== 'then') Object.defineProperty(namespace, key, { enumerable: true, get: () => loaded[key] });
  return namespace;
}`;
