import { postgresStore } from '../../src/edge/stores';
import { testPostgresEnv } from './postgres-env';

testPostgresEnv();

test.each<[object, string]>([
  [{ env: 'DATABASE_URL=x' }, '"env" must be the name of a variable, or a function'],
  [{ env: (address: string) => address }, 'the function "env" must return'],
  [{ env: () => ({ PGPORT: 5432 }) }, 'the function "env" must return'],
  [{ migrations: 'prisma' }, 'Did you mean "from"?'],
])('%j is refused', (options, message) => {
  expect(() => postgresStore({ setup: '', ...options })).toThrow(message);
});
