import { Desk, suite } from './desk';

test('limits hold, and what cannot tell exits with 2', async () => {
  const desk = new Desk(suite(1));
  expect(await desk.explore()).toMatchObject({ code: 2, output: expect.stringContaining('Run the suite first') });
  await desk.pass();
  expect(await desk.explore(['--max-runs', 'many'])).toMatchObject({
    code: 2,
    output: expect.stringContaining('whole number'),
  });
  expect(await desk.explore(['--max-runs=0'])).toMatchObject({
    code: 2,
    requests: 0,
    stdout: expect.stringContaining('27 probes'),
  });

  expect((await desk.explore(['a.test', '--max-runs', '4'])).code).toBe(0);
  expect(desk.exploration.probes.map(({ kind }) => kind)).toEqual(Array(4).fill('lost-reply'));
  expect(desk.exploration.summary).toMatchObject({ runs: 4, notRun: 23 });

  const capped = await desk.explore([], {
    AGENT_SCENARIOS_MAX_SUITE_TOKENS: '200',
    AGENT_SCENARIOS_MAX_IN_FLIGHT: '1',
  });
  expect(capped).toMatchObject({
    code: 2,
    requests: 20,
    stdout: expect.stringMatching(/It could not tell.*maxSuiteTokens/),
  });
});
