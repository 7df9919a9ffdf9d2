import { defineWorld, scenario } from 'agent-scenarios';
import { realTools } from 'agent-scenarios/ai';
// Before the app, which reads DATABASE_URL as it loads.
import { db } from './database';
import { supportAgent } from './app/agent';
import { tools } from './app/tools';

// The SDK wants a key even when a script answers.
process.env.OPENAI_API_KEY ??= 'none';

const shop = defineWorld({
  state: { emails: [] as { to: string }[] },
  stores: { db },
  tools: realTools(tools, { real: 'all', fake: { send_email: ({ to }, { state }) => void state.emails.push({ to }) } }),
});

export const support = scenario.with({ world: shop, agent: ({ request }) => supportAgent(request) });
