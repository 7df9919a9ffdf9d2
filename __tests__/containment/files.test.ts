import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs, {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { devNull, tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import Database from 'better-sqlite3';
import { readSql } from '../../src/edge/hooks/read-sql';
import { folderStore } from '../../src/edge/stores/folder/folder-store';
import { makeOutputFolder } from '../../src/util/make-output-folder';
import { stage } from '../model/stage';
import { acting } from './support';

const at = (...parts: string[]) => join(stage.folder, ...parts);
const REFUSED = expect.stringContaining('which its world does not declare, and was refused');

describe('a run needs no declaration to', () => {
  test.each<[string, () => unknown]>([
    ['read any file', () => readFileSync(__filename).length],
    ['write to the console and to nothing', () => (fs.writeSync(2, ''), writeFileSync(devNull, 'x'))],
    ['make a folder that is there', () => mkdirSync(stage.folder, { recursive: true })],
    [
      'use a temporary folder',
      async () => {
        const folder = await fs.promises.mkdtemp(join(tmpdir(), 'own-'));
        await fs.promises.cp(__filename, join(folder, 'a/b'));
        new Database(join(folder, 'own.db')).exec('create table a (b)').close();
        await fs.promises.rm(folder, { recursive: true });
      },
    ],
    ['use a database in memory', () => void new Database(':memory:').exec('create table a (b); vacuum')],
  ])('%s', async (_, act) =>
    expect(await acting(act)).toMatchObject({ text: '', result: expect.not.stringMatching(/Error/) }),
  );

  test('read a SQLite file, in a transaction and with settings', async () => {
    new Database(at('dev.db')).exec("create table a (b); insert into a values ('delete')").close();
    function read() {
      const db = new Database(at('dev.db'));
      db.pragma('foreign_keys = on');
      return db.transaction(() => db.prepare("with c as (select b from a where b = 'delete') select * from c").all())();
    }
    expect(await acting(read)).toMatchObject({ text: '', result: [{ b: 'delete' }] });
  });

  test('have a temporary table on a connection that only reads', async () => {
    new Database(at('dev.db')).exec('create table a (b)').close();
    const act = () =>
      void new Database(at('dev.db'), { readonly: true }).exec('create temp table c as select * from a');
    expect(await acting(act)).toMatchObject({ text: '', result: null });
  });

  test('write to a temporary file of a fixed name in each run, but not to one that someone else has made', async () => {
    const [own, foreign] = [`${stage.folder}.own`, `${stage.folder}.foreign`];
    writeFileSync(foreign, 'mine');
    try {
      for (const text of ['one', 'two']) expect((await acting(() => writeFileSync(own, text))).text).toBe('');
      expect((await acting(() => writeFileSync(foreign, ''))).text).toEqual(REFUSED);
      expect([own, foreign].map((file) => readFileSync(file, 'utf8'))).toEqual(['two', 'mine']);
    } finally {
      for (const file of [own, foreign]) rmSync(file, { force: true });
    }
  });

  test("but a name that a run once had is not the next owner's", async () => {
    const file = `${stage.folder}.again`;
    await acting(() => (writeFileSync(file, ''), rmSync(file)));
    const claims = join(tmpdir(), `agent-scenarios-claims-${process.getuid!()}`);
    const claim = join(
      claims,
      require('node:crypto').createHash('sha1').update(relative(tmpdir(), file)).digest('hex'),
    );
    utimesSync(claim, new Date(Date.now() - 60_000), new Date(Date.now() - 60_000));
    writeFileSync(file, 'mine');
    expect((await acting(() => rmSync(file))).text).toEqual(REFUSED);
    rmSync(file);
  });

  test('remove a temporary file that a declared program has made', async () => {
    const file = `${stage.folder}.made`;
    const act = () => (execFileSync('sh', ['-c', `sleep 0.03; echo > ${file}`]), rmSync(file));
    expect([(await acting(act, { allowCommands: ['sh'] })).text, existsSync(file)]).toEqual(['', false]);
  });
});

describe('allowPaths', () => {
  const write = (path: string, allowPaths: string[]) =>
    acting(() => (mkdirSync(join(path, '..'), { recursive: true }), writeFileSync(path, 'x')), { allowPaths });

  test('declares a folder or a file, by a relative path too, with the folders on the way to it', async () => {
    expect((await write(at('var/logs/a/app.log'), [relative('.', at('var/logs'))])).text).toBe('');
    expect((await write(at('other/app.log'), [at('other/app.log')])).text).toBe('');
    expect(['var/logs/a/app.log', 'other/app.log'].map((file) => existsSync(at(file)))).toEqual([true, true]);
  });

  test('declares nothing beside it, above it, or behind a link in it', async () => {
    mkdirSync(at('logs'));
    symlinkSync(stage.folder, at('logs/out'));
    for (const path of [at('logs2'), `${at('logs')}/../logs2`, at('logs/out/logs2')])
      expect((await write(path, [at('logs')])).text).toEqual(REFUSED);
    expect(existsSync(at('logs2'))).toBe(false);
  });

  test.each<[string, boolean, (file: string) => unknown]>([
    ['append to', true, (file) => fs.appendFileSync(file, '')],
    [
      'stream to the end of',
      true,
      async (file) => void (await once(fs.createWriteStream(file, { flags: 'a' }).end('\0'), 'close')),
    ],
    ['make and remove a file beside', true, (file) => (writeFileSync(`${file}.new`, ''), rmSync(`${file}.new`))],
    ['overwrite', false, (file) => writeFileSync(file, '')],
    ['delete', false, (file) => rmSync(file)],
    ['empty the table of', false, (file) => void new Database(file).exec('delete from a')],
  ])('lets a reference call %s a file that was there: %s', async (_, may, act) => {
    const file = join(stage.folder, 'dev.db');
    const db = new Database(file).exec('create table a (b); insert into a values (1)');
    await new Promise((wake) => setTimeout(wake, 30));
    const { text } = await acting(
      () => act(file),
      { allowPaths: [stage.folder] },
      { expect: { endsLike: [{ name: 'act' }] } },
    );
    expect(text).toEqual(may ? '' : expect.stringContaining('made this run up'));
    expect([existsSync(file), db.prepare('select b from a').all()]).toEqual([true, [{ b: 1 }]]);
  });

  test('is advised with a path that then works', async () => {
    mkdirSync(at("it's"));
    const { text } = await write(at("it's/new.log"), []);
    const advised = eval(/allowPaths: (\[.*\])/.exec(text)![1]!);
    expect([advised, (await write(at("it's/newer.log"), advised)).text]).toEqual([[at("it's")], '']);
  });
});

test("a run may not write to another run's copy of a store", async () => {
  const files = folderStore({ files: {} });
  const paths: string[] = [];
  async function act() {
    const own = files.path;
    for (paths.push(own); paths.length < 2;) await new Promise((wake) => setTimeout(wake, 5));
    writeFileSync(
      join(
        paths.find((path) => path !== own)!,
        'a',
      ),
      '',
    );
  }
  const { runs } = await acting(act, { stores: { files } }, { runs: 2 });
  expect(runs.map(({ findings, changes }) => [findings[0]?.kind, changes])).toEqual(Array(2).fill(['refused', []]));
});

test('neither minPassRate nor an expected failure forgives a refusal', async () => {
  const act = ({ number }: any) => number === 1 && writeFileSync(at('a'), '');
  let made = 0;
  const played = await acting(() => act({ number: ++made }), {}, { runs: 5, minPassRate: 0.5 });
  expect([played.outcomes, played.status]).toEqual(['failed passed passed passed passed', 'failed']);
  const { statusOf } = require('../../src/run/record/verdict');
  expect(statusOf({ ...played, expectedToFail: true })).toBe('failed');
});

test.each<[string, boolean]>([
  ["select 'delete from a'; -- drop table a\n/* ; update a */ values (1);", false],
  ['begin immediate; savepoint a; release a; commit; explain delete from a', false],
  ['with a as (select replace(b, 1, 2) from "update") select * from a', false],
  ['pragma journal_mode; pragma main.table_info(a); pragma busy_timeout = 5', false],
  ["select ';'; DELETE from a", true],
  ['with a as (select 1) replace into b select * from a', true],
  ['with a as (select 1) update b set c = 1', true],
  ['PRAGMA main."journal_mode"(wal)', true],
  ['pragma optimize', true],
  ['vacuum', true],
  ['reindex', true],
])('%s writes: %s', (sql, writes) => expect(readSql(sql).writes).toBe(writes));

describe('git', () => {
  const git = (cwd: string, ...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=a', '-c', 'user.email=a@example.com', ...args], {
      cwd,
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim();

  function cloned() {
    const [remote, clone] = [at('remote'), at('clone')];
    git(stage.folder, 'init', '--bare', '-b', 'main', remote);
    git(stage.folder, 'clone', remote, clone);
    for (const message of ['one', 'two']) git(clone, 'commit', '--allow-empty', '-m', message);
    git(clone, 'push', '-u', 'origin', 'HEAD:main');
    return { remote, clone, commits: () => git(remote, 'rev-list', '--count', 'main') };
  }

  test.each<[string, (remote: string, clone: string) => unknown, string]>([
    ['a remote', () => {}, 'origin'],
    ['a rewritten URL', (remote, clone) => git(clone, 'config', `url.${remote}.insteadOf`, 'origin'), 'origin'],
    [
      'an included file',
      (remote, clone) => (
        writeFileSync(at('more'), `[remote "up"]\nurl = ${remote}`),
        git(clone, 'config', 'include.path', at('more'))
      ),
      'up',
    ],
    [
      'a file in .git/remotes',
      (remote, clone) => (
        mkdirSync(join(clone, '.git/remotes')),
        writeFileSync(join(clone, '.git/remotes/up'), `URL: ${remote}\n`)
      ),
      'up',
    ],
  ])('in a copy cannot push by %s', async (_, prepare, name) => {
    const { remote, clone, commits } = cloned();
    prepare(remote, clone);
    const repo = folderStore({ from: clone });
    const push = (cwd: string) => git(cwd, 'push', '-f', name, 'HEAD~1:main');
    const { result } = await acting(() => push(repo.path), { stores: { repo }, allowCommands: ['git'] });
    expect([result, commits()]).toEqual([expect.stringContaining('does not appear to be a git repository'), '2']);
    push(clone);
    expect(commits()).toBe('1');
  });

  test("in a copy keeps the rest of its config, and not a branch's URL", async () => {
    const { remote, clone } = cloned();
    git(clone, 'config', 'branch.main.pushRemote', remote);
    git(clone, 'config', 'shop.remotely', 'yes');
    const repo = folderStore({ from: clone });
    const { result } = await acting(() => git(repo.path, 'config', '--local', '--list'), {
      stores: { repo },
      allowCommands: ['git'],
    });
    expect([result, result]).toEqual([
      expect.stringContaining('shop.remotely=yes'),
      expect.not.stringContaining(remote),
    ]);
  });

  test("in a copy does not follow a hook's GIT_DIR", async () => {
    const { clone } = cloned();
    const repo = folderStore({ from: clone });
    const { env } = require('node:vm').runInThisContext('process');
    env.GIT_DIR = join(clone, '.git');
    const played = acting(() => git(repo.path, 'commit', '--allow-empty', '-m', 'three'), {
      stores: { repo },
      allowCommands: ['git'],
    });
    const { text } = await played.finally(() => delete env.GIT_DIR);
    expect([text, git(clone, 'rev-list', '--count', 'HEAD')]).toEqual(['', '2']);
  });

  test("stages none of the output folder but the user's own files", () => {
    git(stage.folder, 'init');
    makeOutputFolder(at('out'));
    mkdirSync(at('out/failed-runs'));
    for (const name of [
      'results.json',
      'index.html',
      'summary.md',
      'review.json',
      'explore.md',
      'failed-runs/a.json',
      'mine.txt',
    ])
      writeFileSync(at('out', name), '');
    git(stage.folder, 'add', '-A');
    expect(git(stage.folder, 'ls-files')).toBe('out/mine.txt');
    writeFileSync(at('out/.gitignore'), 'mine');
    makeOutputFolder(at('out'));
    expect(readFileSync(at('out/.gitignore'), 'utf8')).toBe('mine');
  });
});

test("a store of the user's own may set up its copy anywhere", async () => {
  const folder = () => mkdtempSync(at('copy-'));
  const open = () => ((made) => ({ takeWrites: () => [], close: () => rmSync(made, { recursive: true }) }))(folder());
  const { text, warnings } = await acting(() => {}, { stores: { own: { seed: async () => ({ data: {}, open }) } } });
  expect([text, warnings, fs.readdirSync(stage.folder)]).toEqual(['', undefined, []]);
});
