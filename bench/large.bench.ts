import { statSync } from 'node:fs';
import { medians } from './support/measure';
import { report, reportCost, size, verdict } from './support/report';
import { projectFrom, timeJest } from './support/spawned-jest';

test('large results', async () => {
  const project = projectFrom('large');
  let peak = 0;
  const withRuns = (runs: number) => async () => {
    const env = { AGENT_SCENARIOS_RUNS: String(runs), NODE_OPTIONS: '--require ./peak.js' };
    const ms = await timeJest(project, ['--preset=agent-scenarios'], 1, env);
    expect(statSync(project.path('agent-scenarios-report/results.json')).size).toBeGreaterThan(runs * 5e6);
    peak = Math.max(peak, Number(project.read('peak.txt')));
    return ms;
  };
  const ms = await medians({ baseline: withRuns(5), ours: withRuns(54) }, { rounds: 3 });
  reportCost({ work: '54 runs of 5 MB each', against: '5 runs', ...ms }, 12);
  report({ work: 'Their peak memory', ours: size(peak), target: '< 1,000 MB', result: verdict(peak < 1e9) });
});
