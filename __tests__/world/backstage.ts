// What a scenario does to a world, and a plain test cannot. Only this file knows how a world works inside.
import type { Json } from '../../src/util/json/json';
import { blueprintOf } from '../../src/core/world/blueprint';
import { Engine } from '../../src/core/world/engine';
import { expose, requireEngine } from '../../src/core/world/expose';
import { compileFaults, type Fault } from '../../src/core/tools/faults';
import type { WorldEvent, WorldFailure } from '../../src/core/world/events';
import type { Step } from './shop';
import type { Loose } from './worlds';

const inside = (world: unknown) => requireEngine('test', world);

/** What the checks in src/expectations/ take in place of a world. */
export const evidenceOf = (world: unknown) => inside(world).evidence;

/** A list that grows with all that the world reports from now on. */
export function reportsOf(world: unknown) {
  const reports: (WorldFailure | WorldEvent)[] = [];
  inside(world).scope.on('failure', ({ failure }) => reports.push(failure));
  inside(world).scope.on('doubt', (doubt) => reports.push(doubt));
  return reports;
}

/** A world that nothing watches, so that its failures fail no test. */
export const unwatched = (definition: unknown): Loose => withFaults(definition);

export const rulesOf = (definition: unknown) => blueprintOf(definition)!.rules;

export function withFaults(definition: unknown, ...faults: Fault[]): Loose {
  const blueprint = blueprintOf(definition)!;
  return expose(new Engine({ ...blueprint, faults: compileFaults('test', faults, blueprint) }));
}

/** One new answer of the model's asks for these calls. */
export function askFor(world: unknown, ...steps: Step[]): void {
  const answer = {};
  for (const [position, [name, args = {}]] of steps.entries())
    inside(world).append({ kind: 'asked', name, args: args as Json, answer, position, isOffered: true });
}

const spoken = new WeakMap<object, number>();

/** The whole conversation so far, in which the user and the agent take turns, the user first. */
export function converse(world: object, ...texts: string[]): void {
  for (const [at, content] of [...texts.entries()].slice(spoken.get(world)))
    inside(world).scope.emit({ kind: 'message', message: { role: at % 2 ? 'assistant' : 'user', content } });
  spoken.set(world, texts.length);
}

export const endRun = (world: unknown) => inside(world).close('the run ended');

/** An SDK says that it has held a call back. */
export const hold = (world: unknown, [name, args]: Step) => inside(world).report({ kind: 'held', name, args });

/** A world in which the scenario expects these calls to be held back. */
export const blocking = (definition: unknown, ...blocked: { tool: string; args?: unknown }[]): Loose =>
  expose(new Engine({ ...blueprintOf(definition)!, blocked }));
