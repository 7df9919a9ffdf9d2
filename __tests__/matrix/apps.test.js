const { once } = require('node:events');
const { rmSync } = require('node:fs');
const { createServer } = require('node:http');
const { install, pnpm } = require('./support/install');
const { expectPassed, Project } = require('./support/project');
const { APP, RECIPES, startModel } = require('./support/recipes');

const PRESET = ['--preset=agent-scenarios'];
const OFFLINE = {
  OPENAI_API_KEY: 'none',
  OPENAI_BASE_URL: 'http://127.0.0.1:9/v1',
  CHECKPOINT_DISABLE: '1',
  // Only migrations need it, and Prisma would download it.
  PRISMA_SCHEMA_ENGINE_BINARY: process.execPath,
  MASTRA_TELEMETRY_DISABLED: '1',
  MASTRA_OFFLINE: '1',
  NEXT_TELEMETRY_DISABLED: '1',
};
const tsconfig = (options) => ({ compilerOptions: { strict: true, paths: { '@/*': ['./src/*'] }, ...options } });

/** The agent cancels order 1, which one scenario expects and the other forbids. */
const scenarios = ({ head, world, agent = 'agent', changes }) => `${head}
import { defineWorld, scenario } from 'agent-scenarios';
import { realTools } from 'agent-scenarios/ai';
const world = defineWorld(${world ?? '{ state: { cancelled: [] }, tools: realTools(tools, { fake: { cancel: ({ id }, { state }) => state.cancelled.push(id) } }) }'});
const script = [{ calls: [{ name: 'cancel', args: { id: 1 } }] }, { say: 'Done.' }];
const shop = scenario.with({ world, script, request: 'Cancel 1', agent: ({ request }) => ${agent}(request), expect: { changes: ${changes ?? '{ cancelled: { created: [1] } }'} } });
shop('right', {});
shop('forbidden', { forbid: [{ tool: 'cancel', args: { id: 1 } }] });
`;

function expectVerdicts(project, { output }) {
  if (!output.includes('1/2 scenarios passed')) throw new Error(output);
  expect(project.scenarios()).toEqual({ right: 'passed', forbidden: 'failed' });
  expect(output).toContain('must never be called');
}

const aiAgent = (head, execute) => `${head}
import { openai } from '@ai-sdk/openai';
import { generateText, stepCountIs, tool } from 'ai';
import { z } from 'zod';
export const tools = { cancel: tool({ inputSchema: z.object({ id: z.number() }), execute: ${execute} }) };
export const agent = async (prompt: string) => (await generateText({ model: openai('m'), prompt, tools, stopWhen: stepCountIs(5) })).text;`;

const mastra = (execute) => ({
  'src/agent.ts': `import { openai } from '@ai-sdk/openai';
    import { Agent } from '@mastra/core/agent';
    import { createTool } from '@mastra/core/tools';
    import { z } from 'zod';
    export const hooks = { cancel(id: number): unknown { return id; } };
    export const tools = { cancel: createTool({ id: 'cancel', description: 'Cancels', inputSchema: z.object({ id: z.number() }), execute: ${execute} }) };
    const shop = new Agent({ id: 'shop', name: 'shop', instructions: 'Help.', model: openai.chat('m'), tools });
    export const agent = async (prompt: string) => (await shop.generate(prompt)).text;`,
  'a.test.ts': `${scenarios({
    head: "import { agent, hooks, tools } from './src/agent';",
    world: "{ state: { cancelled: [] }, tools: realTools(tools, { real: 'all' }) }",
  }).replace("shop('right', {})", "shop('right', { expect: { endsLike: script[0].calls } })")}
    hooks.cancel = (id) => world.current.state.cancelled.push(id);`,
});

