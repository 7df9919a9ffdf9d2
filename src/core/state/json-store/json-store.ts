import { MemoryState } from '../memory-state';
import type { MemoryStore } from '../memory-store';

export const jsonStore: MemoryStore = { open: (start) => new MemoryState(start) };
