import { copyJson } from '../../util/json/copy-json';
import { tag, tagOf } from '../../util/realms';
import { currentRun } from '../../run/run-context';
import { UsageError } from '../../util/text/usage-error';
import { currentEngine } from '../../core/world/current-world';
import { worldInUse, type Engine } from '../../core/world/engine';
import { hasReturned } from '../../core/world/expose';
import type { OwnCall } from '../../core/tools/own-tool';
import { originOf } from '../call-with-id';
import { PLACE } from './declare-tools';

/** Puts `wrap(own)` in place of a tool's method, unless that has been done, and gives the app's own method. */
export function connect<Method extends object>(
  { tool, name, method }: { tool: object; name: string; method: string },
  wrap: (own: Method) => Method,
): Method {
  const found = Reflect.get(tool, method) as Method;
  const own = tagOf<Method>(found, 'connected');
  if (own) return own;
  if (!Reflect.set(tool, method, tag(wrap(found), 'connected', found)))
    throw new UsageError(`${PLACE}: ${name} is frozen, so its calls cannot be seen. Do not freeze it.`);
  noteOffers(tool, name);
  return found;
}

/** An SDK that reads what describes a tool during a run has this very object. */
function noteOffers(tool: object, name: string): void {
  const key = 'inputSchema' in tool ? 'inputSchema' : 'description';
  const field = Object.getOwnPropertyDescriptor(tool, key);
  if (!field?.writable) return;
  let value: unknown = field.value;
  function get(): unknown {
    currentRun.get()?.emit({ kind: 'connected', name });
    return value;
  }
  Reflect.defineProperty(tool, key, { get, set: (next: unknown) => (value = next) });
}

/** A tool's failure that the app has turned into an answer for the model. */
export class HandledError extends Error {
  constructor(
    readonly answer: unknown,
    words = answer,
  ) {
    super(typeof words === 'string' ? words : JSON.stringify(words));
  }
}

/** The world that a call of the app's tool must go through, if there is one. */
export const worldFor = (name: string) =>
  currentEngine(`The tool ${name}`, ({ tools }) => tools.get(name)?.own !== undefined);

/** For a call that no SDK is making. It is to be read only when the tool asks, since a world goes by whether it did. */
export const lentContext = (name: string): unknown => worldInUse.get()?.blueprint.appContextOf?.(name);

/** As `lentContext`, for an SDK that copies a call's options, and so would ask on the tool's behalf. */
export const lazyContext = (name: string) => lazily(() => lentContext(name));

/** Stands for an object, which is asked for only when a member is used. */
export function lazily(ask: () => unknown): object {
  const read = () => (ask() ?? {}) as object;
  function get(_: object, key: PropertyKey): unknown {
    const value: unknown = Reflect.get(read(), key);
    return typeof value === 'function' ? value.bind(read()) : value;
  }
  function getOwnPropertyDescriptor(_: object, key: PropertyKey) {
    const field = Object.getOwnPropertyDescriptor(read(), key);
    return field && { ...field, configurable: true };
  }
  const has = (_: object, key: PropertyKey) => key in read();
  return new Proxy({}, { get, has, getOwnPropertyDescriptor, ownKeys: () => Reflect.ownKeys(read()) });
}

/** Resolves to what the SDK is to get: the real result itself, or a copy of a fake's. */
export async function callThrough(
  engine: Engine,
  name: string,
  args: unknown,
  { callId, ...call }: OwnCall & { callId: unknown },
): Promise<unknown> {
  const tool = engine.blueprint.tools.get(name);
  if (!tool && engine.blueprint.tools.observesAll) return call.perform();
  if (!tool) engine.fail(`The app's tool ${name} was called in a world that lacks it. Add it with realTools().`);
  const { record, thrown, returned } = await engine.submit(name, args, originOf(callId), call);
  if (!hasReturned(record)) throw thrown;
  if (tool?.own && tool.own.mode !== 'fake') return returned;
  return record.result === undefined ? undefined : copyJson(record.result, { subject: 'The result' });
}
