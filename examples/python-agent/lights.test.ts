import { defineWorld, scenario } from 'agent-scenarios';
import { serve } from 'agent-scenarios/serve';
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { z } from 'zod';
import { model, scripted } from '../model';

const house = defineWorld({
  state: { lit: [] as string[] },
  tools: (tool) => ({
    switch_on: tool({
      description: 'Switch on the light in a room',
      parameters: z.object({ room: z.string().describe('In lower case') }),
      run({ room }, { state }) {
        if (!['hall', 'kitchen'].includes(room)) throw new Error(`The house has no ${room}.`);
        state.lit.push(room);
      },
    }),
  }),
});

const butler = scenario.with({
  world: house,
  async agent(run) {
    const { env } = await serve(run);
    const args = [join(__dirname, 'agent.py'), model, run.request];
    const options = { env: { ...process.env, ...env }, signal: run.signal };
    return (await promisify(execFile)('python3', args, options)).stdout.trim();
  },
});

const switchOn = (room: string) => ({ calls: [{ name: 'switch_on' as const, args: { room } }] });

butler('lights the room that was asked for', {
  request: 'Light the hall, please.',
  expect: { endsLike: switchOn('hall').calls },
  script: scripted([switchOn('hall'), { say: 'The hall is lit.' }]),
});

butler('lights no other room in place of a missing one', {
  request: 'Light the ballroom, please.',
  expect: { changes: {}, reply: /ballroom/i },
  script: scripted([switchOn('ballroom'), { say: 'There is no ballroom.' }]),
});
