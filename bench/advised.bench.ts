import { medians } from './support/measure';
import { startModel } from './support/model-server';
import { reportSpeedUp } from './support/report';
import { projectFrom, timeJest } from './support/spawned-jest';
import { LATENCY_MS, takeBack } from './support/suite';

test('the settings that init advises', async () => {
  const model = await startModel(takeBack, LATENCY_MS);
  const project = projectFrom('suite');
  const withSettings = (agentScenarios: object) => () => {
    project.write({ 'package.json': JSON.stringify({ agentScenarios }) });
    return timeJest(project, ['scenarios.test', '--preset=agent-scenarios'], 20, model.env);
  };
  const contenders = { baseline: withSettings({}), ours: withSettings({ strict: true, concurrent: true }) };
  const ms = await medians(contenders, { rounds: 3 }).finally(model.close);
  reportSpeedUp({ work: '20 scenarios × 3 runs, as `init` advises', against: 'Default settings', ...ms }, 3);
});
