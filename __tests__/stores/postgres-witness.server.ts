import { testPostgresWitness } from './postgres-witness';
import { serverUrl } from './support';

describe('as an ordinary role', () => testPostgresWitness(serverUrl(), false));
describe('as a superuser', () => testPostgresWitness(serverUrl('TEST_POSTGRES_SUPERUSER_URL')));
