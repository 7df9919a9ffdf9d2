import { Project } from '../support/project';

test('the main entry point, and adapters that need no SDK, load none', async () => {
  const project = new Project({
    'loading.test.js': `
      for (const sdk of ['ai', 'openai', '@openai/agents', '@langchain/core/tools', '@anthropic-ai/sdk',
        '@modelcontextprotocol/sdk/server/index.js', '@modelcontextprotocol/sdk/types.js']) {
        jest.doMock(sdk, () => { throw new Error('loaded ' + sdk); });
      }
      test.each(['', '/openai', '/ai', '/anthropic'])('%s', (entry) => void require('agent-scenarios' + entry));
      test('control', () => expect(() => require('agent-scenarios/mcp')).toThrow('loaded'));`,
  });
  expect((await project.jest()).output).toContain('5 passed, 5 total');
});
