// What a scenario does to a world, and a plain test cannot. Only this file knows how a world works inside.
import { blueprintOf } from '../../src/world/blueprint';
import { Engine } from '../../src/world/engine';
import { expose, requireEngine } from '../../src/world/expose';
import { compileFaults, type Fault } from '../../src/world/faults';
import type { Trouble } from '../../src/world/trouble';
import type { Message } from '../../src/world/types';
import type { Withheld } from '../../src/world/withheld';
import type { Step } from './shop';
import type { Loose } from './worlds';

/** What the checks in src/expectations/ take in place of a world. */
export const inside = (world: unknown) => requireEngine('test', world);

/** A list that grows with all that the world reports from now on. */
export function troublesOf(world: unknown): Trouble[] {
  const troubles: Trouble[] = [];
  inside(world).hooks.onTrouble = (trouble) => void troubles.push(trouble);
  return troubles;
}

export const rulesOf = (definition: unknown) => blueprintOf(definition)!.rules;

export function withFaults(definition: unknown, ...faults: Fault[]): Loose {
  const blueprint = blueprintOf(definition)!;
  return expose(new Engine({ ...blueprint, faults: compileFaults('test', faults, blueprint.tools) }));
}

/** The calls that follow were asked for by one new model response. */
export function nextResponse(world: unknown): void {
  const response = {};
  inside(world).hooks.responseFor = () => response;
}

/** The user and the agent take turns, the user first. */
export function converse(world: unknown, ...texts: string[]): void {
  inside(world).messages = texts.map((content, at): Message => ({ role: at % 2 ? 'assistant' : 'user', content }));
}

export const endRun = (world: unknown) => inside(world).close('the run ended');

/** The model asks for a call, which never reaches the world's tool. */
export async function withhold(world: unknown, [name, args]: Step, how: Partial<Withheld> = {}): Promise<void> {
  await inside(world).submit(name, args, { error: 'It was not passed on.', ...how });
}
