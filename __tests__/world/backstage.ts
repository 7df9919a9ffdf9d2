// What a scenario does to a world, and a plain test cannot. Only this file knows how a world works inside.
import { blueprintOf } from '../../src/core/world/blueprint';
import { Engine } from '../../src/core/world/engine';
import { expose, requireEngine } from '../../src/core/world/expose';
import { compileFaults, type Fault } from '../../src/core/tools/faults';
import type { WorldEvent, WorldFailure } from '../../src/core/world/events';
import type { Withheld } from '../../src/core/tools/withheld';
import type { Step } from './shop';
import type { Loose } from './worlds';

const inside = (world: unknown) => requireEngine('test', world);

/** What the checks in src/expectations/ take in place of a world. */
export const evidenceOf = (world: unknown) => inside(world).evidence;

/** A list that grows with all that the world reports from now on. */
export function reportsOf(world: unknown) {
  const reports: (WorldFailure | WorldEvent)[] = [];
  inside(world).scope.on('failure', ({ failure }) => reports.push(failure));
  inside(world).scope.on('warning', (warning) => reports.push(warning));
  return reports;
}

/** A world that nothing watches, so that its failures fail no test. */
export const unwatched = (definition: unknown): Loose => withFaults(definition);

export const rulesOf = (definition: unknown) => blueprintOf(definition)!.rules;

export function withFaults(definition: unknown, ...faults: Fault[]): Loose {
  const blueprint = blueprintOf(definition)!;
  return expose(new Engine({ ...blueprint, faults: compileFaults('test', faults, blueprint) }));
}

/** The calls that follow were asked for by one new model response. */
export function nextResponse(world: unknown): void {
  const response = {};
  inside(world).scope.on('call', ({ attempt }) => (attempt.response = response));
}

const spoken = new WeakMap<object, number>();

/** The whole conversation so far, in which the user and the agent take turns, the user first. */
export function converse(world: object, ...texts: string[]): void {
  for (const [at, content] of [...texts.entries()].slice(spoken.get(world)))
    inside(world).scope.emit({ kind: 'message', message: { role: at % 2 ? 'assistant' : 'user', content } });
  spoken.set(world, texts.length);
}

export const endRun = (world: unknown) => inside(world).close('the run ended');

/** The model asks for a call, which never reaches the world's tool. */
export async function withhold(world: unknown, [name, args]: Step, how: Partial<Withheld> = {}): Promise<void> {
  await inside(world).submit(name, args, { withheld: { error: 'It was not passed on.', ...how } });
}
