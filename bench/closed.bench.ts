import { execFileSync } from 'node:child_process';
import { performance } from 'node:perf_hooks';
import { defineWorld } from 'agent-scenarios';
import { medians } from './support/measure';
import { startModel } from './support/model-server';
import { duration, report, reportCost, verdict } from './support/report';
import { projectFrom, timeJest } from './support/spawned-jest';
import { LATENCY_MS, takeBack } from './support/suite';

/** In place of the gate: it hooks nothing, and decides nothing. */
const NO_GATE = `const nothing = () => {};
  exports.installGate = () => new Proxy({ watchFile: () => nothing, systemTime: Date.now }, { get: (gate, name) => gate[name] ?? nothing });`;

test('a suite', async () => {
  const model = await startModel(takeBack, LATENCY_MS);
  const env = { ...model.env, CONCURRENT: '1', AGENT_SCENARIOS_CONCURRENCY: '60' };
  const [open, closed] = [projectFrom('suite'), projectFrom('suite')];
  open.write({ 'node_modules/agent-scenarios/dist/edge/hooks.js': NO_GATE });
  const timing = (project: typeof open) => () =>
    timeJest(project, ['scenarios.test', '--preset=agent-scenarios'], 20, env);
  const ms = await medians({ baseline: timing(open), ours: timing(closed) }, { rounds: 21 }).finally(model.close);
  reportCost({ work: '20 scenarios × 3 closed runs, all at once', against: 'The same with no gate', ...ms }, 1.03);
});

test.each([
  ['Node', process.execPath, '-e'],
  ['Python', 'python3', '-c'],
])('a %s child', async (name, program, flag) => {
  function start(): number {
    const began = performance.now();
    execFileSync(program, [flag, '0']);
    return performance.now() - began;
  }
  const world = defineWorld({ state: {}, tools: (tool) => ({ start: tool({ run: start }) }) }).create();
  const ms = await medians({ baseline: async () => start(), ours: () => world.tools.start() }, { rounds: 21 });
  const added = ms.ours - ms.baseline;
  const times = { baseline: duration(ms.baseline), ours: duration(ms.ours), ratio: `+${duration(added)}` };
  report({
    work: `The start of a ${name} child`,
    against: 'The same outside a run',
    ...times,
    target: '≤ +50 ms',
    result: verdict(added <= 50),
  });
});
