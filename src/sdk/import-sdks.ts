import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { shared } from '../util/realms';

// These SDKs have one copy for `require()` and another for `import`, and neither knows the other's tools or errors.
// So an adapter that is imported gets the copy that the app imports. scripts/build.js writes the ES modules that call this.

function inAgentsCore(file: string): string {
  const main = require.resolve('@openai/agents-core', { paths: [dirname(require.resolve('@openai/agents'))] });
  return join(dirname(main), file);
}

/** The CommonJS files of the OpenAI Agents SDK that are not public. real/agents-sdk.ts checks what they export. */
export const AGENTS_INTERNALS = {
  'agents internals': () => inAgentsCore('utils/internal.js'),
  'agents registry': () => inAgentsCore('agentToolSourceRegistry.js'),
};

const asModule = (file: string) => pathToFileURL(file.replace(/\.js$/, '.mjs')).href;

const MODULES = {
  langchain: { 'langchain tools': () => '@langchain/core/tools' },
  'openai-agents': {
    agents: () => '@openai/agents',
    'agents internals': () => asModule(AGENTS_INTERNALS['agents internals']()),
    'agents registry': () => asModule(AGENTS_INTERNALS['agents registry']()),
  },
};

const modules = () => shared('imported SDKs', () => new Map<string, unknown>());

/** An SDK's ES module. There is none where the adapter was required. */
export const imported = <Module>(name: string) => modules().get(name) as Module | undefined;

export async function importSdks(adapter: keyof typeof MODULES, load: (id: string) => Promise<unknown>): Promise<void> {
  for (const [name, locate] of Object.entries<() => string>(MODULES[adapter])) {
    try {
      modules().set(name, await load(locate()));
    } catch {
      // Older releases lack some. The adapter says what it needs, and has met any error in loading the other copy.
    }
  }
}
