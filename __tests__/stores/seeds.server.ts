import { testPostgresSeeds } from './postgres-seeds';
import { serverUrl } from './support';

testPostgresSeeds(serverUrl());
