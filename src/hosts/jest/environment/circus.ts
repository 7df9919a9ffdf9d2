import type { Circus } from '@jest/types';

export type EventHandler = (event: Circus.Event, state: Circus.State) => void | Promise<void>;

/** At `add_test`, which circus has heard first. */
export const addedTest = (state: Circus.State) => state.currentDescribeBlock.children.at(-1) as Circus.TestEntry;

export function testsIn(block: Circus.DescribeBlock): Circus.TestEntry[] {
  return block.children.flatMap((child) => (child.type === 'test' ? [child] : testsIn(child)));
}
