import { shared } from '../../util/realms';
import { contextVariable } from '../../util/scope/context';

/** The use of the addresses that a test file's runs share. */
interface Turn {
  /** A test's own worlds stand aside for its runs, and wait for those of another test. */
  kind: 'run' | 'test';
  test: unknown;
}

const currentTurn = contextVariable<Turn>('turn');
const turns = () =>
  shared('turns', () => ({
    currentTest: undefined as (() => unknown) | undefined,
    active: new Set<Turn>(),
    waiting: new Map<Turn, () => void>(),
  }));

/** A store has given the app one address for all runs. Any run may use it, whatever its world, so all take turns. */
export function shareAddress(currentTest: () => unknown): void {
  turns().currentTest = currentTest;
}

export const isAddressShared = () => turns().currentTest !== undefined;

/** The running code is left over from a run whose turn has ended. */
export function isOutOfTurn(): boolean {
  const turn = currentTurn.get();
  return turn !== undefined && !turns().active.has(turn);
}

/** For a run, and for reference calls. What is done inside a turn needs none of its own. */
export async function inTurn<T>(work: () => Promise<T>): Promise<T> {
  if (!isAddressShared() || currentTurn.get()) return work();
  const turn: Turn = { kind: 'run', test: turns().currentTest?.() };
  const end = await take(turn);
  return currentTurn.run(turn, work).finally(end);
}

/** For a world that a test creates. Resolves to what ends the turn. One that all tests share leads only between turns. */
export async function takeTestTurn(): Promise<() => void> {
  const test = turns().currentTest?.();
  return test !== undefined && !currentTurn.get() ? take({ kind: 'test', test }) : () => {};
}

function take(turn: Turn): Promise<() => void> {
  const { active, waiting } = turns();
  const clash = (one: Turn, other: Turn) => one.test !== other.test || (one.kind === 'run' && other.kind === 'run');
  function admit(): void {
    for (const [next, begin] of waiting) {
      if ([...active].some((other) => clash(next, other))) continue;
      waiting.delete(next);
      active.add(next);
      begin();
    }
  }
  return new Promise((resolve) => {
    waiting.set(turn, () => resolve(() => (active.delete(turn), admit())));
    admit();
  });
}
