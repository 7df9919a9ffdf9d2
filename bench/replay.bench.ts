import { readdirSync, statSync } from 'node:fs';
import { median } from './support/measure';
import { startModel } from './support/model-server';
import { duration, report, reportCost, size, verdict } from './support/report';
import { projectFrom, timeJest } from './support/spawned-jest';

const { stepAt } = require('./fixtures/conversation/steps');

const WARM_UPS = 2;
const ROUNDS = WARM_UPS + 7;
const MAX_EXTRA_MS = 5;
/** Ten times the turns may cost ten times as much, and half as much again. Quadratic growth would give 100. */
const IN_PROPORTION = 15;

test('replay', async () => {
  const project = projectFrom('conversation');
  const play = (env: object) =>
    timeJest(project, ['--preset=agent-scenarios'], ROUNDS * 6, { ROUNDS: `${ROUNDS}`, ...env });
  const model = await startModel(({ messages }) =>
    stepAt((messages.length + 1) / 2, Number(messages[0]?.content.split(' ').at(-1))),
  );
  await play({ ...model.env, AGENT_SCENARIOS_MODE: 'record' }).finally(model.close);
  expect(model.requests()).toBe(ROUNDS * (20 + 200));
  await play({ AGENT_SCENARIOS_MODE: 'replay' });

  const samples: Record<string, number[]> = JSON.parse(project.read('samples.json'));
  const ms = (source: string, turns: number) => median(samples[`${source} ${turns}`]!.slice(WARM_UPS));
  for (const turns of [20, 200]) {
    const [scripted, replayed] = [ms('script', turns) / turns, ms('model', turns) / turns];
    const extra = replayed - scripted;
    report({
      work: `One replayed request, of ${turns} turns`,
      against: 'A script',
      baseline: duration(scripted),
      ours: duration(replayed),
      ratio: `${extra < 0 ? '' : '+'}${extra.toFixed(2)} ms`,
      target: `≤ +${MAX_EXTRA_MS} ms`,
      result: verdict(extra <= MAX_EXTRA_MS),
    });
  }

  const folder = '__recordings__/conversation.test.js';
  const bytes = (turns: number) => {
    const file = readdirSync(project.path(folder)).find((name) => name.startsWith(`model-${turns}-round-0`));
    return statSync(project.path(folder, file!)).size;
  };
  const growth = (measure: (turns: number) => number) => ({
    against: '20 turns',
    baseline: measure(20),
    ours: measure(200),
  });
  reportCost({ work: 'Replay of 200 turns', ...growth((turns) => ms('model', turns)) }, IN_PROPORTION);
  reportCost({ work: '200 turns of the `openai` SDK alone', ...growth((turns) => ms('sdk', turns)) });
  reportCost({ work: 'Recording of 200 turns', unit: size, ...growth(bytes) }, IN_PROPORTION);
});
