// Where every hook brings its effect.
import { callSitesAbove } from '../../util/text/stack';
import { decide } from '../decide';
import type { Effect, Policy } from '../../core/world/effect';
import type { Guard } from '../../core/world/guard';

/** A test file, or all of a child. */
export interface Watched {
  global: object;
  guard(): Guard | undefined;
  /** Of a child: the folder through which it reports, as its own children then do. */
  folder?: string;
}

export const watched = new Set<Watched>();

/** Jest's transforms and this package's. They write caches and start compilers when a run imports a module. */
const COMPILER = /[\\/](@jest[\\/]transform[\\/]|dist[\\/]jest[\\/](transformer|resolver)\.js$)/;
/** Compilers call themselves deeply. */
const MAX_FRAMES = 500;

let isDeciding = false;

export function currentGuard(): Guard | undefined {
  if (isDeciding) return undefined;
  for (const each of watched) {
    const guard = each.guard();
    if (guard) return guard;
  }
  return undefined;
}

/** For the gate's own files. */
export function unchecked<Result>(work: () => Result): Result {
  const was = isDeciding;
  isDeciding = true;
  try {
    return work();
  } finally {
    isDeciding = was;
  }
}

export const isCompiling = (): boolean =>
  callSitesAbove(isCompiling, MAX_FRAMES).some((site) => COMPILER.test(site.getFileName() ?? ''));

/** For each watched child, what lists the servers that it has started. */
export const childServers = new Set<() => string[]>();

/** mock-fs answers below the functions that are hooked, and marks Node's binding while it does. With no mark, the effect is refused. */
function isOnMockedDisk(effect: Effect): boolean {
  const { binding } = process as { binding?(name: string): object };
  return effect.kind === 'file' && !effect.isSqlite && '_mockedBinding' in (binding?.('fs') ?? {});
}

/** Throws for an effect that must not happen. */
export function check(effect: Effect, guard = currentGuard()): void {
  if (!guard) return;
  guard.screen?.(effect);
  const policy = guard.policy(effect);
  const decideBy = (given: Policy) => unchecked(() => decide(effect, given));
  let decision = policy ? decideBy(policy) : 'own';
  if (policy && effect.kind === 'network' && decision === 'undeclared')
    decision = decideBy({ ...policy, servers: [...childServers].flatMap((list) => list()) });
  if (decision === 'own' || decision === 'declared') guard.passed?.(effect, decision === 'declared');
  else if (!isCompiling() && !isOnMockedDisk(effect) && !unchecked(() => guard.excuses?.(effect)))
    throw guard.refuse({ effect, reason: decision });
}

/** Tells of each that is refused, so that one try shows all that must be declared. */
export function checkAll(effects: readonly Effect[], guard = currentGuard()): void {
  const [first] = effects.flatMap((effect) => refusalOf(() => check(effect, guard)) ?? []);
  if (first) throw first;
}

/** As `check`, for a hook that must hand the error on in its function's own way. */
export function refusalOf(work: () => void): Error | undefined {
  try {
    work();
    return undefined;
  } catch (error) {
    return error as Error;
  }
}
