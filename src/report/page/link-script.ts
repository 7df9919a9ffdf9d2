import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

// The compiler writes each import in just this form, on a line of its own.
const IMPORT = /^(const \w+ = (?:\w+\()?)require\("([^"]+)"\)/gm;

const LOADER = `const loaded = [];
function load(id) {
  if (!loaded[id]) modules[id]((loaded[id] = {}));
  return loaded[id];
}
load(0);`;

/** A compiled module and all that it imports, as one script. The page thus runs the same code as the other reports. */
export function linkScript(entry: string): string {
  const files = [entry];
  const modules: string[] = [];
  // The list grows as imports are found.
  for (const file of files) {
    const source = readFileSync(file, 'utf8').replace(IMPORT, (_, start: string, request: string) => {
      const imported = createRequire(file).resolve(request);
      if (!files.includes(imported)) files.push(imported);
      return `${start}load(${files.indexOf(imported)})`;
    });
    modules.push(`(exports) => {\n${source}\n}`);
  }
  return (
    `(() => {\nconst modules = [${modules.join(',\n')}];\n${LOADER}\n})();`
      // A browser does the same before it checks the script's hash.
      .replace(/\r\n?/g, '\n')
      .replace(/<(?=\/script|!--)/gi, '\\x3c')
  );
}
