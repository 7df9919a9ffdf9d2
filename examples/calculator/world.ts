import { defineWorld } from 'agent-scenarios';
import { z } from 'zod';

export const calculator = defineWorld({
  state: {},
  tools: (tool) => ({
    add: tool({
      description: 'Add two numbers',
      parameters: z.object({ a: z.number(), b: z.number() }),
      readOnly: true,
      run: ({ a, b }) => a + b,
    }),
  }),
});

export const instructions = 'Use the add tool for all arithmetic, and for nothing else. Write numbers as plain digits.';
