import { diffCollections } from '../diff/diff-collections';
import { copyJson } from '../json/copy-json';
import { print } from '../json/print';
import { UsageError } from '../text/usage-error';
import { blueprintOf } from './blueprint';
import type { Answer, Engine } from './engine';
import { isRefusal } from './refusal';
import type { World } from './types';

const ENGINE = Symbol.for('agent-scenarios.engine');

export function requireEngine(place: string, world: unknown): Engine {
  const engine = (world as { [ENGINE]?: Engine } | null | undefined)?.[ENGINE];
  if (engine) return engine;
  const found = blueprintOf(world) ? 'a definition' : print(world);
  throw new UsageError(`${place} needs a world, from run.world or definition.create(), but got ${found}.`);
}

/** The top-level keys that the state was declared with, started with or has now. */
export function collectionNames({ blueprint, state }: Engine): string[] {
  return [...new Set([...blueprint.names, ...Object.keys(blueprint.start), ...Object.keys(state)])];
}

/** The face of an engine that agents and tests see. */
export function expose(engine: Engine): World {
  function submit<T>(name: string, args: unknown, read: (answer: Answer) => T): Promise<T> {
    const answer: Promise<T> = engine.submit(name, args).then(read, (error: unknown) => {
      // A refusal is reported against its own test. Left unhandled, it would also fail whichever test is running.
      if (isRefusal(error)) answer.catch(() => {});
      throw error;
    });
    return answer;
  }

  function resultOf({ record, thrown }: Answer): unknown {
    if (record.status !== 'ok') throw thrown;
    return record.result === undefined ? undefined : copyJson(record.result, { subject: 'The result' });
  }

  const tools = [...engine.blueprint.tools.keys()].map((name) => [
    name,
    (args: unknown) => submit(name, args, resultOf),
  ]);
  const world: World = {
    // With no prototype, so that `tools[nameFromTheModel]` finds only tools.
    tools: Object.setPrototypeOf(Object.fromEntries(tools), null) as World['tools'],
    call: (name, args) => submit(String(name), args, (answer) => answer.record),
    get calls() {
      return engine.attempts.map(({ record }) => record);
    },
    get state() {
      return engine.state;
    },
    get changes() {
      return [...engine.changes];
    },
    get diff() {
      return diffCollections(engine.blueprint.start, engine.state, collectionNames(engine), engine.shape);
    },
    get violations() {
      return [...engine.referee.violations];
    },
  };
  return Object.defineProperty(world, ENGINE, { value: engine });
}
