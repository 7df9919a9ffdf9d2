import { tag } from '../../src/realms';
import { guardOtherServers, guardOutsideRuns, likelyCause } from '../../src/stores/postgres/other-servers';
import { postgresGuard } from '../../src/world/network-guard';
import { ownFile, ownRun } from './own-file';

const file = ownFile();
beforeEach(guardOtherServers);
const connecting = (address: string) => () => postgresGuard().check!(address);

function openWorld(stores: object[], tools: object[] = []) {
  const { fail, failures } = ownRun();
  const byPlace = (items: object[]) => new Map(items.entries());
  file.engines.push({
    fail,
    blueprint: { stores: byPlace(stores.map((store) => ({ store }))), tools: byPlace(tools) },
  });
  return failures;
}
const postgres = () => tag({}, 'own store', { otherServer: 'The cause.' });

test('outside runs, another server fails the file for as long as a store guards it', () => {
  const end = guardOutsideRuns('The cause.');
  expect(connecting('db.test:5432')).toThrow(
    "The cause. To use that server too, give defineWorld() allowHosts: ['db.test:5432'].",
  );
  end();
  expect(connecting('db.test:5432')).not.toThrow();
  expect(file.failures).toEqual([expect.stringContaining('the PostgreSQL server at db.test:5432')]);
});

test('in a plain test, it fails the newest world with such a store, whatever else is open', () => {
  const failures = [openWorld([postgres()]), openWorld([{}, postgres()]), openWorld([{}])];
  expect(connecting('db.test:5432')).toThrow('was stopped');
  expect([...failures, file.failures].map(({ length }) => length)).toEqual([0, 1, 0, 0]);
});

test("the hosts of a world's real tools are allowed, and no others", () => {
  openWorld([postgres()], [{}, { own: { allowHosts: ['db.test:5432'] } }]);
  expect(connecting('db.test:5432')).not.toThrow();
  expect(connecting('db.test:5433')).toThrow('was stopped');
});

test('a server with no host to name is stopped, with the way to allow it', () => {
  openWorld([postgres()]);
  expect(connecting('a socket')).toThrow(
    /a PostgreSQL server on this machine.*\['localhost:5432'\], and connect by TCP\./,
  );
});

test('the likely cause is a mock, or else the order of imports', () => {
  expect(likelyCause([])).toContain('that mock has not taken effect');
  expect(likelyCause(['PGHOST', 'PGPORT'])).toContain('before the app, so that it has set PGHOST and PGPORT');
});
