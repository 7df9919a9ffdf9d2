import { mkdtempSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readCases } from '../../src/hosts/files/read-cases';

const folder = mkdtempSync(join(tmpdir(), 'scenario-files-'));
afterAll(() => rmSync(folder, { recursive: true }));

function read(extension: string, content: string | Buffer) {
  const path = join(folder, `cases.${extension}`);
  writeFileSync(path, content);
  return readCases(path).cases;
}

const HEADER = 'name,request,tool,reply\n';
const ROW = 'a,Größe?,add,007\n';

test.each([
  ['clean', HEADER + ROW, 2],
  ['BOM and CRLF', `\ufeff${HEADER}${ROW}`.replaceAll('\n', '\r\n'), 2],
  ['semicolons', `sep=;\n${(HEADER + ROW).replaceAll(',', ';')}`, 3],
  ['tabs', (HEADER + ROW).replaceAll(',', '\t'), 2],
  ['loose headings', ` Name ,REQUEST,"Expected Tool",Reply contains\n${ROW}`, 2],
  ['empty rows', `${HEADER}\n,,,\n${ROW},,,\n`, 4],
  ['a title', `Cases,,,\n\n${HEADER}${ROW}`, 4],
  ['a title like a header', `Request, reply\n${HEADER}${ROW}`, 3],
  ['a column of remarks', `Remarks,${HEADER}ask first,${ROW}`, 2],
  ['a repeated header', HEADER + ROW + HEADER, 2],
  ['spaces around quotes', `${HEADER}a, "Größe?" ,add,007`, 2],
])('a table: %s', (_, text, line) => {
  const spec = { request: 'Größe?', expect: { calls: ['add'], reply: '007' } };
  expect(read('csv', text)).toEqual([{ name: 'a', line, spec, rowTools: ['add'] }]);
});

test('a number is read from its own column, unless its spelling could mean two', () => {
  const table = (cell: string) => read('csv', `request;reply;Reply number\nHow much?;EUR;${cell}`)[0]?.spec.expect;
  expect([table('-1400.5'), table('0'), table('')]).toEqual([
    { reply: ['EUR', { number: -1400.5 }] },
    { reply: ['EUR', { number: 0 }] },
    { reply: 'EUR' },
  ]);
  expect(table('1.4005E+03')).toEqual({ reply: ['EUR', { number: 1400.5 }] });
  expect(() => table('1.23457E+18')).toThrow('not a plain number');
  expect(() => table('1,400')).toThrow('cases.csv:2: "1,400" under "reply number" is not a plain number');
  expect(read('yaml', 'name: a\nexpect: { reply: { number: 14 } }')[0]?.spec.expect).toEqual({ reply: { number: 14 } });
});

test('cells keep their quotes and lines, and rows their line numbers', () => {
  const cases = read('csv', `${HEADER}a,"""x""\r\n\r\ny",,\nb,27" wide,,\nc,"""z""",,`);
  expect(cases.map(({ line, spec }) => [line, spec.request])).toEqual([
    [2, '"x"\n\ny'],
    [5, '27" wide'],
    [6, '"z"'],
  ]);
});

test.each([
  ['007', '007'],
  ['+4420', '+4420'],
  ['12e3', '12e3'],
  ['12345678901234567890', '12345678901234567890'],
  ['no', 'no'],
  ['2025-03-01', '2025-03-01'],
  ['null', null],
  ['0.5', 0.5],
  ['12 # a note', 12],
  ['{ 007: 1 }', { '007': 1 }],
])('YAML reads %s', (typed, value) => {
  expect(read('yaml', `name: a\nstate:\n  id: ${typed}\n`)[0]?.spec).toEqual({ state: { id: value } });
});

test('YAML merges keys, and reads every document', () => {
  const cases = read('yaml', '- &a { name: a, request: 42 }\n- <<: *a\n  name: b\n---\nname: c\nrequest: 1.50\n---\n');
  expect(cases.map(({ name, line, spec }) => [name, line, spec.request])).toEqual([
    ['a', 1, '42'],
    ['b', 2, '42'],
    ['c', 5, '1.50'],
  ]);
});

