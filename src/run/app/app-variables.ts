import { join } from 'node:path';
import { parseEnv } from 'node:util';
import type { Variables } from '../../edge/child/link';
import { statsOf } from '../../edge/paths';
import { variablesOfStores } from '../../edge/stores/shared-address';
import { disk } from '../../util/disk';
import type { CompiledServer } from './server-options';

/** With some of these, an app may take itself to be imported by a unit test, and not listen. Others differ from worker to worker. */
const OF_RUNNER = /^(JEST_\w+|TS_JEST|_*VITEST\w*|TINYPOOL_\w+|TEST|FORCE_COLOR|AGENT_SCENARIOS_\w+)$/;
/** In the order in which frameworks let one override another. */
const FILES = ['.env', '.env.development', '.env.production', '.env.test', '.env.local', '.env.development.local'];

/** A store's variable may be another world's, which would take the app's writes unseen. */
export function inheritedVariables(): Variables {
  const isKept = ([name, value]: [string, string | undefined]) =>
    !OF_RUNNER.test(name) && `${name}=${value}` !== 'NODE_ENV=test' && !variablesOfStores().has(name);
  return Object.fromEntries(Object.entries(process.env).filter(isKept).sort());
}

/** All that may give the app a credential, which the test's process does not know as one. The last overrides the others. */
export function variablesOf({ cwd, env = {} }: CompiledServer): Variables[] {
  const files = [process.cwd(), cwd].flatMap((folder) => FILES.map((name) => join(folder, name)));
  const inFiles = files
    .filter((file) => statsOf(file)?.isFile())
    .map((file) => parseEnv(disk.readFileSync(file, 'utf8')));
  return [...(inFiles as Variables[]), inheritedVariables(), env];
}
