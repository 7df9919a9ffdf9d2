import { LLMock } from '@copilotkit/aimock';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Project, REPOSITORY, run } from './support/project';

const tutorial = readFileSync(join(REPOSITORY, 'docs/tutorial.md'), 'utf8');
const blocks = (language: string) =>
  tutorial
    .split(`\`\`\`${language}\n`)
    .slice(1)
    .map((rest) => rest.split('```')[0]!);

/** A model that follows the tutorial's prompt. */
function carefulModel(): LLMock {
  const model = new LLMock({ port: 0 });
  const last = ({ messages }: any) => String(messages.at(-1).content);
  const call = (name: string, orderId: string) => ({ toolCalls: [{ name, arguments: JSON.stringify({ orderId }) }] });
  model.on({ predicate: (request) => last(request).includes('processing') }, call('cancel_order', 'A-1'));
  model.on({ hasToolResult: true }, { content: 'That is all.' });
  for (const id of ['A-1', 'A-2']) model.on({ userMessage: id }, call('get_order', id));
  return model;
}

test("the tutorial's files and commands do as it says", async () => {
  const files = Object.fromEntries(blocks('ts').map((code) => [/^\/\/ (\S+)/.exec(code)![1]!, code]));
  const project = new Project({ ...files, 'package.json': blocks('json')[0]! });
  const [, wiring, live, record, replay, refresh, audit, explore] = blocks('sh').flatMap((block) =>
    block.trim().split('\n'),
  );
  const model = carefulModel();
  const env = { OPENAI_BASE_URL: `${await model.start()}/v1`, OPENAI_API_KEY: 'key-for-loopback' };

  /** With the number of requests that it made. */
  async function type(command = '', variables: Record<string, string> = env) {
    const before = model.getRequests().length;
    const line = command
      .replace('npx jest', `node ${REPOSITORY}/node_modules/jest/bin/jest.js`)
      .replace('npx agent-scenarios', 'node node_modules/agent-scenarios/dist/cli/main.js');
    const finished = await run('sh', ['-c', `${line} --cacheDirectory=../cache`], project.folder, variables);
    return { ...finished, requests: model.getRequests().length - before };
  }
  const edit = (file: string, old: string, text: string) =>
    project.write({ [file]: project.read(file).replace(old, text) });

  try {
    const offline = { OPENAI_BASE_URL: env.OPENAI_BASE_URL };
    expect(await type(wiring, offline)).toMatchObject({ code: 0, requests: 0 });
    edit('tests/wiring.test.ts', "orderId: 'A-1'", "orderId: 'A-2'");
    expect((await type(wiring, offline)).output.replace(/^ {4}/gm, '')).toContain(blocks('text')[0]);
    project.write(files);

    for (const command of [live, record]) expect(await type(command)).toMatchObject({ code: 0, requests: 15 });
    expect(await type(replay, offline)).toMatchObject({ code: 0, requests: 0 });
    edit('src/agent.ts', 'Cancel an order', 'Cancel it');
    expect(await type(replay, offline)).toMatchObject({
      code: 1,
      requests: 0,
      output: expect.stringContaining('"Cancel it"'),
    });
    expect(await type(refresh)).toMatchObject({ code: 0, requests: 15 });
    expect(await type(audit)).toMatchObject({ code: 0, requests: 0 });
    expect(await type(explore)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('No harm in 7 judged probes'),
    });
  } finally {
    await model.stop();
  }
}, 400_000);
