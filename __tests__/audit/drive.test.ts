import { auditScenario } from '../../src/commands/audit/audit-scenario';
import { verdictOf } from '../../src/commands/audit/record';
import { planScenario } from '../../src/run/plan';
import { counter, newClient, play } from '../model/stage';

test('a scenario that expects a blocked call can be audited', async () => {
  const tools = [{ type: 'function' as const, function: { name: 'wipe' } }];
  const agent = async ({ world }: { world: object }) =>
    void (world && (await newClient().chat.completions.create({ model: 'm', messages: [], tools })));
  const spec = { world: counter(), agent, script: [{ calls: [{ name: 'wipe' }] }], expect: { blocked: ['wipe'] } };
  const { runs, status } = await play(spec);
  const audit = await auditScenario(planScenario('Scenario', [spec], undefined), {
    passing: runs,
    absence: '',
    callsInWorld: [],
  });
  expect([status, audit.idle, verdictOf(audit)]).toEqual(['passed', 'caught', 'strong']);
});
