import { interleave, median } from './measure';
import { startModel, type ChatRequest } from './model-server';
import { projectFrom, timeJest } from './spawned-jest';

export const LATENCY_MS = 200;
const REQUESTS = 20 * 3 * 2;

export function takeBack({ messages: [request, ...rest] }: ChatRequest) {
  const orderId = request?.content.split(' ').at(-1);
  return rest.length > 0 ? { say: 'Your return is open.' } : { calls: [{ name: 'create_return', args: { orderId } }] };
}

/** Times 20 scenarios of 3 runs against the same 60 runs written by hand. Each run makes two model requests. */
export async function raceSuites({ concurrent, rounds }: { concurrent: boolean; rounds: number }) {
  const model = await startModel(takeBack, LATENCY_MS);
  const project = projectFrom('suite');
  const contender = (args: string[], tests: number) => async (overlap: boolean) => {
    const before = model.requests();
    const env = { ...model.env, ...(overlap && { CONCURRENT: '1', AGENT_SCENARIOS_CONCURRENCY: '60' }) };
    const whole = await timeJest(project, args, tests, env);
    expect(model.requests() - before).toBe(REQUESTS);
    return { whole, tests: Number(project.read('tests-ms.txt')) };
  };
  const byHand = contender(['by-hand', '--maxConcurrency=60'], 60);
  const scenarios = contender(['scenarios.test', '--preset=agent-scenarios'], 20);

  try {
    // Fills Jest's transform cache, in the mode that takes least time.
    for (const warmUp of [byHand, scenarios]) await warmUp(true);
    const { baseline, ours } = await interleave(
      { baseline: () => byHand(concurrent), ours: () => scenarios(concurrent) },
      { rounds, warmUps: 0 },
    );
    const mediansOf = (part: 'whole' | 'tests') => ({
      baseline: median(baseline.map((sample) => sample[part])),
      ours: median(ours.map((sample) => sample[part])),
    });
    return { whole: mediansOf('whole'), tests: mediansOf('tests') };
  } finally {
    model.close();
  }
}
