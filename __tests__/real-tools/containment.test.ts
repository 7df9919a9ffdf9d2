import './support';
import { z } from 'zod';
import { realTools } from '../../src/sdk/ai';
import { defineWorld } from '../../src/index';
import { realService } from '../containment/support';
import { play, UNCHANGED } from '../model/stage';

const inputSchema = z.object({});

const real = realService();

test.each([false, true])('an observed tool has the allowHosts of realTools(): %s', async (isAllowed) => {
  const get = { inputSchema, execute: async () => (await fetch(real.url)).text() };
  const allowHosts = isAllowed ? [real.host] : [];
  const world = defineWorld({ state: {}, tools: realTools({ get }, { real: 'all', allowHosts }), observe: ['get'] });
  const agent = () => (get.execute as any)({}, {}).catch(() => 'Sorry.');
  expect([(await play({ world, agent, expect: UNCHANGED })).text, real.got.length]).toEqual(
    isAllowed ? ['', 1] : [expect.stringContaining(`The tool get tried to reach ${real.host}`), 0],
  );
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
