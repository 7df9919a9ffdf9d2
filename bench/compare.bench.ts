import { alarmRate, alike, detectedDrop } from '../__tests__/results/simulation';
import { report, verdict } from './support/report';

test.each([
  [5, 3],
  [20, 3],
  [20, 10],
  [50, 4],
  [100, 5],
])('%d scenarios of %d runs', (scenarios, runs) => {
  const suite = { rates: alike(scenarios, 0.9), runs };
  const shape = `${scenarios} scenarios × ${runs} runs at 90%`;
  const alarms = alarmRate(suite, 0, 4000);
  const ours = `${(alarms * 100).toFixed(1)}%`;
  report({ work: `False alarms, ${shape}`, ours, target: '≤ 5%', result: verdict(alarms <= 0.05) });
  report({ work: `Drop detected 80% of the time, ${shape}`, ours: `${detectedDrop(suite, 1000)} points` });
});
