import { contextVariable } from '../../util/scope/context';
import type { Effect, Policy, Refusal, RelayAddress, SilentChild } from './effect';

/** What the gate asks about the code that is running. */
export interface Guard {
  /** With none, every effect is let through. A child gets the policy for no effect in particular. */
  policy(effect?: Effect): Policy | undefined;
  /** Fails the run, and gives the error for the code that tried. */
  refuse(refusal: Refusal | SilentChild): Error;
  /** Asked before the policy. It stops an effect by throwing. */
  screen?(effect: Effect): void;
  /** Hears of each effect that is let through. `isDeclared` says that the effect is real and unseen. */
  passed?(effect: Effect, isDeclared: boolean): void;
  /** The same for all guards of one world. */
  world?: object;
  /** The guard for a child that is started or sent a message now. With none, the child is left alone. */
  forChild?(kind: 'process' | 'thread'): Guard;
  /** Has the running code's run answer a child's connections. */
  openRelay?(): ChildRelay;
  /** Asked before a refusal. True for what is no doing of the app's, such as a compiler's cache. */
  excuses?(effect: Effect): boolean;
  /** In a child: where a new connection is to go. With `undefined`, it is checked as any other effect is. */
  route?(destination: string): RelayAddress | 'direct' | undefined;
  /** The code is a store's, so whatever it connects to is that store. */
  isStore?: boolean;
}

/** One child's use of the relay. */
export interface ChildRelay {
  /** What is added to the child's policy. */
  terms(): Partial<Policy>;
  /** Called before each of the child's requests is answered. */
  onRequest?: () => void;
  close(): void;
}

/** Set in a run, and anew for each call. `null` is this package's own work, for which nothing is asked. */
export const guards = (global?: object) => contextVariable<Guard | null>('guard', global);

export const unguarded = <Result>(work: () => Result) => guards().run(null, work);

/** A guard that lets everything through, unless `parts` stop it. */
export const openGuard = (parts: Partial<Guard>): Guard => ({
  policy: () => undefined,
  refuse: () => new Error('The effect was refused.'),
  ...parts,
});
