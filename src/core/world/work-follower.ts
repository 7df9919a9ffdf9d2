import { slotsOf } from '../../util/realms';

/** The part of a test file's watcher that a world itself calls. */
export interface WorkFollower<World> {
  /** Begins to follow the timers, requests and children that worlds' code starts. */
  followWork(): void;
  /** Finishes what a world that has just closed has left going. Gives nothing if there is nothing to wait for. */
  finishWork(world: World): Promise<void> | undefined;
}

export function workFollower<World>(): WorkFollower<World> | undefined {
  const join = slotsOf().get('join test file') as (() => unknown) | undefined;
  return ((slotsOf().get('test file') ?? join?.()) as { watcher: WorkFollower<World> } | undefined)?.watcher;
}
