// Outside runs, only a database beside a store is out of reach.
import { once } from 'node:events';
import { connect, createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { defineWorld } from '../../src/index';
import { slotsOf } from '../../src/util/realms';
import { whyOtherDatabase } from '../../src/edge/stores/shared-address';
import { sqliteStore } from '../../src/edge/stores/sqlite/sqlite-store';
import { guardOutsideRuns } from '../../src/edge/outside-guard';
import { insideOf } from '../../src/core/world/expose';
import { stage } from '../model/stage';

const STARTUP = Buffer.from('0000000800030000', 'hex');

test('another PostgreSQL fails the file for as long as a store guards it', async () => {
  let heard = 0;
  const server = createServer((socket) => socket.on('error', String).on('data', () => (heard++, socket.end())));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const greet = () => once(connect(port, '127.0.0.1').resume().end(STARTUP), 'close').then(() => '', String);
  const failFile = jest.spyOn((slotsOf().get('test file') as any).watcher, 'failFile').mockImplementation(() => {});
  const end = guardOutsideRuns('The cause.');
  expect(await greet()).toContain(
    `The cause. To use that server too, give defineWorld() allowHosts: ['127.0.0.1:${port}'].`,
  );
  end();
  expect([await greet(), heard, failFile.mock.calls.length]).toEqual(['', 1, 1]);
  failFile.mockRestore();
  server.close();
});

test("a plain test's own code may write to another SQLite file only until it has a world with such a store", async () => {
  const own = new Database(join(stage.folder, 'dev.db')).exec(
    'create table orders (id); insert into orders values (1)',
  );
  const db = sqliteStore({ setup: 'create table orders (id integer primary key)' });
  const world = await defineWorld({ stores: { db }, tools: () => ({}) }).create();
  const emit = jest.spyOn(insideOf(world)!.engine.scope, 'emit').mockImplementation(() => {});
  new Database(db.path).exec('insert into orders values (2)').close();
  expect(() => own.exec('delete from orders')).toThrow(
    /dev.db, which its world does not declare.*Give sqliteStore\(\) "env"/,
  );
  expect(emit.mock.calls).toMatchObject([[{ failure: { kind: 'refused' } }]]);
  expect([own.prepare('select id from orders').all(), world.state.db.orders]).toEqual([[{ id: 1 }], { 2: { id: 2 } }]);
  own.close();
});

test('the likely cause is a mock, or else the order of imports', () => {
  expect(whyOtherDatabase('postgresStore()', [])).toContain('that mock has not taken effect');
  expect(whyOtherDatabase('postgresStore()', ['PGHOST', 'PGPORT'])).toContain(
    'before the app, so that it has set PGHOST and PGPORT',
  );
});
