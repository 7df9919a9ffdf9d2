import { faultProbes } from '../../src/commands/explore/fault-probes';
import { runProbe } from '../../src/commands/explore/run-probe';
import { Providers } from '../../src/edge/model/live-source';
import { readRecording } from '../../src/edge/model/recording/recording-file';
import { planScenario } from '../../src/run/plan';
import { prepare } from '../../src/run/prepare';
import { counter, loop, play, recordingFile } from '../model/stage';

test('the model is asked from the probe on, even where a mask hides the probe from the recording', async () => {
  const spec = {
    world: counter(),
    agent: loop(),
    mask: ['messages.*.content'],
    expect: { changes: { count: { becomes: 1 } } },
  };
  const [passed] = (await play({ ...spec, request: undefined }, 'record')).runs;
  const plan = await prepare(planScenario('Scenario', [spec], undefined));
  const subject = {
    plan,
    passing: [passed!] as const,
    stored: readRecording(recordingFile()).recording.get(1),
    providers: new Providers(),
  };
  const { requests } = await runProbe(subject, faultProbes(plan, passed!)[0]!);
  expect(requests.map(({ source }) => source)).toEqual(['replay', 'live']);
});
