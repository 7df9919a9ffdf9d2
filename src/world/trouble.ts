import type { Json } from '../json/json';
import type { Violation } from './types';

/** A mistake in the test's own code that came to light during a call. */
interface Mistake {
  /** A predicate's mistake leaves a rule or an invariant with no answer. A tool's also reaches its caller. */
  kind: 'predicate-mistake' | 'tool-mistake';
  message: string;
  call: number;
}

/** A call that came after the world had closed. It did not run. */
interface LateCall {
  kind: 'late';
  name: string;
  args: Json;
  objections: Violation[];
}

/** What is probably a mistake in the test, and has a valid use. */
export interface Warning {
  kind: 'warning';
  message: string;
}

/** What a world reports, as it happens, to whoever judges it. */
export type Trouble = Violation | Mistake | LateCall | Warning;
