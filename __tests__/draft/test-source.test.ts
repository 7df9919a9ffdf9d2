import { chmodSync, lstatSync, mkdtempSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { TestSource } from '../../src/commands/test-source';
import { editsBetween, writeRecipe, writeTurns } from '../../src/commands/write-checks/recipe';
import { toCode } from '../../src/util/json/code';

const folder = mkdtempSync(join(tmpdir(), 'test-source-'));
afterAll(() => rmSync(folder, { recursive: true }));

let made = 0;
function fileWith(content: string | Buffer, extension = 'ts'): string {
  const path = join(folder, `${++made}.test.${extension}`);
  writeFileSync(path, content);
  return path;
}

const CODE = '{\n  // It\'s "weak"\n  changes: { a: { becomes: "x" } },\n}';

function written(
  content: string,
  { code = CODE, line = 1, extension = 'ts', expectFrom = undefined as string | undefined } = {},
) {
  const path = fileWith(content, extension);
  const source = new TestSource(path);
  const draft = source.draftOf('it', line);
  if (draft) source.replace(draft, code);
  source.save(expectFrom);
  return readFileSync(path, 'utf8');
}

test("only the draft is replaced, in the file's own quotes, indent and line ends", () => {
  const around = (value: string) =>
    `\ufeff// expect: 'draft' é😀\r\ndescribe('a', () => {\r\n\tshop('it', {\r\n\t\trequest: "expect: 'draft'", /* mine */\r\n\t\texpect:  ${value} , // mine\r\n\t})\r\n\tshop('other', { expect: 'draft' })\r\n})`;
  expect(written(around("'draft'"))).toBe(
    around(`{\r\n\t\t\t// It's "weak"\r\n\t\t\tchanges: { a: { becomes: 'x' } },\r\n\t\t}`),
  );
  expect(written('shop("it", { "expect": "draft" });', { extension: 'js' })).toContain('becomes: "x"');
});

test.each([
  ["shop('it', { expect: 'draft' as const })", 'ts'],
  ['shop<State>(`it`, { ...base, expect: `draft` } satisfies Spec, async () => {})', 'mts'],
  ["scenario.only('it', { agent: () => <Chat expect='draft' />, expect: 'draft' })", 'jsx'],
])('the draft is found in %s', (content, extension) => {
  expect(written(content, { code: 'NEW', extension })).toMatch(/expect: NEW }/);
});

test.each([
  "const ask = (name) => shop(name, { expect: 'draft' }); ask('it');",
  "const common = { expect: 'draft' }; shop('it', common);",
  "shop('it', { ...common, user: { expect: 'draft' } });",
  "shop('it', { expect: isNew ? 'draft' : {} });",
  "shop.each(rows)('it', (row) => ({ expect: 'draft' }));",
])("a draft that may be another scenario's too is left in %s", (content) => expect(written(content)).toBe(content));

test.each([
  ["describe('a', () => describe.skip('b', function () { DRAFT }))", false],
  ["describe.each(rows)('%s', () => { DRAFT })", true],
  ['for (const row of rows) DRAFT', true],
  ['function declare() { DRAFT }', true],
])('whether a draft may stand for several scenarios in %s', (content, mayRepeat) => {
  const source = new TestSource(fileWith(content.replace('DRAFT', "shop('it', { expect: 'draft' })")));
  expect(source.mayRepeat(source.draftOf('it', 1)!)).toBe(mayRepeat);
});

test('namesakes are told apart by their lines', () => {
  const one = "shop('it', { expect: 'draft' });\n";
  expect(written(one + one, { code: 'NEW', line: 2 })).toBe(`${one}shop('it', { expect: NEW });\n`);
  expect(written(one + one, { line: 9 })).toBe(one + one);
});

test('any text stays the same text', () => {
  const text = fc.string({
    unit: fc.constantFrom('"', "'", '\\', '\n', '\r', '  ', '`', '${', '*/', '\u2028', '\ud800', 'a', '\0'),
  });
  const property = fc.property(fc.dictionary(text, text, { noNullPrototype: true }), (value) => {
    const content = written("\tshop('it', { expect: 'draft' })", { code: toCode({ value }) });
    expect(new Function('shop', `return ${content}`)((_: string, spec: any) => spec.expect.value)).toEqual(value);
  });
  fc.assert(property, { seed: 3, numRuns: 100 });
});

