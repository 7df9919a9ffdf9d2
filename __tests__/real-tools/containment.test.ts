import './support';
import { z } from 'zod';
import { realTools } from '../../src/adapters/ai';
import { defineWorld } from '../../src/index';
import { networkGuards } from '../../src/world/network-guard';
import { play, UNCHANGED } from '../model/stage';

const inputSchema = z.object({});

test.each([
  [[], expect.stringContaining('The real tool get tried to reach shop.invalid')],
  [['shop.invalid'], ''],
])('an observed tool runs under the network guard, with allowHosts %j', async (allowHosts, text) => {
  // It asks the guard as `fetch` would, so that no request is made even if there is none.
  const get = { inputSchema, execute: async () => networkGuards().get()?.(new URL('https://shop.invalid'), false) };
  const world = defineWorld({ state: {}, tools: realTools({ get }, { real: 'all', allowHosts }), observe: ['get'] });
  const agent = () => (get.execute as any)({}, {}).catch(() => 'Sorry.');
  expect((await play({ world, agent, expect: UNCHANGED })).text).toEqual(text);
});

test('a tool that is built in a run and that the world lacks fails the run, although the app catches the error', async () => {
  const built = () => ({ inputSchema, execute() {} });
  const world = defineWorld({ state: {}, tools: realTools({ look: built() }, { real: 'all' }) });
  function agent() {
    try {
      return typeof realTools({ look: built(), purge: built() });
    } catch {
      return 'Sorry.';
    }
  }
  const { status, text } = await play({ world, agent, expect: { reply: 'Sorry.' } });
  expect([status, text]).toEqual(['failed', expect.stringContaining('the world lacks purge')]);
});
