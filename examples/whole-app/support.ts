import { scenario } from 'agent-scenarios';
// Before the app, which reads DATABASE_URL as it loads.
import { world } from './world';
import { POST } from './app/route';

// The SDK wants a key even when a script answers.
process.env.OPENAI_API_KEY ??= 'none';

const chat = (message: string) =>
  new Request('http://localhost/api/chat', {
    method: 'POST',
    headers: { 'x-customer': 'c-1' },
    body: JSON.stringify({ message }),
  });

export const shop = scenario.with({ world, agent: ({ request }) => POST(chat(request)) });