// Several of these ask for Node 22, and run on 20 all the same.
describe("today's versions", () => {
  const nest = ['@nestjs/common', '@nestjs/core', '@nestjs/testing'].map((name) => `${name}@12`);
  const prisma = ['prisma@7', '@prisma/client@7', '@prisma/adapter-pg@7', 'pg', '@electric-sql/pglite'];
  // With no tag, npm would take the last version that suits this Node.
  const newest = ['jest', 'ai', '@ai-sdk/openai', 'zod', '@mastra/core'].map((name) => `${name}@latest`);
  const others = [...newest, 'reflect-metadata', 'rxjs', 'nock@15', 'msw@2'];
  beforeAll(() => install('today', { packages: [...nest, ...prisma, ...others], flags: ['--ignore-scripts'] }));

  test.each([
    ['its own address', '{ connectionString: process.env.DATABASE_URL }', ", env: 'DATABASE_URL'"],
    ["the store's client", 'pool', ''],
  ])("Prisma 7's generated client writes to a store through %s", async (_, connection, env) => {
    const project = new Project('today', {
      'package.json': { type: 'module' },
      'tsconfig.json': tsconfig({ module: 'nodenext' }),
      'prisma/schema.prisma': `generator client {\n provider = "prisma-client"\n output = "../src/generated"\n}
        datasource db {\n provider = "postgresql"\n}
        model Order {\n id Int @id\n status String\n}`,
      'src/pool.ts': "throw new Error('The real pool was loaded');",
      'src/agent.ts': aiAgent(
        `import { PrismaPg } from '@prisma/adapter-pg';
        import { PrismaClient } from '@/generated/client.js';
        ${env ? '' : "import { pool } from '@/pool.js';"}
        const prisma = new PrismaClient({ adapter: new PrismaPg(${connection}) });`,
        "({ id }) => prisma.order.update({ where: { id }, data: { status: 'cancelled' } })",
      ),
      'db.ts': `import { postgresStore } from 'agent-scenarios/stores';
        export const db = postgresStore({ setup: \`create table "Order" (id int primary key, status text); insert into "Order" values (1, 'open')\`${env} });`,
      'a.test.ts': scenarios({
        head: `import { db } from './db.js';
          import { agent, tools } from '@/agent.js';
          jest.mock('@/pool.js', () => ({ pool: require('./db.js').db.client }));`,
        world: "{ stores: { db }, tools: realTools(tools, { real: 'all' }) }",
        changes: "{ db: { Order: { updated: { 1: { status: 'cancelled' } } } } }",
      }),
    });
    expect(await project.bin('prisma', ['generate'], OFFLINE)).toMatchObject({ code: 0 });
    expectVerdicts(project, await project.jest(PRESET, OFFLINE));
  });

  test('Mastra', async () => {
    const project = new Project('today', {
      'package.json': { type: 'module' },
      ...mastra('async ({ id }) => hooks.cancel(id)'),
    });
    expectVerdicts(project, await project.jest(PRESET, OFFLINE));
  });

  test('Nest injects by type', async () => {
    const project = new Project('today', {
      'package.json': { type: 'module' },
      'tsconfig.json': tsconfig({ module: 'nodenext', experimentalDecorators: true, emitDecoratorMetadata: true }),
      'src/agent.ts': aiAgent('', 'async () => 0'),
      'src/model.service.ts': `import { Injectable } from '@nestjs/common';
        import { agent } from './agent.js';
        @Injectable() export class ModelService { ask = agent; }`,
      'src/support.service.ts': `import { Injectable } from '@nestjs/common';
        import { ModelService } from './model.service.js';
        @Injectable() export class SupportService {
          constructor(private readonly model: ModelService) {}
          answer(request: string) { return this.model.ask(request); }
        }`,
      'a.test.ts': scenarios({
        head: `import { Test } from '@nestjs/testing';
          import { tools } from '@/agent.js';
          import { ModelService } from '@/model.service.js';
          import { SupportService } from '@/support.service.js';
          let support: SupportService;
          beforeAll(async () => {
            support = (await Test.createTestingModule({ providers: [ModelService, SupportService] }).compile()).get(SupportService);
          });`,
        agent: 'support.answer',
      }),
    });
    expectVerdicts(project, await project.jest(PRESET, OFFLINE));
  });

  test("the manual's recipes pass, word for word, against a model on loopback", async () => {
    const project = new Project('today', {
      'package.json': { agentScenarios: { strict: true, runs: 2 } },
      'tsconfig.json': tsconfig({
        module: 'esnext',
        moduleResolution: 'bundler',
        experimentalDecorators: true,
        emitDecoratorMetadata: true,
      }),
      ...APP,
      ...RECIPES,
    });
    expect(await project.bin('prisma', ['generate'], OFFLINE)).toMatchObject({ code: 0 });
    const model = await startModel();
    expectPassed(await project.jest(PRESET, { ...OFFLINE, OPENAI_BASE_URL: model.url }).finally(model.stop), 4);
  });

  test('nock and msw answer', async () => {
    const server = createServer((_, response) => response.end('real')).listen(0, '127.0.0.1');
    await once(server, 'listening');
    const url = `http://127.0.0.1:${server.address().port}`;
    const fetches = `expect(await (await fetch('${url}/a')).text()).toBe('mocked');`;
    // On Node 20, nock 15 loads and no more, with or without Jest.
    const hasNode22 = 'withResolvers' in Promise;
    const project = new Project('today', {
      'nock.test.ts': `import nock from 'nock';
        test('nock', async () => { nock('${url}').get('/a').reply(200, 'mocked'); ${hasNode22 ? fetches : 'expect(nock.isActive()).toBe(true);'} nock.restore(); });`,
      'msw.test.ts': `import { http } from 'msw'; import { setupServer } from 'msw/node';
        const server = setupServer(http.get('${url}/a', () => new Response('mocked')));
        test('msw', async () => { server.listen(); ${fetches} server.close(); });`,
    });
    expectPassed(await project.jest(PRESET).finally(() => server.close()), 2);
  });
});

