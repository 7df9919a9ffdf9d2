import { requireEngine } from '../core/world/expose';
import type { Call, World } from '../core/world/types';

/** A tool may be called by hand, with anything in place of what its SDK would pass. */
export const originOf = (callId: unknown) => (typeof callId === 'string' && callId !== '' ? { callId } : undefined);

/** As `world.call`, with the id that the model gave the call. */
export function callWithId(world: World, name: string, args: unknown, callId: unknown): Promise<Call> {
  return requireEngine('An adapter', world)
    .submit(name, args, originOf(callId))
    .then(({ record }) => record);
}
