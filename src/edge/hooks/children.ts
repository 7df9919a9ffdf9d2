// What processes and worker threads have in common.
import { newLink, report, type Link } from '../child/link';
import type { CommandEffect, Policy } from '../../core/world/effect';
import type { Guard } from '../../core/world/guard';
import { check, currentGuard, unchecked, watched } from './checkpoint';
import { WatchedChild } from './watched-child';

export const STARTED_UNWATCHED =
  'It was started where it could not be watched: in a plain test, or before agent-scenarios was imported.';

interface Watching {
  link: Link;
  policy: Policy | undefined;
  /** Absent within a child, whose own children report to the same run. */
  child?: WatchedChild;
  started(expected: string | undefined): void;
}

export function startWatching(guard: Guard, isBlocking = false): Watching {
  const inherited = [...watched].find((each) => each.guard() === guard)?.folder;
  const child = inherited === undefined ? new WatchedChild(guard, { isBlocking }) : undefined;
  const policy = child ? child.policy : guard.policy();
  const link = newLink(inherited ?? child?.folder ?? '', policy);
  function started(program: string | undefined): void {
    if (program === undefined) return;
    unchecked(() => report(link.folder, { kind: 'started', id: link.id, program }));
    if (child) child.ownId = link.id;
  }
  return { link, policy, child, started };
}

/** A message makes a child act, so it is held to the policy as a start is. */
export function checkMessage(
  unwatched: () => CommandEffect[],
  child: WatchedChild | undefined,
  kind: 'process' | 'thread',
) {
  const guard = currentGuard();
  for (const effect of guard?.policy() ? unwatched() : []) check({ ...effect, action: 'send a message to' }, guard);
  const ofChild = child && guard?.forChild?.(kind);
  if (ofChild) child.follow(ofChild);
}
