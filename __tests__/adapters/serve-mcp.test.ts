import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { scenario } from 'agent-scenarios';
import { serve } from 'agent-scenarios/serve';
import { desk } from './fixtures/desk';

for (const mode of ['legacy', 'auto', { pin: '2026-07-28' }] as const) {
  const changes = (state: { notes: string[] }) => void state.notes.push('milk');
  scenario(
    `a client that negotiates by ${JSON.stringify(mode)}`,
    { world: desk, runs: 1, expect: { endsLike: changes } },
    async (run) => {
      const client = new Client({ name: 'test', version: '1' }, { versionNegotiation: { mode } });
      await client.connect(new StreamableHTTPClientTransport(new URL((await serve(run)).mcpUrl)));
      expect(client.getNegotiatedProtocolVersion() === '2026-07-28').toBe(mode !== 'legacy');
      expect((await client.listTools()).tools.map(({ name }) => name)).toContain('add_note');
      expect(await client.callTool({ name: 'add_note', arguments: { text: 'milk' } })).toMatchObject({
        isError: false,
      });
      expect(await client.callTool({ name: 'print', arguments: {} })).toMatchObject({ isError: true });
      await client.close();
    },
  );
}
