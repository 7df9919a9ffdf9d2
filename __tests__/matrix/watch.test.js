const { once } = require('node:events');
const { createServer } = require('node:http');
const { setTimeout: sleep } = require('node:timers/promises');
const { EQUIPPED } = require('./support/installs');
const { Project } = require('./support/project');
const { REQUIRE, wrapped } = require('./support/suite');

/** Several times what any watcher takes to tell of a change. A slow machine can only make a test too kind. */
const QUIET_MS = 2000;

// No two answers are the same, so each round that records has something new to write.
let answers = 0;
const model = createServer((request, response) => {
  const choices = [{ index: 0, message: { role: 'assistant', content: `Answer ${++answers}` }, finish_reason: 'stop' }];
  request.resume();
  response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ choices }));
});
beforeAll(() => once(model.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => void model.close().closeAllConnections());

const AGENT = `module.exports = async ({ request }) => {
  const body = JSON.stringify({ model: 'm', messages: [{ role: 'user', content: request }] });
  const response = await fetch(process.env.MODEL_URL, { method: 'POST', body });
  return (await response.json()).choices[0].message.content;
};`;

const TESTS = `${REQUIRE}
const asking = scenario.with({ world: defineWorld({ state: {}, tools: () => ({}) }), agent: require('./agent'), runs: 1 });
asking.from('./cases.json');
asking.from('./cases.yaml');
asking('fails', { request: 'Hello', expect: { reply: 'never said' } });
`;
const cases = (name) => JSON.stringify([{ name, request: 'Hello', expect: { reply: 'Answer' } }]);

const FILES = {
  'src/a.test.js': TESTS,
  // With a second file, Jest uses workers.
  'src/plain.test.js': "test('plain', () => {});",
  'src/agent.js': AGENT,
  'src/cases.json': cases('from JSON'),
  'src/cases.yaml': cases('from YAML'),
  'start.js': "module.exports = () => console.log('ROUND STARTS');",
  'end.js': "module.exports = () => console.log('ROUND ENDS');",
};

const config = (options) => ({ 'jest.config.json': options });
const OWN_PATTERNS = { watchPathIgnorePatterns: ['/tmp-files/'], modulePathIgnorePatterns: ['<rootDir>/build/'] };
const PROJECTS = ['a', 'plain'].map((name) => ({ displayName: name, testMatch: [`**/${name}.test.js`] }));

const WAYS = {
  '--preset': { args: ['--preset', 'agent-scenarios'] },
  "a preset beside the user's patterns": { files: config({ preset: 'agent-scenarios', ...OWN_PATTERNS }) },
  withAgentScenarios: { files: { 'jest.config.js': wrapped(OWN_PATTERNS) } },
  'withAgentScenarios and projects': { files: { 'jest.config.js': wrapped({ projects: PROJECTS }) } },
  'only the reporter': { files: config({ reporters: ['default', 'agent-scenarios/reporter'] }) },
  'only the environment': { files: config({ testEnvironment: 'agent-scenarios/environment' }), noReporter: true },
  'only an import': { noReporter: true },
};

const OUTPUTS = [
  ['the default output', {}, {}],
  ["an output among the user's files", { agentScenarios: { output: 'src' } }, {}],
  ['an output from the variable', {}, { AGENT_SCENARIOS_OUTPUT: 'out/new' }],
];

const EDITS = [
  { 'src/a.test.js': `${TESTS}// edited` },
  { 'src/agent.js': `${AGENT}// edited` },
  { 'src/cases.json': cases('renamed in JSON') },
];

// Every way meets every mode. Installs, flags, outputs and workers take turns.
const SWEEP = Object.keys(WAYS).flatMap((way, row) =>
  ['live', 'record', 'replay', 'refresh'].map((mode, column) => {
    const [output, manifest, variables] = OUTPUTS[(row + column) % OUTPUTS.length];
    const flag = (row + column) % 2 ? '--watch' : '--watchAll';
    const install = EQUIPPED[(Math.floor(row / 2) + column) % EQUIPPED.length];
    return { install, way, mode, flag, workers: column < 2 ? 2 : 1, output, manifest, variables };
  }),
);

test.each(SWEEP)('$install: $flag rests with $way, in $mode mode, with $output', async (sweep) => {
  const { files, args = [], noReporter } = WAYS[sweep.way];
  const project = new Project(sweep.install, { ...FILES, 'package.json': sweep.manifest, ...files });
  const env = (mode) => ({
    MODEL_URL: `http://127.0.0.1:${model.address().port}/v1/chat/completions`,
    AGENT_SCENARIOS_MODE: mode,
    ...sweep.variables,
  });
  await project.start('git', ['init']).finished;
  if (sweep.mode === 'replay') await project.jest(args, env('record'));

  const hooks = ['--globalSetup=./start.js', '--globalTeardown=./end.js'];
  const options = [sweep.flag, '--no-watchman', `--maxWorkers=${sweep.workers}`, ...hooks, ...args];
  const { child, output, finished } = project.startJest(options, env(sweep.mode));
  const seen = (mark) => output().split(mark).length - 1;
  async function expectRestAfter(rounds) {
    for (let waited = 0; seen('ROUND ENDS') < rounds; waited++) {
      if (waited > 600 || child.exitCode !== null) throw new Error(`Round ${rounds} did not end:\n${output()}`);
      await sleep(100);
    }
    await sleep(QUIET_MS);
    expect(seen('ROUND STARTS')).toBe(rounds);
  }
  try {
    await expectRestAfter(1);
    expect(output()).toMatch(/Tests: +1 failed, 3 passed/);
    // The mode that writes the most.
    if (sweep.mode !== 'record') return;
    const edits = [...EDITS, ...(noReporter ? [] : [{ 'src/cases.yaml': cases('renamed in YAML') }])];
    for (const [index, edit] of edits.entries()) {
      project.replace(...Object.entries(edit)[0]);
      await expectRestAfter(index + 2);
    }
  } finally {
    child.kill();
    await finished;
  }
});
