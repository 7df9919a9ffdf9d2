import { extname } from 'node:path';
import type { Config } from '@jest/types';
import { stampOf } from '../file-stamp';
import { hideChanges } from './hide-changes';
import { OwnWrites } from './own-writes';

const POLL_MS = 250;

/** Has Jest's watch mode start a round for the user's edits, and for nothing that we write. */
class WatchMode {
  private readonly ownWrites = new OwnWrites();
  /** A file stays here after a round that could not read it, so that mending it starts the next. */
  private readonly caseFiles = new Set<string>();
  private poll: NodeJS.Timeout | undefined;

  constructor() {
    hideChanges((file) => this.ownWrites.includes(file));
  }

  roundStarted(): void {
    clearInterval(this.poll);
  }

  /** Jest watches only what could be a module, which JSON is, and CSV and YAML are not. */
  addCaseFile(file: string, { moduleFileExtensions, watchPathIgnorePatterns }: Config.ProjectConfig): void {
    if (moduleFileExtensions.includes(extname(file).slice(1))) return;
    if (!watchPathIgnorePatterns.some((pattern) => new RegExp(pattern).test(file))) this.caseFiles.add(file);
  }

  roundEnded(output: string | undefined, testPaths: Iterable<string>, startRound: () => void): void {
    this.ownWrites.noteRound(output, testPaths);
    if (this.caseFiles.size === 0) return;
    const stamps = () => [...this.caseFiles].map(stampOf).join();
    let known = stamps();
    this.poll = setInterval(() => {
      const before = known;
      known = stamps();
      if (known !== before) startRound();
    }, POLL_MS).unref();
  }
}

let shared: WatchMode | undefined;

/** The process shares one `WatchMode`, since Jest makes new reporters for each round. */
export const watchMode = (): WatchMode => (shared ??= new WatchMode());
