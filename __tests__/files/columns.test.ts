import { readCases } from '../../src/hosts/files/read-cases';
import { Project } from '../support/project';

const columns = {
  Question: 'request',
  answer: 'reply number',
  must_not: 'reply lacks',
  category: 'notes',
  source: 'notes',
};
const project = new Project({});
const read = (name: string, text: string, given: Record<string, unknown> = columns) => {
  project.write({ [name]: text });
  return readCases(project.path(name), given).cases.map(({ name, spec }) => ({ name, ...spec }));
};

test.each([
  ['a.csv', 'Title\ncategory;question;Must not;answer;source\nsums;Total?;1.50;1400;x\n'],
  ['a.jsonl', '{"question":"Total?","must_not":["1.50"],"answer":1400,"category":{"a":1},"source":null}'],
  ['a.yaml', 'scenarios:\n  - { question: Total?, must_not: 1.50, answer: 1400, category: sums }'],
  ['b.yaml', '- { request: Total?, notes: x, expect: { reply: [{ not: 1.50 }, { number: 1400 }] } }'],
])('%s loads as it is, named by its request', (name, text) => {
  expect(read(name, text)).toEqual([
    { name: 'Total?', request: 'Total?', expect: { reply: [{ not: '1.50' }, { number: 1400 }] } },
  ]);
});

test('a table may have several "reply lacks"', () => {
  expect(read('b.csv', 'request,reply lacks,reply lacks\nHi,a,b', {})).toMatchObject([
    { expect: { reply: [{ not: 'a' }, { not: 'b' }] } },
  ]);
});

test.each<[string, string, Record<string, unknown>, string]>([
  ['c.csv', 'question,reply\nHi,a', {}, 'give from() the option "columns"'],
  ['c.csv', 'question,reply\nHi,a', { question: 'requst' }, 'Did you mean "request"'],
  ['c.json', '{"question":"Hi","request":"Ho"}', columns, 'two keys stand for "request"'],
  ['c.json', '{"question":"Hi","answer":1,"expect":{"changes":{}}}', columns, 'Keep one of them'],
  ['c.json', '{"question":"Hi","must_not":[]}', columns, 'checks nothing'],
  ['c.json', '{"question":"Hi","must_not":{"a":"b"}}', columns, 'a list of texts'],
  ['c.json', '{"turns":["Hi"]}', {}, 'no "request" to take'],
])('%s with %s is refused', (name, text, given, message) => expect(() => read(name, text, given)).toThrow(message));
