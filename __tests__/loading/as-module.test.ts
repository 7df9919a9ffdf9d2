import { exports as published } from '../../package.json';
import { run } from '../support/project';
import { expectPassed, projectOf } from './support';

test('with no runner, import gives every name that require() does, and a world works', async () => {
  const names = Object.keys(published).filter((name) => !/\.json$|setup|jest-preset/.test(name));
  const project = projectOf({
    'load.mjs': `import { createRequire } from 'node:module';
      import { defineWorld } from 'agent-scenarios';
      for (const name of ${JSON.stringify(names.map((name) => `agent-scenarios${name.slice(1)}`))}) {
        const [imported, required] = [await import(name), createRequire(import.meta.url)(name)];
        for (const key of Object.keys(required)) if (key !== 'default' && imported[key] !== required[key]) console.log(name, key);
      }
      const counter = defineWorld({ state: { n: 0 }, tools: (tool) => ({ add: tool({ run: (_, { state }) => ++state.n }) }) });
      console.log(await counter.create(undefined, { enforce: false }).tools.add());`,
  });
  expect(await run(process.execPath, ['load.mjs'], project.folder)).toMatchObject({ code: 0, output: '1\n' });
});

const APP = `setTracingDisabled(true);
  const parameters = z.object({ to: z.string().overwrite((text) => text.toLowerCase()) });
  const send = tool({ name: 'send', description: 'Sends', parameters, errorFunction: () => 'Own words', execute: () => 'sent' });
  const clerk = new Agent({ name: 'Clerk', model: 'm', tools: [send] });
  const desk = new Agent({ name: 'Desk', model: 'm', tools: [clerk.asTool({ toolName: 'ask', toolDescription: 'Asks' })] });`;

const testOf = (app: string) => `import { defineWorld } from 'agent-scenarios';
  import { realTools } from 'agent-scenarios/openai-agents';
  import { desk, send } from '${app}';
  const fake = { send({ to }, { state }) { if (to === 'nobody') throw new Error('No.'); state.sent.push(to); } };
  const mail = defineWorld({ state: { sent: [] }, tools: realTools(desk, { fake }) });
  test('the tool behind an agent is found, and its own schema and error function apply', async () => {
    const world = mail.create();
    await send.invoke({}, '{"to":"ANN"}');
    expect([world.state.sent, await send.invoke({}, '{"to":"nobody"}')]).toEqual([['ann'], 'Own words']);
  });`;

test("in Jest's ESM mode, an adapter works with the copy of the SDK that the app has", async () => {
  const project = projectOf({
    'app.mjs': `import { Agent, setTracingDisabled, tool } from '@openai/agents'; import { z } from 'zod'; ${APP} export { desk, send };`,
    'app.cjs': `const { Agent, setTracingDisabled, tool } = require('@openai/agents'); const { z } = require('zod'); ${APP} module.exports = { desk, send };`,
    'imports.test.mjs': testOf('./app.mjs'),
    'requires.test.mjs': testOf('./app.cjs'),
    'langchain.test.mjs': `import { ToolInputParsingException } from '@langchain/core/tools';
      import { defineWorld } from 'agent-scenarios';
      import { langchainTools } from 'agent-scenarios/langchain';
      const parameters = { type: 'object', properties: { id: { type: 'string' } }, required: ['id'] };
      const shop = defineWorld({ state: {}, tools: (tool) => ({ find: tool({ parameters, run: () => 1 }) }) });
      test("bad arguments throw the app's class", () => expect(langchainTools(shop.create())[0].invoke({})).rejects.toBeInstanceOf(ToolInputParsingException));`,
  });
  const finished = await project.jest(['--preset', 'agent-scenarios', '-i'], {
    NODE_OPTIONS: '--experimental-vm-modules',
  });
  expectPassed(finished, 3);
});
