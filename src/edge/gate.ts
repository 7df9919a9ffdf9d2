import { runInThisContext } from 'node:vm';
import { shared } from '../util/realms';
import { PACKAGE_ROOT } from '../util/text/package-root';
import type { Gate } from './hooks/install';

const { Socket: NodeSocket } = process.getBuiltinModule('node:net');

/**
 * The hooks on all ways out of this thread. There is one set, which stays, since a mock may have put its own over it.
 * Node loads it, and not the runner: a test file's copy of a module would see that file's mocks, and end with it.
 */
export const gate = () => shared('gate', load, NodeSocket);

function load(): Gate {
  return (requireOutside(`${PACKAGE_ROOT}/dist/edge/hooks.js`) as typeof import('./hooks/install')).installGate();
}

/** Loads a module by Node itself, once for all of a thread's test files. */
export function requireOutside(id: string): unknown {
  const { createRequire } = (runInThisContext('process') as NodeJS.Process).getBuiltinModule('node:module');
  return createRequire(__filename)(id);
}
