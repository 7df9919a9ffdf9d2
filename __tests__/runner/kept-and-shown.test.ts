import { readFileSync } from 'node:fs';
import { auditScenario } from '../../src/commands/audit/audit-scenario';
import { defineWorld } from '../../src/index';
import { planScenario } from '../../src/run/plan';
import { prepare } from '../../src/run/prepare';
import { Engine } from '../../src/core/world/engine';
import { asksFor, says } from '../model/provider';
import { ask, counter, loop, newClient, play, provider, recordingFile } from '../model/stage';

test("an author's mistake before any request leaves the recording as it was", async () => {
  await play({}, 'record');
  const before = readFileSync(recordingFile(), 'utf8');
  const { runs } = await play({ agent: () => () => {} }, 'record');
  expect([runs[0]?.findings[0]?.kind, readFileSync(recordingFile(), 'utf8')]).toEqual(['author', before]);
});

test("a change that a row's tool shares with another tool is unexpected", async () => {
  const spec = { world: counter(), agent() {}, expect: { calls: ['add'] } };
  const world: any = defineWorld({
    state: { count: 0 },
    tools: (tool) => ({
      add: tool({ run: (_, { state }) => ++state.count }),
      more: tool({ run: (_, { state }) => ++state.count }),
    }),
  });
  const plan = await prepare(planScenario('Row', [{ ...spec, world }], undefined, ['add']));
  const engine = new Engine(plan.blueprint);
  await engine.submit('add', {});
  expect(plan.checkState(engine.evidence)).toEqual([]);
  await engine.submit('more', {});
  expect(plan.checkState(engine.evidence).map(({ kind }) => kind)).toEqual(['unexpected-change']);
});

test('a store that cannot be closed is shown, and fails no strict scenario', async () => {
  const store = {
    seed: () => ({
      data: {},
      open: () => ({ takeWrites: () => [], close: () => Promise.reject(new Error('It is busy.')) }),
    }),
  };
  const { status, warnings } = await play(
    {
      world: defineWorld({ stores: { store } as never, tools: () => ({}) }),
      agent: () => 'Hi',
      expect: { reply: 'Hi' },
    },
    'live',
    { strict: true },
  );
  expect([status, warnings]).toEqual(['passed', [expect.stringMatching(/cleared up after.*It is busy/)]]);
});

test('a scenario whose tool asks a model is audited, from the answers of its run', async () => {
  provider.handler = ({ messages }) =>
    messages[0]?.content === 'How many?'
      ? says('4')
      : messages.at(-1)?.role === 'tool'
        ? says('Done.')
        : asksFor('add');
  const world = defineWorld({
    state: { count: 0 },
    tools: (tool) => ({
      add: tool({
        run: async (_, { state }) =>
          (state.count += Number((await ask(newClient(), 'How many?')).choices[0]?.message.content)),
      }),
    }),
  });
  const spec = { world, agent: loop(), request: 'Add', expect: { changes: { count: { becomes: 4 } } } };
  const history = { passing: (await play(spec)).runs, callsInWorld: [], absence: '' };
  provider.takeCount();
  const audit = await auditScenario(planScenario('Scenario', [spec], undefined), history);
  expect([audit.notAudited, audit.mutants > 0, audit.survivors, provider.takeCount()]).toEqual([
    undefined,
    true,
    [],
    0,
  ]);
});
