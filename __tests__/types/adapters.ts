// The agents of the conformance test use each adapter with its SDK's own types, and no cast.
import '../adapters/fixtures/agents';
import { scenario } from 'agent-scenarios';
import { aiTools } from 'agent-scenarios/ai';
import { langchainTools } from 'agent-scenarios/langchain';
import { chatTools, responsesTools } from 'agent-scenarios/openai';
import { serve } from 'agent-scenarios/serve';
import OpenAI from 'openai';
import { shop } from './shop';

scenario('a typed world fits', { world: shop, agent: async (run) => [aiTools(run.world), await serve(run)] });

// @ts-expect-error An adapter takes a run's world, and not its definition.
aiTools(shop);

const world = shop.create();
void new OpenAI().chat.completions.parse({ model: 'm', messages: [], tools: chatTools(world, { strict: true }) });
void new OpenAI().responses.parse({ model: 'm', input: '', tools: responsesTools(world, { strict: true }) });
langchainTools(world, { strict: true });