test('expect is imported only where it is needed, and is no global', () => {
  const [code, call] = ['{ a: expect.any(String) }', "shop('it', { expect: 'draft' });"];
  const head = (top: string, options: object = { code, expectFrom: 'vitest' }) =>
    written(top + call, options).split("shop('it'")[0];
  const top = "// @ts-expect-error\nimport { shop } from './w'; // mine\n";
  expect(head(`${top}it('a', ({ expect }) => {});\n`)).toBe(
    `${top}import { expect } from 'vitest';\nit('a', ({ expect }) => {});\n`,
  );
  expect(head("const w = require('./w')\n", { code, expectFrom: '@jest/globals' })).toBe(
    "const w = require('./w')\nconst { expect } = require('@jest/globals')\n",
  );
  expect(head("import { expect } from 'vitest';\n")).toBe("import { expect } from 'vitest';\n");
  expect([head(top, { code }), head(top, { expectFrom: 'vitest' })]).toEqual([top, top]);
});

describe('saving', () => {
  const CONTENT = "shop('it', { expect: 'draft' });";
  function editing(path: string): () => void {
    const source = new TestSource(path);
    source.replace(source.draftOf('it', 1)!, 'NEW');
    return () => source.save(undefined);
  }

  test('leaves a file alone that has changed, is gone, or is not UTF-8', () => {
    const [changed, gone, latin] = [
      fileWith(CONTENT),
      fileWith(CONTENT),
      fileWith(Buffer.from(`${CONTENT} // é`, 'latin1')),
    ];
    const saves = [changed, gone, latin].map(editing);
    writeFileSync(changed, `${CONTENT} `);
    rmSync(gone);
    expect(saves[0]).toThrow('changed meanwhile');
    expect(saves[1]).toThrow('could not be written');
    expect(saves[2]).toThrow('not UTF-8');
    expect([readFileSync(changed, 'utf8'), readFileSync(latin, 'latin1')]).toEqual([`${CONTENT} `, `${CONTENT} // é`]);
  });

  test('keeps a link and a mode', () => {
    const [path, link] = [fileWith(CONTENT), join(folder, 'link.test.ts')];
    chmodSync(path, 0o640);
    symlinkSync(path, link);
    editing(link)();
    expect([lstatSync(link).isSymbolicLink(), statSync(path).mode & 0o777, readFileSync(path, 'utf8')]).toEqual([
      true,
      0o640,
      "shop('it', { expect: NEW });",
    ]);
  });

  test("appends at the end of a scenario's own block", () => {
    const path = fileWith("describe('a', () => {\n    shop('it', {})\n    test('b', f) // mine\n})\n");
    const source = new TestSource(path);
    source.append(source.declarationOf('it', 2)!, 'shop("new", {\n  request: "Hi",\n})');
    source.save(undefined);
    expect(readFileSync(path, 'utf8')).toBe(
      "describe('a', () => {\n    shop('it', {})\n    test('b', f) // mine\n\n    shop('new', {\n        request: 'Hi',\n    })\n})\n",
    );
  });
});

test('a recipe finds the rows of drawn ids in another seed', () => {
  const seed = (ann: string, bob: string, open: string) => ({
    db: {
      users: { [ann]: { id: ann, team: 'a', name: 'Ann' }, [bob]: { id: bob, team: 'a', name: 'Bob' } },
      shops: { 1: { id: 1, public_id: open } },
      orders: {},
    },
  });
  const clicked = (ann: string, bob: string, open: string) => {
    const state: any = seed(ann, bob, open);
    state.db.users[bob].team = 'b';
    state.db.orders[`${ann},7`] = { user: ann, link: `/shops/${open}/"x"`, seen: { [bob]: true } };
    return state;
  };
  const ids = (digit: number) =>
    ['a', 'b', 'c'].map((letter) => `ck${digit}${letter}0123456789abcdef`) as [string, string, string];
  const start = seed(...ids(1));
  const code = writeRecipe(editsBetween(start, clicked(...ids(1))), false, { start, ids: ids(1) });
  const other = seed(...ids(2));
  eval(code)(other);
  expect(other).toEqual(clicked(...ids(2)));
  expect(code).toContain(
    'const userId = Object.keys(state.db.users).find((key) => state.db.users[key].name === "Ann");',
  );
  expect(code).not.toContain('ck1');
  const turns = writeTurns([`Promote ${ids(1)[1]}.`, 'Yes'], false, { start, ids: ids(1) });
  expect(eval(turns)({ world: { state: other } })).toEqual([`Promote ${ids(2)[1]}.`, 'Yes']);
});
