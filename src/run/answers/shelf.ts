import type { TestLocation } from './location';
import { RecordingStore } from './recording-store';

export class Shelf {
  constructor(
    private readonly where: TestLocation,
    private readonly settings: { mode: 'replay' },
  ) {}

  stored() {
    return new RecordingStore(this.where).read(this.settings.mode);
  }
}
