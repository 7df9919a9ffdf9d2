import type { CallContext } from '../calls/call-context';
import type { ShapeOptions } from '../diff/shape';
import { copyJson, reusing } from '../../util/json/copy-json';
import { isRecord, type JsonObject } from '../../util/json/json';
import { print } from '../../util/json/print';
import { tagOf } from '../../util/realms';
import { suggest } from '../../util/text/suggest';
import { UsageError } from '../../util/text/usage-error';
import type { Allowed } from './effect';
import type { GuardedWorld, WorldGuard } from './guarded-world';
import type { CompiledRule } from '../rules/compile-rules';
import type { CompiledFault } from '../tools/faults';
import { applyRecipe } from '../state/apply-recipe';
import { checkStartingState, type Invariant } from '../rules/rule-checker';
import type { StoreTable } from '../state/store';

/** Everything that a world is made from, validated once and shared by all of its runs. */
export interface Blueprint extends CallContext {
  description: string | undefined;
  stores: StoreTable;
  /** The top-level keys of the state as declared, those set to `undefined` included. */
  names: readonly string[];
  shape: ShapeOptions;
  rules: readonly CompiledRule[];
  invariants: readonly Invariant[];
  faults: readonly CompiledFault[];
  now: string;
  seed: number;
  allowed: Allowed;
  /** The app that runs in its own process, as src/run/app reads it. */
  server?: object;
  /** The copy of that app whose starting data this has. */
  seededOn?: string;
  /** Makes the guard of one world's code. */
  guardOf(world: GuardedWorld<Blueprint>): WorldGuard;
  /** What the scenario's author wrote beside the state. No value in it is a credential by its field's name. */
  supplied?: readonly unknown[];
  /** This package has made its calls up, or makes them a second time, so they may write to nothing real. */
  isInvented?: true;
  /** Asked when a real tool reads the app's context in a call that no SDK is making. */
  appContextOf?(tool: string): unknown;
}

export const blueprintOf = (definition: unknown) => tagOf<Blueprint>(definition, 'definition');

/** Whether a world's runs go through code that knows nothing of `now` and `newId`, and so makes other ids and times in each. */
export const runsRealCode = ({ stores, tools }: Blueprint) =>
  stores.size > 0 ||
  tools.observesAll === true ||
  [...tools.values()].some(({ own }) => own && own.mode !== 'fake' && !own.isRemote);

export const STARTING_STATE = 'The starting state';

/** The same world from another starting state, which must keep the invariants. */
export function startingFrom(blueprint: Blueprint, state: unknown): Blueprint {
  const start = state === undefined ? blueprint.start : resolveState(blueprint, state);
  checkStartingState(start, blueprint.invariants);
  return { ...blueprint, start };
}

export function resolveState({ start, names }: Blueprint, state: unknown): JsonObject {
  if (typeof state === 'function') return applyRecipe(start, state as (draft: object) => unknown, STARTING_STATE);
  if (!isRecord(state)) {
    throw new UsageError(`${STARTING_STATE} must be an object of top-level keys or a recipe, not ${print(state)}.`);
  }
  const stray = names.length > 0 ? Object.keys(state).find((name) => !names.includes(name)) : undefined;
  if (stray !== undefined) {
    throw new UsageError(
      `${STARTING_STATE} sets ${print(stray)}, which the world's state lacks. ${suggest(stray, names)} ` +
        'To add a key, use a recipe.',
    );
  }
  return copyJson(
    { ...start, ...state },
    { subject: STARTING_STATE, frozen: true, reuse: reusing(start) },
  ) as JsonObject;
}
