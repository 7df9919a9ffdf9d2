import { z } from 'zod';
import type { Run } from '../../src/run/spec';
import { defineWorld } from '../../src/run/define-world';
import { play } from '../model/stage';

/** These tests write much that the types would refuse. */
export type Loose = any;

export const desk = (options: Loose = {}, more: Loose = {}): Loose =>
  defineWorld({
    state: { refunds: [] as object[], orders: [{ id: 'A', status: 'paid', at: 1 }] },
    tools: (tool: Loose) => ({
      approve: tool({ parameters: z.object({ id: z.string() }), run: () => ({ denied: true }) }),
      refund: tool({
        parameters: z.object({
          id: z.string(),
          amount: z.number().max(1000).optional(),
          method: z.enum(['cash', 'card']).optional(),
          opts: z.object({ force: z.boolean() }).nullable().optional(),
          items: z.array(z.object({ sku: z.string() })).optional(),
        }),
        run: (args: Loose, { state }: Loose) => void state.refunds.push(args),
      }),
      ...more,
    }),
    ...options,
  });

/** An agent with no model, which makes these calls and gets over their errors. */
export const doing =
  (...calls: [string, object?][]) =>
  async ({ world }: Run) => {
    for (const [name, args] of calls) await world.call(name, args);
    return 'Done.';
  };

/** One refund at the desk, with the state left open, unless the spec says otherwise. */
export const atDesk = (spec: object, options?: Parameters<typeof play>[2]) =>
  play(
    {
      world: desk(),
      agent: doing(['refund', { id: 'A', amount: 900, method: 'cash' }]),
      expect: { changes: 'any', reply: 'Done.' },
      ...spec,
    },
    'live',
    options,
  );

export const saying = (words: string | RegExp) => [
  typeof words === 'string' ? expect.stringContaining(words) : expect.stringMatching(words),
];
