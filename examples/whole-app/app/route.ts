import { openai } from '@ai-sdk/openai';
import { stepCountIs, streamText } from 'ai';
import { sql } from './db';
import { toolsFor } from './tools';

export async function POST(request: Request): Promise<Response> {
  const customer = request.headers.get('x-customer');
  if (!customer) return new Response('Sign in first.', { status: 401 });
  const { message } = (await request.json()) as { message: string };
  await sql`INSERT INTO messages (customer, content) VALUES (${customer}, ${message})`;

  return streamText({
    model: openai.chat(process.env.EXAMPLE_MODEL || 'gpt-4o-mini'),
    system: "You help a shop's customers with their orders. Use the tools, and answer in one sentence.",
    prompt: message,
    tools: toolsFor(customer),
    stopWhen: stepCountIs(6),
  }).toUIMessageStreamResponse();
}
