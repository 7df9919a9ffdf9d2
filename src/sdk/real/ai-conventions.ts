import { loadSdk } from '../load-sdk';
import { lazily, lazyContext, lentContext } from './connect';

type Fields = Partial<Record<string, unknown>>;

/** Where an SDK puts the model's arguments and id, and the app's context, in a call of `execute(input, options)`. */
interface Convention {
  read(input: unknown, options: unknown): { args: unknown; appContext: unknown; callId: unknown };
  write(args: unknown, options: object, tool: string): [input: unknown, options: object];
}

const fieldsOf = (value: unknown): Fields => (typeof value === 'object' && value !== null ? value : {});

const withGetters = (target: object, keys: string[], get: () => unknown) =>
  Object.defineProperties(target, Object.fromEntries(keys.map((key) => [key, { get, enumerable: true }])));

const contextIn = (...keys: string[]): Convention => ({
  read: (args, options) => ({
    args,
    appContext: keys.map((key) => fieldsOf(options)[key]).find((context) => context !== undefined),
    // Mastra passes the id under `agent`.
    callId: fieldsOf(options).toolCallId ?? fieldsOf(fieldsOf(options).agent).toolCallId,
  }),
  write: (args, options, tool) => [args, withGetters(options, keys, () => lentContext(tool))],
});

/** Mastra itself reads a symbol of the context, and `all`, at each call. Neither shows that the tool needs it. */
function mastraContext(tool: string): object {
  const all = lazily(() => fieldsOf(lentContext(tool)).all);
  const get = (_: object, key: PropertyKey): unknown =>
    typeof key === 'symbol' ? undefined : key === 'all' ? all : Reflect.get(lazyContext(tool), key);
  return new Proxy({}, { get });
}

const MASTRA: Convention = {
  ...contextIn('requestContext'),
  write: (args, options, tool) => [args, { ...options, requestContext: mastraContext(tool) }],
};

const EARLY_MASTRA: Convention = {
  read: (input, options) => ({
    args: fieldsOf(input).context,
    appContext: fieldsOf(input).runtimeContext,
    callId: fieldsOf(options).toolCallId,
  }),
  write: (context, options, tool) => [{ context, runtimeContext: lazyContext(tool) }, options],
};

export function conventionOf(tool: object): Convention {
  if (Symbol.for('mastra.core.tool.Tool') in tool) return MASTRA;
  // Before version 7 of `ai`, the option was `experimental_context`.
  if (!('mastra' in tool)) return contextIn('context', 'experimental_context');
  const { version = '0' } = loadSdk<{ version: string }>('@mastra/core/package.json') ?? {};
  return parseInt(version) < 1 ? EARLY_MASTRA : MASTRA;
}
