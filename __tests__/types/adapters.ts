// The agents of the conformance test use each adapter with its SDK's own types, and no cast.
import '../adapters/fixtures/agents';
import { scenario } from 'agent-scenarios';
import { aiTools } from 'agent-scenarios/ai';
import { chatTools } from 'agent-scenarios/openai';
import { serve } from 'agent-scenarios/serve';
import OpenAI from 'openai';
import { shop } from './shop';

scenario('a typed world fits', { world: shop, agent: async (run) => [aiTools(run.world), await serve(run)] });

// @ts-expect-error An adapter takes a run's world, and not its definition.
aiTools(shop);

void new OpenAI().chat.completions.parse({ model: 'm', messages: [], tools: chatTools(shop.create()) });
