const REQUIRE = "const { defineWorld, scenario } = require('agent-scenarios');";
const IMPORT = "import { defineWorld, scenario } from 'agent-scenarios';";
const NOTICE = /agent-scenarios is running without [^.]*/g;

/** Valid as JavaScript and as strict TypeScript. `head` is one line, so that the lines below stay where they are. */
const scenarios = (head = REQUIRE) => `${head}
const counter = defineWorld({
  state: { count: 0 },
  tools: (tool) => ({
    add: tool({ parameters: { type: 'object' }, run: (_, { state }) => ++state.count }),
    wipe: tool({ run: () => 'wiped' }),
  }),
  forbid: ['wipe'],
});
scenario('good', { world: counter, request: 'Add', agent: ({ world }) => world.tools.add({}) }, ({ world }) => {
  expect(world).toEndLike({ count: 1 });
});
scenario('bad', { world: counter, request: 'Add', agent: ({ world }) => world.tools.wipe({}) }, ({ world }) => expect(world.state.count).toBeLessThan(2));
test('careful', async () => {
  const world = counter.create();
  await world.tools.add({});
  expect(world).toHaveCalledTool('add');
});
test('careless', async () => {
  await counter.create().tools.wipe({}).catch(() => {});
});
`;

/** "careless" asserts nothing, so it fails only where the environment is at work. */
const verdicts = (file) => ({
  [`${file}: good`]: 'passed',
  [`${file}: bad`]: 'failed',
  [`${file}: careful`]: 'passed',
  [`${file}: careless`]: 'failed',
});

/** Checks a run that has every part of the preset. `others` are the statuses of the tests beside the scenarios. */
function expectWhole(project, { code, output, statuses }, file, others = {}) {
  expect(statuses).toEqual({ ...verdicts(file), ...others });
  expect(project.scenarios()).toEqual({ good: 'passed', bad: 'failed' });
  expect(output.match(/^Results: /gm)).toHaveLength(1);
  expect(output).not.toMatch(NOTICE);
  expect(output).not.toMatch(/Validation Warning|Deprecat|WARN/);
  expect(code).toBe(1);
}

const wrapped = (config) =>
  `module.exports = require('agent-scenarios/config').withAgentScenarios(${JSON.stringify(config)});`;

const BABEL = {
  presets: [
    ['@babel/preset-env', { targets: { node: 'current' } }],
    ['@babel/preset-react', { runtime: 'automatic' }],
    '@babel/preset-typescript',
  ],
};

module.exports = { BABEL, expectWhole, IMPORT, NOTICE, REQUIRE, scenarios, verdicts, wrapped };
