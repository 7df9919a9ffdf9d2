import { diffCollections } from '../diff/diff-collections';
import { copyJson } from '../../util/json/copy-json';
import { print } from '../../util/json/print';
import { tag, tagOf } from '../../util/realms';
import { UsageError } from '../../util/text/usage-error';
import { blueprintOf } from './blueprint';
import { unknownStatus } from '../calls/call-doubts';
import type { LoggedCall } from '../calls/logged-call';
import type { CallResult } from '../tools/tool-runner';
import type { Engine } from './engine';
import { isRefusal } from './refusal';
import type { Call, World } from './types';

/** `run` is whatever the run that the world belongs to offers the adapters. */
export const insideOf = (world: unknown) => tagOf<{ engine: Engine; run?: object }>(world, 'world');

export function requireEngine(place: string, world: unknown): Engine {
  const engine = insideOf(world)?.engine;
  if (engine) return engine;
  const found = blueprintOf(world) ? 'a definition' : print(world);
  throw new UsageError(`${place} needs a world, from run.world or definition.create(), but got ${found}.`);
}

/** A call whose result `failed` takes for an error has returned too. */
export const hasReturned = ({ status, result }: Call) => status === 'ok' || result !== undefined;

/** The face of an engine that agents and tests see. */
export function expose(engine: Engine, run?: object): World {
  function submit<T>(name: string, args: unknown, read: (answer: CallResult) => T): Promise<T> {
    const answer: Promise<T> = engine.submit(name, args).then(read, (error: unknown) => {
      // A refusal is reported against its own test. Left unhandled, it would also fail whichever test is running.
      if (isRefusal(error)) answer.catch(() => {});
      throw error;
    });
    return answer;
  }

  function resultOf({ record, thrown }: CallResult): unknown {
    if (!hasReturned(record)) throw thrown;
    return record.result === undefined ? undefined : copyJson(record.result, { subject: 'The result' });
  }

  /** A test that reads a status which is only the likeliest may be passing on a guess. */
  function shown(call: LoggedCall): Call {
    const { record } = call;
    if (!call.observed || !record.unknown) return record;
    const doubted = <Value>(value: Value) => {
      engine.raise(unknownStatus('A check of world.calls', call));
      return value;
    };
    const status = { get: () => doubted(record.status), enumerable: true };
    const error = { get: () => doubted(record.error), enumerable: 'error' in record };
    return Object.freeze(Object.defineProperties({ ...record }, { status, error }));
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
      return engine.attempts.map(shown);
    },
    get state() {
      return engine.state;
    },
    get changes() {
      return [...engine.evidence.changes];
    },
    get diff() {
      const { start, end, collections, shape } = engine.evidence;
      return diffCollections(start, end, collections, shape);
    },
    get violations() {
      return [...engine.rules.violations];
    },
  };
  return tag(world, 'world', { engine, run });
}
