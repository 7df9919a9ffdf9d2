import type { StoredRun } from '../../edge/model/recording/stored-run';
import type { TestLocation } from './location';
import { RecordingStore } from './recording-store';

export function reviewedRuns(where: TestLocation) {
  const store = new RecordingStore(where, 'reviewed');
  const add = (_: string, number: number, run: StoredRun, anew: boolean) => store.add(number, run, anew);
  return { store, add, remove: () => store.remove() };
}

export const runsIn = ({ store }: { store: RecordingStore }) => store.read();
