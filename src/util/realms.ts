// All that must cross a boundary of Jest's. The environment, each test file, each `jest.resetModules()` and each entry
// point load a copy of this package, so neither a module's variables nor `instanceof` reach from one to the next.

const KEY = Symbol.for('agent-scenarios');

/** What is kept on a test file's global object. */
type Slot =
  /** What the environment offers the sandbox. Only the environment can fail a test from outside. */
  | 'environment'
  /** The host, pool, settings and watcher of the file's scenarios, which outlive `jest.resetModules()`. */
  | 'test file'
  /** What looks for the host, and makes the above once there is one. */
  | 'join test file'
  /** The async context, which says what run some code belongs to. The environment's hook on `fetch` reads it. */
  | 'context'
  /** Node's timers, as they were before a test could fake them. */
  | 'real timers'
  /** What a host that starts before the test file offers the package, and the id of its main process. */
  | 'host'
  | 'runner process'
  /** The hooks on `fetch`, so that none is put in front of another. */
  | 'fetch hooks'
  /** The servers that the test file has started, which the gate hears of. */
  | 'own servers'
  /** On Node's class of sockets: the hooks on all ways out. */
  | 'gate'
  /** What gives the gate a guard for the file's code that is in no run. */
  | 'outside guard'
  /** The hosts that service stores stand in for, and the server that answers for them. */
  | 'services'
  | 'service server'
  /** The server that answers children's connections, and the file's connection to the process that keeps apps running. */
  | 'relay'
  | 'apps'
  | 'keeper began'
  /** The ports on which stores listen, and what decides on a connection to any other PostgreSQL. */
  | 'store addresses'
  | 'other servers'
  /** Who has the use of the addresses that runs share, and the variables that were set to those. */
  | 'turns'
  | 'variables'
  | 'watched variables'
  /** The worlds of the runs in progress, which the app's own tools and stores must know of. */
  | 'running worlds'
  | 'latest worlds'
  /** The test file's mocks, which its own code tells of, and the modules that it has mocked for `import`. */
  | 'mocks'
  | 'mocked for import'
  /** The SDKs as `import` gives them, which an adapter's ES module hands to its CommonJS. */
  | 'imported SDKs';

/** What an object of this package's says of itself. */
type Tag =
  /** Errors, which one copy throws and another classifies. */
  | 'usage error'
  | 'refusal'
  /** Their insides, for `scenario()`, the matchers and the adapters. */
  | 'definition'
  | 'world'
  /** A tool that `realTools` has described, one of the app's that it has connected, and a store of this package's. */
  | 'own tool'
  | 'connected'
  | 'own store'
  /** A run's `server`, for `capture`, which signs a browser in as the same user. */
  | 'sign-in'
  /** A large table that is a few rows laid over another. */
  | 'layered table'
  /** A test environment class that has been extended already. */
  | 'environment class'
  /** The method of Jest's transformer that has our last step. */
  | 'loading hook'
  /** The function of a scenario's test, which the environment finds among all tests. */
  | 'scenario test';

/** The one variable by which Jest's main process tells its workers how it was started, and where the journal is. */
export const INVOCATION_VARIABLE = 'AGENT_SCENARIOS_INVOCATION';

/** A `Map`, since Jest deletes the properties of globals when a file ends, and late calls still need these. */
export function slotsOf(global: object = globalThis): Map<Slot, unknown> {
  if (!Object.hasOwn(global, KEY)) Object.defineProperty(global, KEY, { value: new Map(), configurable: true });
  return (global as { [KEY]: Map<Slot, unknown> })[KEY];
}

/** The slots that the package's modules hold on to, or that are the same for every test file. */
const LASTING: readonly Slot[] = ['join test file', 'context', 'fetch hooks', 'real timers', 'imported SDKs'];

/** For a runner that gives several test files one global object. Returns whether the last had a use for the package. */
export function forgetTestFile(): boolean {
  const slots = slotsOf();
  const wasUsed = slots.has('test file');
  for (const slot of slots.keys()) if (!LASTING.includes(slot)) slots.delete(slot);
  return wasUsed;
}

export function shared<T>(slot: Slot, make: () => T, global?: object): T {
  const slots = slotsOf(global);
  if (!slots.has(slot)) slots.set(slot, make());
  return slots.get(slot) as T;
}

export function tag<Target extends object>(target: Target, kind: Tag, value: unknown = true): Target {
  return Object.defineProperty(target, KEY, { value: { [kind]: value } });
}

export function tagOf<T = true>(target: unknown, kind: Tag): T | undefined {
  return (target as { [KEY]?: Partial<Record<Tag, T>> } | null | undefined)?.[KEY]?.[kind];
}
