import { join } from 'node:path';
import { agentScenarios } from 'agent-scenarios/vitest';

// The same test files as under Jest. A project that has installed the package needs only the plugin.
export default { plugins: [agentScenarios()], test: { root: join(import.meta.dirname, '..'), dir: 'examples' } };
