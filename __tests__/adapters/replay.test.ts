import { LLMock } from '@copilotkit/aimock';
import { projectWith, providerAt } from './support';

test('every SDK works against an independent server, and replays once it has stopped', async () => {
  const provider = new LLMock({ port: 0 });
  provider.on({ hasToolResult: true }, { content: 'Noted.' });
  provider.on({ userMessage: 'milk' }, { toolCalls: [{ name: 'add_note', arguments: '{"text":"milk"}' }] });
  const env = providerAt(await provider.start());
  const project = projectWith('unscripted.ts');
  async function passesIn(mode: string) {
    const { output } = await project.jest([], { ...env, AGENT_SCENARIOS_MODE: mode });
    expect(output).toContain('21/21 scenarios passed');
    expect(output).not.toContain('Stopped a request');
  }

  try {
    await passesIn('live');
    await passesIn('record');
    expect(provider.getRequests()).toHaveLength(2 * 21 * 2);
  } finally {
    await provider.stop();
  }
  await passesIn('replay');
});
