import type { Run } from 'agent-scenarios';
import type { Conversation } from './load';

export const TRANSFER = 'transfer_to_human_agents';
const STOP = '###STOP###';

/** Says the recorded user's turns to the agent until one of them ends the conversation. Returns what the user was told. */
export async function playUserTurns<AgentRun extends Pick<Run, 'request'> & { world: Pick<Run['world'], 'calls'> }>(
  agent: (run: AgentRun) => Promise<string>,
  run: AgentRun,
  conversation: Conversation,
): Promise<string[]> {
  const told: string[] = [];
  for (const { content } of conversation.filter(({ role }) => role === 'user')) {
    const request = content ?? '';
    if (request.includes(STOP)) return told;
    const reply = await agent({ ...run, request });
    // Text that comes with a tool call never reaches the user.
    if (run.world.calls.some(({ name, status }) => name === TRANSFER && status === 'ok')) return told;
    told.push(reply);
  }
  throw new Error('The conversation ended with neither a goodbye from the user nor a transfer.');
}
