import { defineWorld, scenario } from 'agent-scenarios';
import { realTools } from 'agent-scenarios/ai';
import { supportAgent } from './app/agent';
import { tools } from './app/tools';
import { db } from './database';

jest.mock('./app/pool', () => ({ pool: require('./database').db.client }));
// The SDK wants a key even when a script answers.
process.env.OPENAI_API_KEY ??= 'none';

const shop = defineWorld({
  state: { emails: [] as { to: string }[] },
  stores: { db },
  tools: realTools(tools, { real: 'all', fake: { send_email: ({ to }, { state }) => void state.emails.push({ to }) } }),
});

export const support = scenario.with({ world: shop, agent: ({ request }) => supportAgent(request) });
