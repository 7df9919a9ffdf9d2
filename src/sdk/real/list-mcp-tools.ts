// A program, since a world must know its tools as its file loads, and MCP can only be asked asynchronously.
import { json } from 'node:stream/consumers';
import { messageOf } from '../../util/text/message-of';
import { connectTo, type McpServerConfig } from './mcp-client';

async function listTools(): Promise<object[]> {
  const client = await connectTo((await json(process.stdin)) as McpServerConfig);
  const tools: object[] = [];
  try {
    let cursor: string | undefined;
    do {
      const page = await client.listTools({ cursor });
      tools.push(...page.tools);
      cursor = page.nextCursor;
    } while (cursor !== undefined);
  } finally {
    await client.close();
  }
  return tools;
}

void listTools()
  .then(
    (tools) => ({ tools }),
    (error: unknown) => ({ error: messageOf(error) }),
  )
  .then((outcome) => process.stdout.write(JSON.stringify(outcome), () => process.exit()));
