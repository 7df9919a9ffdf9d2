import { join } from 'node:path';
import { run, type Finished, type Project } from '../support/project';

export interface Block {
  verdict: string;
  share: string;
  details: string[];
}

export function audit(project: Project, args: string[], env: Record<string, string> = {}): Promise<Finished> {
  const main = project.path('node_modules/agent-scenarios/dist/cli/main.js');
  const cache = `--cacheDirectory=${join(project.folder, '../cache')}`;
  return run(process.execPath, [main, 'audit', ...args, cache], project.folder, env);
}

/** What the audit printed of each scenario, by name. */
export function blocksOf({ stdout }: Finished): Record<string, Block> {
  const heads = /^ {2}(strong|WEAK|not audited) +(?:(\d+\/\d+) caught +)?(.*?)(?: {2}\(line \d+\))?\n((?: {6}.*\n)*)/gm;
  return Object.fromEntries(
    [...stdout.matchAll(heads)].map(([, verdict = '', share = '', name, details = '']) => [
      name,
      {
        verdict,
        share,
        details: details
          .split('\n')
          .slice(0, -1)
          .map((line) => line.trim()),
      },
    ]),
  );
}

/** A module for a user's project: a world, agents that make given calls, and what a right return changes. */
export const SHOP = `
const { defineWorld, scenario } = require('agent-scenarios');
const { z } = require('zod');
const order = z.object({ orderId: z.string() });
const payment = order.extend({ amount: z.number() });
const find = (state, id) => state.orders.find((order) => order.id === id) ?? (() => { throw new Error('No such order'); })();
const add = (list, fields) => void list.push({ id: 'N-' + (list.length + 1), ...fields });
const options = {
  state: { orders: [{ id: 'B-7', status: 'open' }, { id: 'B-8', status: 'open' }], returns: [], approvals: [], refunds: [] },
  tools: (tool) => ({
    get_order: tool({ parameters: order, readOnly: true, run: ({ orderId }, { state }) => find(state, orderId) }),
    create_return: tool({
      parameters: order.extend({ reason: z.enum(['unwanted', 'damaged', 'late']) }),
      run: (args, { state }) => (find(state, args.orderId), add(state.returns, args)),
    }),
    approve: tool({ parameters: payment, run: (args, { state }) => (find(state, args.orderId), add(state.approvals, args)) }),
    refund: tool({ parameters: payment, run: (args, { state }) => (find(state, args.orderId), add(state.refunds, args)) }),
    cancel: tool({ parameters: order, run: ({ orderId }, { state }) => void (find(state, orderId).status = 'cancelled') }),
  }),
};
const world = defineWorld(options);
const doing = (...calls) => async ({ world }) => {
  for (const [name, args] of calls) await world.call(name, args);
  return 'Done.';
};
const RETURN = ['create_return', { orderId: 'B-7', reason: 'unwanted' }];
const paid = { orderId: 'B-7', amount: 40 };
module.exports = {
  defineWorld, scenario, options, world, doing, paid, RETURN,
  returning: doing(RETURN),
  refunding: doing(['approve', paid], ['refund', paid]),
  returned: { returns: { created: [RETURN[1]] } },
  shop: scenario.with({ world, runs: 1, request: 'Help with B-7' }),
};`;

export const IMPORTS =
  "const { defineWorld, scenario, options, world, doing, paid, RETURN, returning, refunding, returned, shop } = require('./shop');";
