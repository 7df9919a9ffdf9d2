import { runInThisContext } from 'node:vm';
import type { OptionKind } from '../../util/json/check-options';
import { isRecord } from '../../util/json/json';
import { shared } from '../../util/realms';
import { watchedVariables } from '../../util/text/secrets';
import { UsageError } from '../../util/text/usage-error';
import { shareAddress } from '../../core/world/turns';
import { currentWatcher } from '../../core/world/watcher';

/** A variable's name, or a function that gives variables their values. */
export type EnvOption = string | ((address: string) => Record<string, string>);

const realVariables = () => (runInThisContext('process') as NodeJS.Process).env;

/** The variables that this test file's stores have set. */
export const variablesOfStores = () => shared('variables', () => new Set<string>());

const isName = (name: unknown) => typeof name === 'string' && /^[^=\s\0]+$/.test(name);

export const ENV: OptionKind = [
  'the name of a variable, or a function: (address) => ({ NAME: value })',
  (value) => isName(value) || typeof value === 'function',
];

export const writtenOutsideRun = (place: string, tables: readonly string[]) =>
  `The address of ${place} was written to outside any run, in ${tables.join(', ')}, and no run can see that. ` +
  'Put starting data in "setup", and await all work before the agent returns.';

/** Why the app may use a database that is not the store's. */
export const whyOtherDatabase = (place: string, variables: readonly string[]) =>
  variables.length === 0
    ? `Give ${place} "env", the variable that holds the address. If a mock is to hand over its client, that mock has not taken effect.`
    : `Import the file that makes the store before the app, so that it has set ${variables.join(' and ')} by then. Check that the app reads no other variable, and that no .env file overrides it.`;

export function variablesFor(place: string, env: EnvOption, address: string): Record<string, string> {
  const values: unknown = typeof env === 'string' ? { [env]: address } : env(address);
  const entries = isRecord(values) ? Object.entries(values) : [];
  // The values are not quoted, since they hold a password.
  if (entries.length === 0 || entries.some(([name, value]) => !isName(name) || typeof value !== 'string'))
    throw new UsageError(
      `${place}: the function "env" must return the variables' texts, as in { DATABASE_URL: address }.`,
    );
  return values as Record<string, string>;
}

/** Gives the app one address for all of this file's runs, which therefore take turns. Returns the variables' names. */
export function setVariables(place: string, env: EnvOption, address: string): string[] {
  const entries = Object.entries(variablesFor(place, env, address));
  shareAddress(() => currentWatcher()?.currentTest());
  // A test file has a copy of the variables, and a child process inherits the real ones.
  const real = realVariables();
  const first = variablesOfStores();
  for (const [name, value] of entries) {
    for (const variables of new Set([process.env, real])) {
      const old = variables[name];
      const putBack = () => (old === undefined ? delete variables[name] : (variables[name] = old));
      if (!first.has(name)) currentWatcher()?.onFileEnd(putBack);
      variables[name] = value;
    }
    first.add(name);
  }
  return entries.map(([name]) => name);
}

/** Tells whether any of them has been read from now on. An app that loaded earlier has opened another file, and nothing else shows that. */
export function watchVariables(names: readonly string[]): () => boolean {
  const [{ env }, watched] = [process, watchedVariables()];
  let wasRead = false;
  function read(name: string, value: string | undefined): string | undefined {
    wasRead ||= names.includes(name);
    return value;
  }
  // Node's own variables take no getter.
  if (env === realVariables()) {
    for (const name of names) watched.add(name);
    const set = (_: object, name: string, value: string) => Reflect.set(env, name, value);
    const watching = (process.env = new Proxy<NodeJS.ProcessEnv>(env, {
      get: (_, name: string) => read(name, env[name]),
      set,
    }));
    currentWatcher()?.onFileEnd(() => process.env === watching && (process.env = env));
    return () => wasRead;
  }
  for (const name of names) {
    const [value, usual] = [env[name], { configurable: true, enumerable: true }];
    const set = (next: unknown) => {
      watched.delete(name);
      Object.defineProperty(env, name, { ...usual, writable: true, value: next });
    };
    Object.defineProperty(env, name, { ...usual, set, get: () => read(name, value) });
    watched.add(name);
  }
  // On Windows, Jest reads its copy of the variables past any getter.
  Reflect.get(env, names[0] ?? '');
  if (!wasRead) return () => true;
  wasRead = false;
  return () => wasRead;
}
