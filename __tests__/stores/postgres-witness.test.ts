import { testPostgresWitness } from './postgres-witness';

testPostgresWitness();
