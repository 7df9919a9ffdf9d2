import { openai } from '@ai-sdk/openai';
import { generateText, stepCountIs } from 'ai';
import { tools } from './tools';

const system = "You work at a shop's help desk. Look an order up before you change it. Confirm a return by email.";

export async function supportAgent(prompt: string): Promise<string> {
  const { text } = await generateText({
    model: openai('gpt-4o-mini'),
    system,
    prompt,
    tools,
    stopWhen: stepCountIs(8),
  });
  return text;
}
