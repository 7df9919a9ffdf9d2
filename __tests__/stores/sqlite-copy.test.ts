import { existsSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import Database from 'better-sqlite3';
import { SharedFile } from '../../src/edge/stores/sqlite/shared-file';
import { SqliteCopy } from '../../src/edge/stores/sqlite/sqlite-copy';
import { SqliteFile } from '../../src/edge/stores/sqlite/sqlite-file';
import { schemaOf } from '../../src/edge/stores/sqlite/sqlite-schema';
import { readData } from '../../src/edge/stores/sqlite/sqlite-tables';
import { LEFT_OPEN, writtenLate } from '../../src/edge/stores/tables';
import { ownFile, ownRun } from './own-file';

const file = ownFile();
const SETUP = `create table notes (id int primary key, text); create table events (what);
  create table codes (code text primary key, email unique); insert into notes values (1, 'old');`;
const ADD = `insert into notes values (2, 'new')`;
const ADDED = { path: ['notes', '2'], value: { id: 2, text: 'new' } };

function image() {
  const db = new Database(':memory:').exec(SETUP);
  const schema = schemaOf(db);
  return { bytes: db.serialize(), data: readData(db, schema.tables), schema };
}

function open(shared?: SharedFile) {
  const run = ownRun();
  const copy = new SqliteCopy(Database, image(), run, shared);
  return { run, copy, exec: (sql: string) => void copy.connection.db.exec(sql) };
}

describe('in memory', () => {
  test('a write counts once it is committed, and only its row is read', () => {
    const { copy, exec } = open();
    exec(`insert into codes values ('a', 'a')`);
    expect(copy.takeWrites()).toMatchObject([{ path: ['codes', 'a'] }]);
    exec(`begin; ${ADD}`);
    expect(copy.takeWrites()).toEqual([]);
    expect(() => copy.filePath).toThrow('before its client begins a transaction');
    exec('commit');
    expect(copy.takeWrites()).toEqual([{ ...ADDED, isBesideCall: false }]);
  });

  test.each([`update notes set text = text || '!'`, `insert into events values ('a')`])(
    '%s is beside the call only if the call did not write there too',
    (sql) => {
      const { copy, run, exec } = open();
      const after = (...besides: boolean[]) => {
        for (run.isBeside of besides) exec(sql);
        return copy.takeWrites().map(({ isBesideCall }) => isBesideCall);
      };
      expect([after(true, true), after(true, false)]).toEqual([[true], [false]]);
    },
  );

  test('a lost trigger is noticed although the counts agree', () => {
    const { copy, exec } = open();
    // A statement that fails is noted and not counted, and the next is counted and not noted.
    expect(() => exec(`insert into notes values (5, 'a'), (1, 'b')`)).toThrow('UNIQUE');
    exec(`drop trigger agent_scenarios_insert_2; ${ADD}`);
    expect(JSON.stringify(copy.takeWrites())).toContain('"text":"new"');
  });

  test('two rows with one key are refused', () => {
    const { copy, exec } = open();
    exec(`insert into codes values (null, 'a'), (null, 'b')`);
    expect(() => copy.takeWrites()).toThrow('Two rows of codes have the key');
  });
});

describe('in a file of its own', () => {
  test('a write to a table with no key shows, once', async () => {
    const { copy, run } = open();
    new Database(copy.filePath).exec(`insert into events values ('a')`).close();
    expect(copy.takeWrites()).toEqual([{ path: ['events'], value: [{ what: 'a' }] }]);
    await copy.close();
    expect(run.failures).toEqual([]);
  });

  test.each<[string, (path: string, own: Database.Database) => unknown, string]>([
    ['a late write', (_, own) => own.exec(ADD), writtenLate(['notes/2'])],
    ["another connection's transaction", (_, own) => own.exec(`begin; ${ADD}`), LEFT_OPEN],
    [
      'a file that is no database',
      (path) => writeFileSync(path, 'x'.repeat(4096)),
      'could not be checked: file is not',
    ],
  ])('%s fails the run, and the file is removed', async (_, work, message) => {
    const { copy, run } = open();
    const [path, own] = [copy.filePath, new Database(copy.filePath)];
    work(path, own);
    await copy.close();
    own.close();
    expect([run.failures, existsSync(dirname(path))]).toEqual([[expect.stringContaining(message)], false]);
  });
});

describe('in the file that runs share', () => {
  let shared: SharedFile;
  let app: Database.Database;
  const texts = () => app.prepare('select text from notes').pluck().all().join(' ');
  beforeEach(async () => {
    shared = new SharedFile(new SqliteFile(Database));
    shared.setVariables(() => ({ TEST_SHARED_FILE: 'a', TEST_SHARED_TOO: 'b' }));
    await shared.file.write(image().bytes);
    shared.start(image());
    app = new Database(shared.file.path);
  });
  afterEach(() => void app.close());

  async function leading(isForCall = false) {
    const opened = open(shared);
    await opened.copy.lead(isForCall);
    return opened;
  }

  test('each copy keeps its rows and its writes, and the file goes back to the one before', async () => {
    const [one, two, three] = [await leading(), await leading(), await leading()];
    for (const [name, { copy }] of Object.entries({ three, one, two })) {
      await copy.lead(false);
      app.exec(`update notes set text = '${name}'`);
    }
    expect(two.copy.lead(false)).toBeUndefined();
    expect([one, two, three].map(({ copy }) => copy.takeWrites())).toMatchObject(
      ['one', 'two', 'three'].map((text) => [{ value: { text } }]),
    );
    const seen = [];
    for (const { copy } of [two, one, three]) seen.push(await copy.close().then(texts));
    expect(seen).toEqual(['one', 'three', 'old']);
    expect([one.run.failures, two.run.failures, three.run.failures, await file.end()].flat()).toEqual([]);
  });

  test("a copy that ends without the file leaves another's transaction alone", async () => {
    const [one, two] = [await leading(), await leading()];
    app.exec(`begin; ${ADD}`);
    await one.copy.close();
    app.exec('commit');
    expect([one.run.failures, two.copy.takeWrites()]).toEqual([[], [ADDED]]);
  });

  describe.each([
    [`${ADD}; delete from notes; insert into events values (1)`, 'events, notes'],
    ['drop table events', 'its schema (table events was dropped)'],
  ])('%s fails the file', (sql, where) => {
    const FAILED = [expect.stringContaining(`sqliteStore() was written to outside any run, in ${where}, and`)];

    test('before the first run, which does not see it', async () => {
      app.exec(sql);
      await leading();
      expect([texts(), await file.end()]).toEqual(['old', FAILED]);
    });

    test('after the last run', async () => {
      await (await leading()).copy.close();
      app.exec(sql);
      expect(await file.end()).toEqual(FAILED);
    });
  });

  test.each<[string, boolean, () => unknown, number]>([
    ['a call, with no sign that the app has the file', true, () => {}, 1],
    ['a call that wrote', true, () => app.exec(ADD), 0],
    ['a call that read the variable', true, () => process.env.TEST_SHARED_TOO, 0],
    ['no call', false, () => {}, 0],
  ])('after %s', async (_, isForCall, work, count) => {
    const { copy } = await leading(isForCall);
    work();
    await copy.close();
    expect(await file.end()).toEqual(
      Array(count).fill(expect.stringMatching(/nothing read TEST_SHARED_FILE or TEST_SHARED_TOO .*Import the file/)),
    );
  });
});
