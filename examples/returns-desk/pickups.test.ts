import { defineWorld, openaiAgent, scenario } from 'agent-scenarios';
import { z } from 'zod';
import { model, scripted } from '../model';

const DAY_MS = 86_400_000;

// `randomUUID()` and `new Date()` would differ in each run, so no end state would compare and no recording replay.
const courier = defineWorld({
  state: { pickups: [] as { id: string; returnId: string; date: string }[] },
  now: '2025-03-14T09:30:00Z',
  tools: (tool) => ({
    book_pickup: tool({
      description: 'Have a courier collect a return tomorrow',
      parameters: z.object({ returnId: z.string() }),
      run: ({ returnId }, { state, now, newId }) => {
        const date = new Date(now.getTime() + DAY_MS).toISOString().slice(0, 10);
        const pickup = { id: newId('PU', returnId), returnId, date };
        state.pickups.push(pickup);
        return pickup;
      },
    }),
  }),
});

const book = (returnId: string) => ({ name: 'book_pickup' as const, args: { returnId } });

scenario('two pickups get the same ids and date, in either order', {
  world: courier,
  agent: openaiAgent({ model, instructions: 'Book the pickups that the customer asks for. Give dates as YYYY-MM-DD.' }),
  request: 'Please have R-1 and R-2 collected. When will that be?',
  expect: { endsLike: [book('R-1'), book('R-2')], reply: '2025-03-15' },
  script: scripted(
    [{ calls: [book('R-1'), book('R-2')] }, { say: 'On 2025-03-15.' }],
    [{ calls: [book('R-2'), book('R-1')] }, { say: 'On 2025-03-15.' }],
  ),
});
