import { testPostgresEnv } from './postgres-env';
import { serverUrl } from './support';

testPostgresEnv(serverUrl());
