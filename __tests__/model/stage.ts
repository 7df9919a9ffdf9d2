import { listenToSdks } from '../../src/sdk/listeners';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import OpenAI from 'openai';
import { ownServers } from '../../src/edge/servers';
import { rerunCommand } from '../../src/hosts/jest/api/rerun-command';
import { Providers } from '../../src/edge/model/live-source';
import { recordingPath } from '../../src/edge/model/recording/recording-file';
import { formatScenarioFailure } from '../../src/report/scenario-text';
import type { RunRecord } from '../../src/run/record/record';
import { planScenario } from '../../src/run/plan';
import { Pool } from '../../src/run/pool';
import { RecordedAnswers } from '../../src/run/recorded-answers';
import { runScenario } from '../../src/run/run-scenario';
import type { Settings } from '../../src/run/settings';
import type { Body, Run, ScenarioSpec } from '../../src/run/spec';
import { defineWorld } from '../../src/run/define-world';
import { calling, Provider } from './provider';

export const KEY = 'sk-test-0123456789abcdef';
export const provider = new Provider();
export const stage = { folder: '' };

beforeAll(() => provider.start());
afterAll(() => provider.stop());
beforeEach(() => {
  stage.folder = mkdtempSync(join(tmpdir(), 'model-test-'));
  provider.handler = calling('add');
  provider.takeCount();
});
afterEach(() => rmSync(stage.folder, { recursive: true }));

export const counter = (step = 1) =>
  defineWorld({
    state: { count: 0 },
    tools: (tool) => ({
      add: tool({ run: (_, { state }) => (state.count += step) }),
      look: tool({ readOnly: true, run: (_, { state }) => state.count }),
      wipe: tool({ run: (_, { state }) => (state.count = 0) }),
    }),
    forbid: ['wipe'],
  });

export const newClient = (options: ConstructorParameters<typeof OpenAI>[0] = {}) =>
  new OpenAI({ baseURL: provider.url, apiKey: KEY, ...options });

export const ask = (client: OpenAI, content: string, signal?: AbortSignal) =>
  client.chat.completions.create({ model: 'm', messages: [{ role: 'user', content }] }, { signal });

interface Loop {
  client?: OpenAI;
  system?: string;
  fields?: object;
  queue?: <T>(task: () => Promise<T>) => Promise<T>;
}

/** A user's own tool loop, which knows nothing of the library. It offers `add` alone, and passes on nothing else. */
export const loop =
  ({ client, system = 'Be brief.', fields, queue = (task) => task() }: Loop = {}) =>
  async ({ request, world }: Run) => {
    const messages: OpenAI.ChatCompletionMessageParam[] = [
      { role: 'system', content: system },
      { role: 'user', content: request },
    ];
    const tools = [{ type: 'function' as const, function: { name: 'add', description: 'Adds' } }];
    for (;;) {
      const body = { model: 'm', messages, tools, ...fields };
      const { choices } = await queue(async () => (client ?? newClient()).chat.completions.create(body));
      const { message } = choices[0]!;
      messages.push(message);
      if (!message.tool_calls) return message.content;
      for (const call of message.tool_calls as OpenAI.ChatCompletionMessageFunctionToolCall[]) {
        const { name, arguments: args } = call.function;
        const result = name === 'add' ? (await world.call(name, args)).result : 'No such tool.';
        messages.push({ role: 'tool', tool_call_id: call.id, content: String(result) });
      }
    }
  };

export const swallowing = (agent: (run: Run) => Promise<unknown>) => (run: Run) => agent(run).catch(() => 'Sorry.');
export const UNCHANGED = { changes: {} };
export const recordingFile = (name = 'adds') => recordingPath(join(stage.folder, 'a.test.js'), name, undefined);

/** While `work` runs, these servers of the test file count as a provider's, and not as its own mocks. */
export async function asForeign<T>(urls: string[], work: () => Promise<T>): Promise<T> {
  const ports = urls.map((url) => new URL(url).port);
  const foreign = [...ownServers()].filter(({ address }) => ports.includes(new URL(address).port));
  for (const server of foreign) ownServers().delete(server);
  return work().finally(() => foreign.forEach((server) => ownServers().add(server)));
}

type Options = Pick<Settings, 'replay' | 'strict'> & { name?: string; body?: Body; providers?: Providers; pool?: Pool };

/** Runs a scenario as the preset does, but in this process, and gives its record with its failure text. */
export async function play(
  spec: Partial<Record<keyof ScenarioSpec, unknown>> = {},
  mode: Settings['mode'] = 'live',
  { name = 'adds', replay, strict, body, providers = new Providers(), pool = new Pool(50) }: Options = {},
) {
  const defaults = {
    world: counter(),
    agent: loop(),
    request: 'Add one',
    expect: { changes: { count: { becomes: 1 } } },
  };
  const plan = planScenario('Scenario', [{ ...defaults, ...spec }], body);
  const { runs = 1, minPassRate = 1 } = plan.spec;
  const testPath = join(stage.folder, 'a.test.js');
  const where = { name, testPath, project: undefined, output: join(stage.folder, 'output') };
  /** Each run as it was last assessed, which may be after the scenario's end. */
  const latest: RunRecord[] = [];
  const record = await runScenario(
    { ...plan, listenToSdks },
    {
      header: { name, title: name, file: testPath, plannedRuns: runs, minPassRate },
      source: new RecordedAnswers({ ...where, command: rerunCommand(where, []) }, { mode, replay }, providers),
      onEvent: (event) => event.kind === 'run' && (latest[event.run.number - 1] = event.run),
      pool,
      strict,
    },
  );
  const text = record.status === 'passed' ? '' : formatScenarioFailure(record);
  return { ...record, latest: () => latest, text, outcomes: record.runs.map(({ outcome }) => outcome).join(' ') };
}
