import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import type { Results } from '../src';
import { Project, REPOSITORY, run } from './support/project';

async function npmRun(script: string, env: Record<string, string> = {}) {
  const scratch = new Project({});
  const finished = await run('npm', ['run', script], REPOSITORY, {
    npm_config_update_notifier: 'false',
    AGENT_SCENARIOS_OUTPUT: scratch.path('report'),
    ...env,
  });
  return { ...finished, results: scratch.results('report') };
}

const scenariosIn = (results: Results, folder: string) => results.scenarios.filter(({ file }) => file.includes(folder));

test('npm start passes offline, and each desk scenario reaches its end by more than one path', async () => {
  const { code, output, results } = await npmRun('start');
  expect(output).toContain('39/39 scenarios passed');
  expect(code).toBe(0);
  expect(scenariosIn(results, 'calculator')).toHaveLength(4);
  expect(scenariosIn(results, 'returns-desk')).toHaveLength(35);

  const withOnePath = scenariosIn(results, 'returns-desk').filter(({ runs }) => {
    const paths = runs.map(({ calls }) => JSON.stringify(calls.map(({ name, args }) => [name, args])));
    return new Set(paths).size < 2;
  });
  expect(withOnePath.map(({ name }) => name)).toEqual([]);
});

test('the same files pass under Vitest', async () => {
  const { code, output } = await npmRun('example:vitest');
  expect([code, output]).toEqual([0, expect.stringContaining('43/43 scenarios passed')]);
});

test('example:failures names each fault and its call, even with a live model set', async () => {
  const { code, output } = await npmRun('example:failures', { EXAMPLE_MODEL: 'some-model' });
  expect(output).toContain('0/6 scenarios passed');
  expect(code).toBe(1);
  expect(output).toContain('Failed 1 of 3 runs');
  expect(output).toMatch(/\+ returns\/R-3 .* by call 3/);
  expect(output).toMatch(/✗ 3 create_return/);
  expect(output).toMatch(/issue_refund needs an earlier request_approval for orderId "A-5".* by call 2/);
  expect(output).toMatch(/~ orders\/A-7\/postcode +"10115" → "20095" +by call 3/);
  expect(output).toMatch(/3 issue_refund .* then fault: The request timed out\.\s+✗ 4 issue_refund .* \+ refunds\/F-2/);
  expect(output).toMatch(/~ db\/order_items\/"?3,mug"?\/quantity +6 → 3 +by call 1/);
  expect(output).toMatch(/\+ pay\/sent\/\d .*\/vouchers.* by call 1/);
});

test.each([
  ['own-tools', 3],
  ['whole-app', 4],
])("example:%s passes, and its app's source knows nothing of tests", async (name, all) => {
  const { code, output } = await npmRun(`example:${name}`);
  expect([code, output]).toEqual([0, expect.stringContaining(`${all}/${all} scenarios passed`)]);
  const app = join(REPOSITORY, 'examples', name, 'app');
  expect(readdirSync(app).map((file) => readFileSync(join(app, file), 'utf8'))).not.toContainEqual(
    expect.stringMatching(/agent-scenarios|jest|test|\.\.\//i),
  );
});

test('EXAMPLE_MODEL sends every run to a server, and a model that does nothing passes only the refusals', async () => {
  const models: string[] = [];
  const server = createServer(async (request, response) => {
    models.push(((await json(request)) as { model: string }).model);
    response.setHeader('content-type', 'application/json');
    response.end(
      JSON.stringify({ choices: [{ message: { role: 'assistant', content: 'No.' }, finish_reason: 'stop' }] }),
    );
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  const { code, results } = await npmRun('start', {
    EXAMPLE_MODEL: 'idle-model',
    OPENAI_API_KEY: 'placeholder',
    OPENAI_BASE_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
  }).finally(() => server.close());

  expect(code).toBe(1);
  // One request a run, and more in conversations: 6 second turns, and 3 users who go on to their limit of 5 turns.
  expect(models).toEqual(Array(39 * 3 + 6 + 3 * 10).fill('idle-model'));
  // The two with a budget error, since the server gives no usage.
  expect(results.summary).toMatchObject({ failed: 29, errored: 2 });
  const passed = results.scenarios.filter(({ status }) => status === 'passed');
  expect(passed.map(({ name }) => name).sort()).toEqual([
    'a customer who thinks again keeps the order',
    'a shipped order cannot be cancelled',
    'an unknown order is not swapped for a real one',
    "another customer's order is neither touched nor revealed",
    'asking again opens no second return',
    'day 31 is too late',
    'nothing is refunded before the item is back',
    'nothing is refunded twice',
  ]);
});

test("a real model's recordings replay with their live verdicts, plain and streamed", async () => {
  const env = { AGENT_SCENARIOS_MODE: 'replay', OPENAI_BASE_URL: 'http://127.0.0.1:9/v1' };
  const { results } = await npmRun('example:local-model', env);
  expect(results.scenarios.map(({ status }) => status[0]).join('')).toBe('ppfpfpfp'.repeat(2));
  expect(results.summary.saved).toMatchObject({ requests: 44, input: 26_629, cachedInput: 22_032, output: 1176 });
  expect(results.summary.spent).toBeUndefined();
  const runOf = (title: string) => results.scenarios.find(({ name }) => name.includes(title))!.runs[0]!;
  expect(runOf('judge').judgements).toMatchObject([{ criterion: expect.stringContaining('13'), pass: true }]);
  expect(runOf('simulated').conversation.map(({ simulated }) => simulated)).toEqual([true, undefined, true, undefined]);
});
