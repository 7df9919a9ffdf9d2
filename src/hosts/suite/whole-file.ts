/** Stands for the test file, where no test is to blame. */
export const WHOLE_FILE = 'the test file';

export type TestOrFile<Test> = Test | typeof WHOLE_FILE;
