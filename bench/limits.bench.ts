import { medians } from './support/measure';
import { startModel, type Admit } from './support/model-server';
import { reportCost } from './support/report';
import { projectFrom } from './support/spawned-jest';
import { LATENCY_MS, takeBack } from './support/suite';

const WORKERS = 4;
const REQUESTS = 120 * 2;

function inFlight(most: number): Admit {
  let open = 0;
  return () => (open === most ? undefined : (open++, () => void open--));
}

function perSecond(most: number): Admit {
  const times: number[] = [];
  return () => {
    if (performance.now() - (times.at(-most) ?? -Infinity) < 1000) return undefined;
    times.push(performance.now());
    return () => {};
  };
}

/** From the first request to the last answer. */
async function timeSuite(admit: Admit): Promise<number> {
  const times: number[] = [];
  const model = await startModel((request) => (times.push(performance.now()), takeBack(request)), LATENCY_MS, admit);
  const project = projectFrom('suite');
  const quarter = project.read('scenarios.test.js').replace('of orderIds', 'of orderIds.slice(0, 10)');
  for (let worker = 0; worker < WORKERS; worker++) project.write({ [`worker-${worker}.test.js`]: quarter });
  const args = ['worker-', '--preset=agent-scenarios', `--maxWorkers=${WORKERS}`];
  await project.jest(args, { ...model.env, CONCURRENT: '1' }).finally(model.close);

  expect([project.results().summary.runs, times.length]).toEqual([{ passed: 120, failed: 0, errored: 0 }, REQUESTS]);
  return times.at(-1)! - times[0]! + LATENCY_MS;
}

test.each([
  ['5 in flight', () => inFlight(5), (REQUESTS / 5) * LATENCY_MS],
  ['10 a second', () => perSecond(10), (REQUESTS / 10 - 1) * 1000 + LATENCY_MS],
])('a provider that allows %s', async (limit, admit, baseline) => {
  const { ours } = await medians({ ours: () => timeSuite(admit()) }, { rounds: 3, warmUps: 0 });
  reportCost({ work: `4 workers, 120 runs, ${limit}`, against: 'The least that it allows', baseline, ours }, 1.25);
});
