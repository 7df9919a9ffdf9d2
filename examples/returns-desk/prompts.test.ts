import { model, scripted } from '../model';
import { agentWith } from './agent';
import { threePaths } from './steps';
import { support } from './support';

const prompts = { brief: 'Answer in one sentence.', warm: 'Be warm, and offer further help.' };

// Made-up figures. Put in what your provider charges for a million tokens.
const prices = { [model]: { input: 2, output: 8 } };
const usage = { input: 900, output: 40 };

for (const [variant, guidance] of Object.entries(prompts)) {
  const prompted = support.with({ variant, agent: agentWith(guidance), prices });

  prompted('a tracking question is answered within budget', {
    request: 'What is the tracking code of A-7?',
    budget: { calls: 3, tokens: 10_000, cost: 0.02 },
    expect: { reply: 'ZX4471' },
    script: scripted(...threePaths('A-7', [], 'It is ZX4471.').map((path) => path.map((step) => ({ ...step, usage })))),
  });
}
