/** The parts of jest-circus's events and state that the environment uses, the same in Jest 29 and 30. */
export interface CircusTest {
  type: 'test';
  concurrent: boolean;
  fn: (this: unknown, ...args: unknown[]) => unknown;
  mode?: 'skip' | 'only' | 'todo';
  errors: unknown[];
  asyncError: Error;
}

export interface CircusHook extends Pick<CircusTest, 'fn'> {
  type: 'beforeAll' | 'beforeEach' | 'afterEach' | 'afterAll';
}

interface CircusBlock {
  type: 'describeBlock';
  children: (CircusBlock | CircusTest)[];
}

export interface CircusEvent {
  name: string;
  test?: CircusTest;
  hook?: CircusHook;
  asyncError?: Error;
  error?: unknown;
  /** In Jest 30, for an unhandled rejection. */
  promise?: object;
}

export interface CircusState {
  rootDescribeBlock: CircusBlock;
  currentDescribeBlock: CircusBlock;
  maxConcurrency: number;
  unhandledErrors: unknown[];
}

export type EventHandler = (event: CircusEvent, state: CircusState) => void | Promise<void>;

/** At `add_test`, which circus has heard first. */
export const addedTest = (state: CircusState) => state.currentDescribeBlock.children.at(-1) as CircusTest;

export function testsIn(block: CircusBlock): CircusTest[] {
  return block.children.flatMap((child) => (child.type === 'test' ? [child] : testsIn(child)));
}
