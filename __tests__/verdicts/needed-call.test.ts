import { groupCauses } from '../../src/report/results/causes';
import { defineWorld } from '../../src/run/define-world';
import { play } from '../model/stage';

const world = defineWorld({
  state: { cart: { mug: 1, pot: 1 } },
  tools: (tool) => ({
    set_all: tool({ run: (_, { state }) => Object.assign(state.cart, { mug: 2, pot: 2 }) }),
    set_mug: tool({ run: (_, { state }) => (state.cart.mug = 2) }),
    set_pot: tool({ run: (_, { state }) => (state.cart.pot = 2) }),
  }),
});

describe.each([{ changes: { cart: { updated: { mug: 2 } } } }, { endsLike: (state) => void (state.cart.mug = 2) }])(
  'under %p',
  (expected) => {
    test.each([
      [['set_all'], 'wrong set_all'],
      [['set_mug', 'set_pot'], 'extra set_pot'],
    ])('the cause for %j is %s', async (names, cause) => {
      const agent = async (run) => {
        for (const name of names) await run.world.call(name, {});
      };
      expect(groupCauses([await play({ world, agent, expect: expected })]).map(({ text }) => text)).toEqual([cause]);
    });
  },
);
