import type { JsonObject } from '../../util/json/json';
import type { MemoryState } from './memory-state';

export type { StoreCall } from './memory-state';
export type OpenMemory = Pick<MemoryState, 'state' | 'around' | 'close'>;
export interface MemoryStore {
  open(start: JsonObject, scope: unknown): OpenMemory;
}