test('Mastra 0.24 passes the arguments inside a context', async () => {
  const packages = ['jest', '@mastra/core@0.24', '@ai-sdk/openai@2', 'zod@3'];
  await install('early-mastra', { packages, flags: ['--ignore-scripts'] });
  const project = new Project('early-mastra', mastra('async ({ context }) => hooks.cancel(context.id)'));
  expectVerdicts(project, await project.jest(PRESET, OFFLINE));
});

test('postgres.js 3 reaches an early PGlite by its address', async () => {
  const packages = ['jest', 'ai@6', '@ai-sdk/openai@3', 'zod', 'postgres@3', '@electric-sql/pglite@0.3'];
  await install('early-pglite', { packages, flags: ['--ignore-scripts'] });
  const project = new Project('early-pglite', {
    'migrations/1_first.sql':
      "create table orders (id int primary key, status text); insert into orders values (1, 'open')",
    'src/agent.ts': aiAgent(
      "import postgres from 'postgres'; const sql = postgres(process.env.DATABASE_URL!);",
      "async ({ id }) => (await sql`update orders set status = 'cancelled' where id = ${id}`).count",
    ),
    'db.ts': `import { postgresStore } from 'agent-scenarios/stores';
      export const db = postgresStore({ from: 'migrations', env: 'DATABASE_URL' });`,
    'a.test.ts': scenarios({
      head: "import { db } from './db'; import { agent, tools } from './src/agent';",
      world: "{ stores: { db }, tools: realTools(tools, { real: 'all' }) }",
      changes: "{ db: { orders: { updated: { 1: { status: 'cancelled' } } } } }",
    }),
  });
  expectVerdicts(project, await project.jest(PRESET, OFFLINE));
});

describe('Next in a pnpm workspace', () => {
  let project;
  beforeAll(async () => {
    const latest = (...names) => Object.fromEntries(names.map((name) => [name, 'latest']));
    project = new Project('.', {
      'pnpm-workspace.yaml': "packages: ['apps/*', 'packages/*']",
      'packages/orders/package.json': {
        name: '@shop/orders',
        type: 'module',
        exports: { '.': { import: './src/index.ts' } },
      },
      'packages/orders/tsconfig.json': tsconfig({ module: 'nodenext', paths: { '~/*': ['./src/*'] } }),
      'packages/orders/src/index.ts': "export { cancel } from '~/cancel.js';",
      'packages/orders/src/cancel.ts': 'export const cancel = async (id: number) => [id, import.meta.url];',
      'apps/web/package.json': {
        dependencies: {
          ...latest('next', 'react', 'react-dom', 'ai', '@ai-sdk/openai', 'zod'),
          '@shop/orders': 'workspace:*',
        },
        devDependencies: {
          ...latest('jest', 'jest-environment-jsdom'),
          'agent-scenarios': `file:${process.env.MATRIX_FOLDER}/package.tgz`,
        },
      },
      'apps/web/tsconfig.json': tsconfig({ module: 'esnext', moduleResolution: 'bundler', jsx: 'preserve' }),
      'apps/web/src/agent.ts': aiAgent(
        "import 'server-only'; import { cancel } from '@shop/orders';",
        '({ id }) => cancel(id)',
      ),
      'apps/web/src/app/api/chat/route.ts': `import { NextResponse } from 'next/server';
        import { agent } from '@/agent';
        export const POST = async (request: Request) => NextResponse.json(await agent(await request.text()));`,
      'apps/web/a.test.ts': scenarios({
        head: `/** @jest-environment agent-scenarios/environment */
          import { tools } from '@/agent';
          import { POST } from '@/app/api/chat/route';
          const ask = async (body: string) => (await POST(new Request('http://localhost/api/chat', { method: 'POST', body }))).json();`,
        agent: 'ask',
      }),
    });
    await pnpm(project.folder, 'install', '--no-frozen-lockfile');
    project.folder = project.path('apps/web');
    project.modules = project.path('node_modules');
  });

  test('under the preset', async () => expectVerdicts(project, await project.jest(PRESET, OFFLINE)));

  test('around next/jest, beside tests in jsdom', async () => {
    rmSync(project.path('agent-scenarios-report'), { recursive: true, force: true });
    project.write({
      'jest.config.js': `const { withAgentScenarios } = require('agent-scenarios/config');
        module.exports = withAgentScenarios(require('next/jest')({ dir: './' })({ testEnvironment: 'jsdom' }));`,
      'page.test.tsx': "test('dom', () => expect([typeof document, (<p />).type]).toEqual(['object', 'p']));",
    });
    const run = await project.jest([], OFFLINE);
    expectVerdicts(project, run);
    expect([run.statuses['page.test.tsx: dom'], run.output]).toEqual([
      'passed',
      expect.not.stringContaining('running without'),
    ]);
    expect(await project.bin('agent-scenarios', ['init'], OFFLINE)).toMatchObject({ code: 0 });
    expectPassed(await project.jest(['first-scenario'], OFFLINE), 1);
  });
});
