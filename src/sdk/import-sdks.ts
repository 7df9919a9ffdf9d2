import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { shared } from '../util/realms';

// These SDKs have one copy for `require()` and another for `import`, and neither knows the other's tools or errors.
// So an adapter that is imported gets the copy that the app imports. build.js writes the ES modules that call this.

export const inAgentsCore = (id: string) =>
  require.resolve(id, { paths: [dirname(require.resolve('@openai/agents'))] });
export const AGENTS_INTERNALS = '@openai/agents-core/utils/internal';
/** The SDK exports no way to it. */
export const agentsRegistry = () => join(dirname(inAgentsCore('@openai/agents-core')), 'agentToolSourceRegistry.js');

const twinOf = (file: string) => pathToFileURL(file.replace(/\.js$/, '.mjs')).href;

const MODULES = {
  langchain: { 'langchain tools': () => '@langchain/core/tools' },
  'openai-agents': {
    agents: () => '@openai/agents',
    'agents internals': () => twinOf(inAgentsCore(AGENTS_INTERNALS)),
    'agents registry': () => twinOf(agentsRegistry()),
  },
};

type Adapter = keyof typeof MODULES;
type Name = { [Each in Adapter]: keyof (typeof MODULES)[Each] }[Adapter];

const modules = () => shared('imported SDKs', () => new Map<string, unknown>());

/** There is none where the adapter was required. */
export const imported = <Module>(name: Name) => modules().get(name) as Module | undefined;

export async function importSdks(adapter: Adapter, load: (id: string) => Promise<unknown>): Promise<void> {
  for (const [name, locate] of Object.entries<() => string>(MODULES[adapter])) {
    try {
      modules().set(name, await load(locate()));
    } catch {
      // Older releases lack some. The adapter says what it needs, and has met any error in loading the other copy.
    }
  }
}
