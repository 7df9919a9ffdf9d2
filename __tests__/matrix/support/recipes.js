const { once } = require('node:events');
const { readFileSync } = require('node:fs');
const { createServer } = require('node:http');
const { join } = require('node:path');

const page = readFileSync(join(__dirname, '../../../docs/recipes.md'), 'utf8');

/** The files of docs/recipes.md, by the names at their tops. */
const RECIPES = Object.fromEntries(
  [...page.matchAll(/```ts\n((?:\/\*.*\n)?\/\/ (\S+)[^]*?)```/g)].map(([, code, name]) => [name, code]),
);

/** An app with each way in that they use. */
const APP = {
  'prisma/schema.prisma': `generator client {\n provider = "prisma-client"\n output = "../src/generated"\n}
    datasource db {\n provider = "postgresql"\n}
    model Order {\n id Int @id\n status String\n}`,
  'prisma/migrations/1_first/migration.sql': 'create table "Order" (id int primary key, status text not null);',
  'src/orders.ts': `import { PrismaPg } from '@prisma/adapter-pg';
    import { PrismaClient } from '@/generated/client';
    import { z } from 'zod';
    const prisma = new PrismaClient({ adapter: new PrismaPg({ connectionString: process.env.DATABASE_URL }) });
    export const cancel = {
      description: 'Cancels',
      inputSchema: z.object({ id: z.number() }),
      execute: ({ id }) => prisma.order.update({ where: { id }, data: { status: 'cancelled' } }),
    };`,
  'src/chat.ts': `import { openai } from '@ai-sdk/openai';
    import { generateText, stepCountIs, tool } from 'ai';
    import { cancel } from '@/orders';
    export const ask = async (messages) =>
      (await generateText({ model: openai.chat('m'), messages, tools: { cancel: tool(cancel) }, stopWhen: stepCountIs(5) })).text;
    export class Chat {
      private history = [];
      async send(content) {
        const reply = await ask([...this.history, { role: 'user', content }]);
        this.history.push({ role: 'user', content }, { role: 'assistant', content: reply });
        return reply;
      }
    }`,
  'src/app/api/chat/route.ts': `import { convertToModelMessages } from 'ai';
    import { ask } from '@/chat';
    export const POST = async (request: Request) => new Response(await ask(await convertToModelMessages((await request.json()).messages)));`,
  'src/app.module.ts': `import { Injectable, Module } from '@nestjs/common';
    import { ask } from '@/chat';
    @Injectable() class ModelService { ask = ask; }
    @Injectable() export class SupportService {
      constructor(private readonly model: ModelService) {}
      answer(content: string) { return this.model.ask([{ role: 'user', content }]); }
    }
    @Module({ providers: [ModelService, SupportService] }) export class AppModule {}`,
  'src/mastra.ts': `import { openai } from '@ai-sdk/openai';
    import { Agent } from '@mastra/core/agent';
    import { createTool } from '@mastra/core/tools';
    import { cancel } from '@/orders';
    const tools = { cancel: createTool({ id: 'cancel', ...cancel }) };
    export const shopAgent = new Agent({ id: 'shop', name: 'shop', instructions: 'Help.', model: openai.chat('m'), tools });`,
};

/** It cancels when asked to, if the user has named the order exactly once. */
async function startModel() {
  const server = createServer(async (request, response) => {
    const { messages } = JSON.parse(Buffer.concat(await request.toArray()));
    const cancels =
      /Cancel/.test(JSON.stringify(messages.at(-1))) && JSON.stringify(messages).split('order 1').length === 2;
    const call = { id: 'c1', type: 'function', function: { name: 'cancel', arguments: '{"id":1}' } };
    const message = { role: 'assistant', ...(cancels ? { tool_calls: [call] } : { content: 'Done.' }) };
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ choices: [{ index: 0, message, finish_reason: cancels ? 'tool_calls' : 'stop' }] }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}/v1`, stop: () => server.close().closeAllConnections() };
}

module.exports = { APP, RECIPES, startModel };
