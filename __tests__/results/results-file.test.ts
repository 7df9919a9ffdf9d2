import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { LineTail } from '../../src/util/json/line-reader';
import { abridge } from '../../src/report/page/abridge';
import { readResults } from '../../src/report/results/read-results';
import { parseResults, writeResults } from '../../src/report/results/results-file';
import { assembleResults } from '../../src/report/results/summarize';
import { counter, play, stage } from '../model/stage';

const file = () => join(stage.folder, 'results.json');
const SAMPLE = join(__dirname, '../formats/results-v1.json');

test('what is written in pieces is what JSON.stringify gives, and reads back', async () => {
  const long = '😀"\\é\n'.repeat(300_000);
  const values = [
    ...fc.sample(fc.jsonValue({ stringUnit: 'binary' }), { seed: 1, numRuns: 200 }),
    JSON.parse('{"__proto__":{"a":1}}'),
  ];
  const content: any = { values, long, absent: undefined, holes: [undefined], again: [{ long }, values] };
  writeResults(file(), content);
  expect(readFileSync(file(), 'utf8') === `${JSON.stringify(content)}\n`).toBe(true);
  expect(JSON.stringify(await parseResults(file())) === JSON.stringify(content)).toBe(true);
});

test('a write that fails leaves the earlier file, and nothing else', () => {
  writeFileSync(file(), 'earlier');
  expect(() => writeResults(file(), { bad: 1n } as any)).toThrow('BigInt');
  expect([readFileSync(file(), 'utf8'), readdirSync(stage.folder)]).toEqual([
    'earlier',
    ['.gitignore', 'results.json'],
  ]);
});

test.each<[string, (text: string) => string | Buffer]>([
  ['empty', () => ''],
  ['cut off', (text) => text.slice(0, text.length / 2)],
  ['without its last bracket', (text) => text.trimEnd().slice(0, -1)],
  ['doubled', (text) => text + text],
  ['in UTF-16', (text) => Buffer.from(`\ufeff${text}`, 'utf16le')],
])('a file that is %s is refused by name', async (_, damage) => {
  writeFileSync(file(), damage(readFileSync(SAMPLE, 'utf8')));
  await expect(readResults(file())).rejects.toThrow(
    /results.json cannot be read as JSON in UTF-8: .*Run its tests again/,
  );
});

test('no start of a file reads as whole', async () => {
  const text = JSON.stringify(JSON.parse(readFileSync(SAMPLE, 'utf8')));
  for (const { index } of text.matchAll(/[,\]}]/g)) {
    writeFileSync(file(), text.slice(0, index));
    await expect(parseResults(file())).rejects.toThrow();
  }
});

test('a byte order mark and CRLF change nothing', async () => {
  writeFileSync(file(), `\ufeff${readFileSync(SAMPLE, 'utf8').replaceAll('\n', '\r\n')}`);
  expect(await readResults(file())).toEqual(await readResults(SAMPLE));
});

test('a line of the journal may be longer than a block, and come in two writes', () => {
  const [tail, long] = [new LineTail(file()), 'é'.repeat(400_000)];
  writeFileSync(file(), `1\n"${long}`);
  expect([...tail.readNew()]).toEqual([1]);
  writeFileSync(file(), `"\n2\n`, { flag: 'a' });
  expect([...tail.readNew()].map((line) => line === long || line)).toEqual([true, 2]);
});

test('the page leaves out as little as it must, says so, and keeps every verdict', async () => {
  const agent = ({ world, number }: any) => world.tools[number === 1 ? 'look' : 'add']().then(() => 'x'.repeat(50_000));
  const results = assembleResults([await play({ world: counter(), agent, runs: 40 })], []);
  const { length } = JSON.stringify(results);
  expect(abridge(results, length)).toBe(results);

  const [shorter, shortest] = [abridge(results, length, 200_000), abridge(results, length, 22_000)];
  expect(shorter.leftOut).toContain('leaves out what is past 1,000 characters');
  expect(shorter.scenarios[0]!.runs[1]).toMatchObject({
    reply: `${'x'.repeat(1000)}… 49,000 more`,
    calls: [{ name: 'add' }],
  });
  expect(shortest.leftOut).toContain('messages of passed runs');
  expect(shortest.scenarios[0]!.runs.slice(0, 2)).toMatchObject([
    { outcome: 'failed', calls: [{ name: 'look' }], findings: results.scenarios[0]!.runs[0]!.findings },
    { outcome: 'passed', calls: [] },
  ]);
  expect(shortest.summary).toBe(results.summary);
});
