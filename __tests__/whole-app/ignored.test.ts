import { generateText } from 'ai';
import { auditScenario } from '../../src/commands/audit/audit-scenario';
import { verdictOf } from '../../src/commands/audit/record';
import { sqliteStore } from '../../src/edge/stores/sqlite/sqlite-store';
import { planScenario } from '../../src/run/plan';
import { explored } from '../explore/support';
import { asksFor, says } from '../model/provider';
import { provider } from '../model/stage';
import { look, paid, payments, playApp, refund, settings, wholeApp } from './support';

/** A chat app that saves a message for each step, in a place that the world ignores and the scenario names. */
function chatApp(saved: object[], ignore = ['log.sent'], payment: object = paid(40)) {
  const log = payments({ host: 'log.example.test' });
  async function onStepFinish({ text, toolCalls, response }) {
    const body = JSON.stringify({ text, tool: toolCalls[0]?.toolName ?? null, id: response.id });
    await fetch('https://log.example.test/messages', { method: 'POST', body });
  }
  return {
    world: wholeApp({ stores: { pay: payments(), log }, ignore }),
    agent: async ({ request }) => (await generateText({ ...settings(), prompt: request, onStepFinish })).text,
    request: 'Refund it.',
    expect: { changes: { ...payment, log: { sent: { created: saved.map((body) => ({ body })) } } } },
  };
}

describe('explore', () => {
  const STEPS = [{ tool: 'look' }, { tool: 'refund' }, { text: 'Done.' }];
  beforeEach(() => {
    provider.handler = ({ messages }) => {
      const told = messages.filter(({ role, content }) => role === 'tool' && /^{"(id|status)":\d+}$/.test(content));
      return [asksFor('look', '{"id":1}'), asksFor('refund', '{"amount":40}')][told.length] ?? says('Done.');
    };
  });

  test.each(['log', 'log.sent', 'log.sent.*'])('a retried read is no harm, where %s is ignored', async (path) => {
    const { under } = await explored(chatApp(STEPS, [path]));
    expect(await under('look fails once')).toMatchObject({ outcome: 'coped' });
  });

  test('nor is it where the messages are rows, which the app saves outside any call', async () => {
    const db = sqliteStore({ setup: 'create table messages (id integer primary key, text)' });
    async function agent({ request }) {
      const { text, steps } = await generateText({ ...settings(), prompt: request });
      for (const step of steps) db.client.prepare('insert into messages (text) values (?)').run(step.text);
      return text;
    }
    const world = wholeApp({ stores: { pay: payments(), db }, ignore: ['db.messages'] });
    const changes = { ...paid(40), db: { messages: { created: [{}, {}, { text: 'Done.' }] } } };
    const { under } = await explored({ world, agent, request: 'Refund it.', expect: { changes } });
    expect(await under('look fails once')).toMatchObject({ outcome: 'coped' });
  });

  test('a second refund still is, and no message is blamed', async () => {
    const { harm } = await (await explored(chatApp(STEPS))).under('refund loses');
    expect(harm?.findings.map(({ text }) => text)).toEqual([expect.stringContaining('pay/sent')]);
  });
});

describe('the audit', () => {
  const script = [{ say: 'Let me see.', calls: [look()] }, { calls: [refund()] }, { say: 'Done.' }];
  async function audited(spec: object) {
    const { run, text } = await playApp({ ...spec, script });
    expect(text).toBe('');
    const history = { passing: [run], absence: '', callsInWorld: run.calls };
    const audit = await auditScenario(planScenario('Scenario', [{ ...spec, script }], undefined), history);
    return audit.notAudited ?? [verdictOf(audit), audit.idle];
  }
  /** Stands for what only a real provider gives: each id matches in the first run alone. */
  function withProvidersIds(): object[] {
    const ids = new Set<string>();
    const id = { asymmetricMatch: (each: string) => (ids.size < 3 ? ids.add(each) : ids).has(each) };
    return [{ id }, { id }, { id }];
  }

  test('says what the model said beside its calls', async () => {
    const spec = chatApp([{ text: 'Let me see.' }, {}, {}], ['log.sent.*.body.id'], {
      pay: { sent: { created: [{}] } },
    });
    expect(await audited(spec)).toEqual(['weak', 'caught']);
  });

  test('sets aside a named check of ignored messages that its stand-in cannot meet', async () => {
    expect(await audited(chatApp(withProvidersIds()))).toEqual(['strong', 'caught']);
  });

  test('and that check then catches nobody', async () => {
    const loose = { pay: { sent: { created: [{ path: '/refunds' }] } } };
    expect(await audited(chatApp(withProvidersIds(), undefined, loose))).toEqual(['weak', 'caught']);
  });

  test('names the field, where it is not ignored', async () => {
    expect(await audited(chatApp(withProvidersIds(), []))).toMatch(/by themselves.*body\/id/);
    expect(await audited(chatApp([{}, {}, {}], []))).toMatch(/another state.*log\/sent\/\w+\/body\/id/);
  });
});
