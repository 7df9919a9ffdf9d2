import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { preProcessFile } from 'typescript';

const SOURCE = join(__dirname, '../src');
const files = readdirSync(SOURCE, { recursive: true, encoding: 'utf8' }).filter((name) => name.endsWith('.ts'));
const textOf = (file: string) => readFileSync(join(SOURCE, file), 'utf8');

/** Those of types, and those made with `require`, included. */
function importsOf(file: string): string[] {
  return preProcessFile(textOf(file), true, true).importedFiles.flatMap(({ fileName }) => {
    const path = join(SOURCE, dirname(file), fileName);
    const found = fileName.startsWith('.') && [`${path}.ts`, join(path, 'index.ts')].find(existsSync);
    return found ? relative(SOURCE, found) : [];
  });
}

test('no import leads back to its own file', () => {
  const cycles: string[] = [];
  const done = new Set<string>();
  function visit(file: string, path: string[]): void {
    if (path.includes(file)) return void cycles.push([...path.slice(path.indexOf(file)), file].join(' → '));
    if (done.has(file)) return;
    for (const next of importsOf(file)) visit(next, [...path, file]);
    done.add(file);
  }
  for (const file of files) visit(file, []);
  expect([files.length > 100, cycles]).toEqual([true, []]);
});

test("only realms.ts has a key that crosses Jest's realms", () => {
  expect(files.filter((file) => textOf(file).includes("Symbol.for('agent-scenarios"))).toEqual(['util/realms.ts']);
});
