import { median } from './support/measure';
import { startModel } from './support/model-server';
import { reportCost } from './support/report';
import { projectFrom, timeJest } from './support/spawned-jest';

const [SCENARIOS, REQUESTS_EACH, ROUNDS] = [10, 3 * 3, 3];
const LATENCY_MS = 200;
const MAX_RATIO = 1.3;

test.each(['en-US', 'ja-JP'])('learning what varies, in %s', async (LOCALE) => {
  const project = projectFrom('varying');
  const model = await startModel(
    ({ messages }) => (messages.length < 6 ? { calls: [{ name: 'add_note', args: {} }] } : { say: 'Done.' }),
    LATENCY_MS,
  );
  const play = (AGENT_SCENARIOS_MODE: string) =>
    timeJest(project, ['--preset=agent-scenarios'], SCENARIOS, {
      ...model.env,
      AGENT_SCENARIOS_MODE,
      LOCALE,
      SCENARIOS: `${SCENARIOS}`,
    });
  const [live, recorded]: [number[], number[]] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    live.push(await play('live'));
    recorded.push(await play('record'));
  }
  await play('replay').finally(model.close);
  // Learning asks no model.
  expect(model.requests()).toBe(2 * ROUNDS * SCENARIOS * REQUESTS_EACH);

  const work = `Recording with a clock in ${LOCALE} and new ids`;
  reportCost({ work, against: 'The same runs, live', baseline: median(live), ours: median(recorded) }, MAX_RATIO);
});
