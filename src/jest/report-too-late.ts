import { writeJournal, type JournalSource } from './journal';

/** Tells of trouble that came when no test could be failed any more. The reporter then fails the suite. */
export function reportTooLate(journalFolder: string | undefined, source: JournalSource, error: Error): void {
  const message = `After the tests of ${source.testPath} had ended: ${error.message}`;
  writeJournal(journalFolder, source, { type: 'problem', message });
  process.stderr.write(`\n${message}\n`);
}
