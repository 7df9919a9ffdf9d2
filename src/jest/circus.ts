/** The parts of jest-circus's events and state that the environment uses, the same in Jest 29 and 30. */
export interface CircusTest {
  type: 'test';
  concurrent: boolean;
  fn: (this: unknown, ...args: unknown[]) => unknown;
  errors: unknown[];
  asyncError: Error;
}

interface CircusBlock {
  type: 'describeBlock';
  children: (CircusBlock | CircusTest)[];
}

export interface CircusEvent {
  name: string;
  test?: CircusTest;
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

export function testsIn(block: CircusBlock): CircusTest[] {
  return block.children.flatMap((child) => (child.type === 'test' ? [child] : testsIn(child)));
}
