import { defineWorld, openaiAgent, transcript, type ScenarioSpec } from 'agent-scenarios';
import { readingTools } from './airline/reading-tools';
import { sqlAirline } from './airline/sql-world';
import { writingTools } from './airline/writing-tools';
import { loadDatabase, type Conversation } from './load';

const TRANSFER = 'transfer_to_human_agents';

const store = process.env.TAU_STORE;
const airline: ScenarioSpec['world'] = store
  ? sqlAirline(store, loadDatabase())
  : defineWorld({ state: loadDatabase(), tools: (tool) => ({ ...readingTools(tool), ...writingTools(tool) }) });

/** The benchmark ends at the user's stop mark, and does not show that message to the agent. */
const userTurns = (conversation: Conversation) =>
  conversation.flatMap(({ role, content }) =>
    role === 'user' && !content?.includes('###STOP###') ? [content ?? ''] : [],
  );

/** The options of a scenario with a run for each of these conversations. */
export function replaying(conversations: readonly Conversation[]): ScenarioSpec {
  const conversationOf = (run: { number: number }) => conversations[run.number - 1] ?? [];
  const instructions = conversations[0]?.[0]?.content ?? '';
  const agent = openaiAgent({ model: 'gpt-4o', instructions, maxSteps: 30, stopAfter: [TRANSFER] });
  return {
    world: airline,
    runs: conversations.length,
    turns: (run) => userTurns(conversationOf(run)),
    script: (run) => transcript(conversationOf(run)),
    agent: async (run) => {
      const reply = await agent(run);
      // Text that comes with a tool call never reaches the user.
      return run.world.calls.at(-1)?.name === TRANSFER ? undefined : reply;
    },
  };
}
