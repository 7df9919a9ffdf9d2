import { defineWorld, openaiAgent, scenario, transcript } from 'agent-scenarios';
import { readingTools } from './airline/reading-tools';
import { writingTools } from './airline/writing-tools';
import { loadDatabase, loadTasks, TRIALS } from './load';
import { playUserTurns, TRANSFER } from './user-turns';

const airline = defineWorld({
  state: loadDatabase(),
  tools: (tool) => ({ ...readingTools(tool), ...writingTools(tool) }),
});

/** The benchmark looks for its outputs in lower case and without commas, so that "$1,286" says 1286. */
const comparable = (replies: string[]) => replies.join('\n').toLowerCase().replaceAll(',', '');

for (const { id, actions, outputs, conversations } of loadTasks()) {
  const conversationOf = (run: { number: number }) => conversations[run.number - 1] ?? [];
  const instructions = conversations[0]?.[0]?.content ?? '';
  const agent = openaiAgent({ model: 'gpt-4o', instructions, maxSteps: 30, stopAfter: [TRANSFER] });

  scenario(`task ${id}`, {
    world: airline,
    runs: TRIALS,
    script: (run) => transcript(conversationOf(run)),
    agent: async (run) => comparable(await playUserTurns(agent, run, conversationOf(run))),
    expect: {
      // Read from a file, so the names and arguments are checked when the calls are made, not by the compiler.
      endsLike: actions.map(({ name, kwargs }) => ({ name, args: kwargs }) as never),
      ...(outputs.length > 0 && { reply: outputs.map((output) => output.toLowerCase()) }),
    },
  });
}
