import * as timers from 'node:timers';
import { shared } from '../realms';

// Some runners' fake timers replace Node's module too. So these are taken once, by the first copy of this package to load.
export const { setTimeout, clearTimeout, setImmediate } = shared('real timers', () => ({ ...timers }));

export const sleep = (ms: number) => new Promise<void>((resolve) => setTimeout(resolve, ms));
/** Resolves in the next turn of the event loop. */
export const nextTurn = () => new Promise<void>((resolve) => setImmediate(resolve));
/** Waits with no turn of the event loop. */
export const sleepSync = (ms: number) => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
