export { storeExchanges as storeTape, type Ending, type StoredExchange, type StoredRun } from './stored-run';
export type Tape = import('./stored-run').SentRequest[];
