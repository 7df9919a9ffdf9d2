const { LLMock } = require('@copilotkit/aimock');
const { readFileSync } = require('node:fs');
const { join } = require('node:path');

const tutorial = readFileSync(join(__dirname, '../../docs/tutorial.md'), 'utf8');
const blocks = (language) =>
  tutorial
    .split(`\`\`\`${language}\n`)
    .slice(1)
    .map((rest) => rest.split('```')[0]);

const commands = blocks('sh').flatMap((block) => block.trim().split('\n'));
const isSetUp = (command) => command.startsWith('npm ');

/** The tutorial's commands that make the project, and what it adds to package.json. */
const SET_UP = { commands: commands.filter(isSetUp), manifest: JSON.parse(blocks('json')[0]) };

/** A model that follows the tutorial's prompt. */
function carefulModel() {
  const model = new LLMock({ port: 0 });
  const last = ({ messages }) => String(messages.at(-1).content);
  const call = (name, orderId) => ({ toolCalls: [{ name, arguments: JSON.stringify({ orderId }) }] });
  model.on({ predicate: (request) => last(request).includes('processing') }, call('cancel_order', 'A-1'));
  model.on({ hasToolResult: true }, { content: 'That is all.' });
  for (const id of ['A-1', 'A-2']) model.on({ userMessage: id }, call('get_order', id));
  return model;
}

/** Writes the tutorial's files into a project that is set up, and types its other commands into `shell`. */
async function followTutorial(project, shell) {
  const files = Object.fromEntries(blocks('ts').map((code) => [/^\/\/ (\S+)/.exec(code)[1], code]));
  const [wiring, live, record, replay, refresh, audit, explore] = commands.filter((command) => !isSetUp(command));
  const model = carefulModel();
  const offline = { OPENAI_BASE_URL: `${await model.start()}/v1` };

  /** With the number of requests that it made. */
  async function type(command, variables = { ...offline, OPENAI_API_KEY: 'key-for-loopback' }) {
    const before = model.getRequests().length;
    return { ...(await shell(command, variables)), requests: model.getRequests().length - before };
  }
  const edit = (file, old, text) => project.write({ [file]: project.read(file).replace(old, text) });
  const saying = (text) => expect.stringContaining(text);

  try {
    project.write(files);
    expect(await type(wiring, offline)).toMatchObject({ code: 0, requests: 0, output: saying('1/1 scenarios passed') });
    edit('tests/wiring.test.ts', "orderId: 'A-1'", "orderId: 'A-2'");
    expect((await type(wiring, offline)).output.replace(/^ {4}/gm, '')).toContain(blocks('text')[0]);
    project.write(files);

    for (const command of [live, record]) expect(await type(command)).toMatchObject({ code: 0, requests: 15 });
    expect(await type(replay, offline)).toMatchObject({ code: 0, requests: 0 });
    edit('src/agent.ts', 'Cancel an order', 'Cancel it');
    expect(await type(replay, offline)).toMatchObject({ code: 1, requests: 0, output: saying('+ 1 │ Cancel it') });
    expect(await type(refresh)).toMatchObject({ code: 0, requests: 15 });
    expect(await type(audit)).toMatchObject({ code: 0, requests: 0 });
    expect(await type(explore)).toMatchObject({ code: 0, output: saying('No harm in 7 judged probes') });
  } finally {
    await model.stop();
  }
}

module.exports = { followTutorial, SET_UP };
