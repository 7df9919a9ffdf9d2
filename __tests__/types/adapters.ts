// The agents of the conformance test use each adapter with its SDK's own types, and no cast.
import '../adapters/fixtures/agents';
import { scenario } from 'agent-scenarios';
import { aiTools } from 'agent-scenarios/ai';
import { serve } from 'agent-scenarios/serve';
import { shop } from './shop';

scenario('a typed world fits', { world: shop, agent: async (run) => [aiTools(run.world), await serve(run)] });

// @ts-expect-error An adapter takes a run's world, and not its definition.
aiTools(shop);
