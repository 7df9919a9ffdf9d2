import { PostgresCopy } from '../../src/edge/stores/postgres/postgres-copy';
import { schemaChanged, writtenLate } from '../../src/edge/stores/tables';
import { ownFile, ownRun } from './own-file';

ownFile();
const TEMPLATE: any = {
  tables: [{ name: 'notes', key: ['id'], columns: [{ name: 'id', type: 'int4' }], parts: [{}] }],
  data: { notes: {} },
  baseline: {
    readers: { schema: 'definitions' },
    stamp: 'same',
    schema: new Map([['table notes', 'same']]),
    contents: new Map(),
    sequences: [],
    jsonNulls: '[]',
  },
};

/** A copy on a stand-in for the proxy, which gives these answers and lists what it is asked. */
async function open(hasEnv: boolean, answers: Record<string, (...args: any[]) => unknown> = {}) {
  const [run, asked] = [ownRun(), [] as string[]];
  const proxy: any = {
    listeners: new Map(),
    catchUp() {},
    urlOf: String,
    call: async (name: string, ...args: unknown[]) => (asked.push(name), answers[name]?.(...args) ?? 0),
    askOn: () => async (sql: string) => answers.ask?.(sql) ?? [[['same']], [], [['[]']], [['0']]],
  };
  const copy = await PostgresCopy.open(proxy, TEMPLATE, run, hasEnv);
  const write = () => proxy.listeners.forEach((hear: any) => hear({ entries: [['0', '1', '[1]']] }));
  asked.length = 0;
  return { copy, run, asked, write };
}

test.each([
  [false, ['client'], false],
  [false, ['anyone', 'client'], true],
  [true, [], true],
] as const)('with env %s and an address for %j, it waits for work that was left: %s', async (hasEnv, users, waits) => {
  const { copy, asked } = await open(hasEnv);
  for (const user of users) copy.urlFor(user);
  await copy.settle();
  expect([asked.includes('settle'), copy.isExposed]).toEqual([waits, waits]);
});

test('at its end it waits until the connections have been quiet twice in a row', async () => {
  const counts = [1, 2, 3, 3, 4];
  const { copy, run, write } = await open(true, { settle: () => (counts.length === 2 && write(), counts.shift()) });
  await copy.close();
  expect([run.failures, counts]).toEqual([[writtenLate(['notes/1'])], [4]]);
});

test('the shared address is led to it once, and only with env', async () => {
  for (const hasEnv of [true, false]) {
    const { copy, asked } = await open(hasEnv);
    await copy.lead();
    await copy.lead();
    expect(asked).toEqual(hasEnv ? ['lead'] : []);
  }
});

test.each([
  ['same', "The run's writes could not be checked: Lost"],
  ['other', schemaChanged(['table notes was altered'])],
])('a witness that cannot read the rows fails the run, where the schema is the %s', async (form, message) => {
  const ask = (sql: string) =>
    /^(rollback|definitions)$/.test(sql) ? [[['table notes', form]]] : Promise.reject(new Error('Lost'));
  const { copy, run, asked } = await open(false, { ask });
  await copy.close();
  expect([run.failures, asked.at(-1)]).toEqual([[message], 'drop']);
});
