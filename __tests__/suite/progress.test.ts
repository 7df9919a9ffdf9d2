import { Progress } from '../../src/hosts/suite/reporting/progress';
import { SuiteLog } from '../../src/edge/model/limits/suite-log';
import { stage } from '../model/stage';

test('a terminal is told of runs, spend and waiting, and only when they change', () => {
  const lines: string[] = [];
  const progress = new Progress(stage.folder, (line) => lines.push(line));
  const tick = () => Array.from({ length: 60 }, () => progress.tick());
  progress.runEnded();
  tick();
  expect(lines).toEqual([]);

  const log = new SuiteLog(stage.folder);
  log.add({ bid: { id: '1', pid: 1, origin: 'o', model: 'm', limits: {} } }, 0);
  log.add({ id: '1', result: { how: 'answered', tokens: 1200, cost: 0.25 } }, 1);
  for (const worker of 'ab') log.add({ worker, waiting: 2 }, 2);
  tick();
  expect(lines).toEqual(['[1 run done, 1,200 tokens spent, cost 0.250, 4 requests waiting for a rate limit]']);
});
