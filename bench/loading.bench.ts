import { rmSync } from 'node:fs';
import { Project } from '../__tests__/support/project';
import { medians } from './support/measure';
import { reportCost } from './support/report';
import { timeJest } from './support/spawned-jest';

const SCENARIO = `
import { openai } from '@ai-sdk/openai';
import { defineWorld, scenario } from 'agent-scenarios';
import { aiTools } from 'agent-scenarios/ai';
import { generateText, stepCountIs } from 'ai';
import { z } from 'zod';
scenario('adds', {
  world: defineWorld({ state: { n: 0 }, tools: (tool) => ({ add: tool({ parameters: z.object({}), run: (_, { state }) => ++state.n }) }) }),
  request: 'Add one',
  agent: async ({ request: prompt, world }) =>
    (await generateText({ model: openai('m'), prompt, tools: aiTools(world), stopWhen: stepCountIs(5) })).text,
  script: [{ calls: [{ name: 'add' }] }, { say: 'Done.' }],
  expect: { changes: { n: { becomes: 1 } } },
});`;

const OFFLINE = { OPENAI_API_KEY: 'none', OPENAI_BASE_URL: 'http://127.0.0.1:9/v1' };
const ESM_MODE = { ...OFFLINE, NODE_OPTIONS: '--experimental-vm-modules', AGENT_SCENARIOS_ESM: '1' };

test.each([
  ['warm', 1.1],
  ['cold', undefined],
])('one scenario on an SDK that is only ES modules, with a %s cache', async (cache, target) => {
  function under(env: Record<string, string>) {
    const project = new Project({ 'package.json': '{ "type": "module" }', 'a.test.ts': SCENARIO });
    return () => {
      if (cache === 'cold') rmSync(project.path('../cache'), { recursive: true, force: true });
      return timeJest(project, ['--preset', 'agent-scenarios'], 1, env);
    };
  }
  const ms = await medians({ baseline: under(ESM_MODE), ours: under(OFFLINE) }, { rounds: 7 });
  reportCost({ work: `One scenario on \`ai\` 7, ${cache} cache`, against: "Jest's ESM mode", ...ms }, target);
});