test('JSON may be indented with tabs, and keeps its numbers and odd keys', () => {
  const state = { '007': '007', n: 12000, ['__proto__']: { x: 1 } };
  const text = JSON.stringify({ scenarios: [{ name: 'a', state }] }, null, '\t').replace('12000', '12e3');
  expect(JSON.stringify(read('json', text)[0]?.spec)).toBe(JSON.stringify({ state }));
});

const bomb = Array.from({ length: 30 }, (_, n) => `  k${n + 1}: &k${n + 1} [*k${n}, *k${n}, *k${n}]`).join('\n');

test.each<[string, string | Buffer, RegExp]>([
  ['csv', `${HEADER}a,"open,add,x\nb,"two",add,y\n`, /:2: a quote is not closed/],
  ['csv', `${HEADER}${ROW}b,"open,add,x\n`, /:3: a quote is not closed/],
  ['csv', `${ROW}${HEADER}b,hi,,\n`, /:1: this looks like a scenario/],
  ['csv', `${HEADER}${ROW}request,name,tool,reply\n`, /:3: this is a second header/],
  ['csv', `${HEADER}a,hi,add,1,000\n`, /:2: "000" is under no heading/],
  ['csv', `${HEADER}a,hi\n`, /:2: the row has 2 cells/],
  ['csv', `name,request,tool,repyl\n${ROW}`, /:1: unknown column "repyl".*"reply"/],
  ['csv', HEADER + ROW + ROW, /:3: the name "a" is already used on line 2/],
  ['csv', HEADER, /:1: the file has no scenarios/],
  ['csv', Buffer.from(HEADER + ROW, 'latin1'), /:2: the text is not UTF-8/],
  ['yaml', '# nothing\n', /:1: the file has no scenarios/],
  ['yaml', '- name: a\n  runs: 1\n  expcet: {}', /:3: unknown option "expcet".*"expect"/],
  ['yaml', 'name: a\nexpect:\n  reply: Order #12\n', /:3: YAML reads "#12" as a comment/],
  ['yaml', 'name: a\nruns: 1\nruns: 2', /:3: this is not valid YAML/],
  ['yaml', 'name: " "', /:1: "name" must be/],
  ['yaml', 'name: a\n__proto__: { runs: 1 }', /:2: unknown option "__proto__"/],
  ['yaml', 'name: a\nstate: &s { s: *s }', /:1: .*aliases/],
  ['yaml', `name: a\nstate:\n  k0: &k0 [1]\n${bomb}`, /:1: .*aliases/],
  ['json', '[{"name": "a",\n"state": {"id": 007}}]', /:2: this is not valid JSON.*007/],
  ['jsonl', '{"name":"a"}\n\n{"name":"b"', /:3: this is not valid JSON/],
  ['yaml', '- name: a\n\trequest: b\n', /:2: .*Indent with spaces/],
  ['jsonl', '{"name":"a"}\n// note', /:2: this is not valid JSON/],
  ['xlsx', '', /Save a spreadsheet as "CSV UTF-8"/],
])('refusal %#, of a %s file', (extension, content, message) => {
  expect(() => read(extension, content)).toThrow(message);
});

test('a file past 50 MB is refused', () => {
  const path = join(folder, 'large.csv');
  writeFileSync(path, '');
  truncateSync(path, 50 * 1024 * 1024 + 1);
  expect(() => readCases(path)).toThrow('larger than the limit of 50 MB');
});

test('in said, as in reply, a bare number is text', () => {
  const [entry] = read('yaml', 'name: a\nexpect: { said: [14, { not: 15 }, { number: 16 }] }');
  expect(entry?.spec.expect).toEqual({ said: ['14', { not: '15' }, { number: 16 }] });
});
