import { testTauReplay } from '../support/tau-replay';
import { serverUrl } from './support';

testTauReplay('τ-bench in SQLite', 'sqlite');
testTauReplay('τ-bench in PGlite', 'pglite');
testTauReplay('τ-bench on a PostgreSQL server', serverUrl());
