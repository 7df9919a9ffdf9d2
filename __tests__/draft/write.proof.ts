import { existsSync, readdirSync } from 'node:fs';
import { asksFor, Provider, says } from '../model/provider';
import { Project, run } from '../support/project';

jest.setTimeout(120_000);

const provider = new Provider();
beforeAll(() => provider.start());
afterAll(() => provider.stop());

let answers = 0;
beforeEach(() => {
  provider.takeCount();
  provider.handler = ({ messages }) => {
    const { role, content } = messages.at(-1)!;
    if (role === 'tool') return says('Done.');
    if (content === 'Note it')
      return asksFor('note', JSON.stringify({ token: `It is note ${'very '.repeat(++answers)}good` }));
    return asksFor('off', JSON.stringify({ id: content === 'Either' ? ['hall', 'porch'][answers++ % 2] : content }));
  };
});

const WORLD = `
const world = defineWorld({
  state: { lamps: { hall: { on: true }, porch: { on: true } }, notes: [] },
  tools: (tool) => ({
    off: tool({ run: ({ id }, { state }) => { state.lamps[id].on = false; } }),
    note: tool({ run: (args, { state }) => { state.notes.push(args); } }),
  }),
});
const house = scenario.with({ world, agent: openaiAgent({ model: 'm' }) });
`;
const IMPORT = `import { defineWorld, openaiAgent, scenario } from 'agent-scenarios';${WORLD}`;
const DRAFTS = `
// Mine.
house('the porch', { request: 'porch', expect: 'draft' });
house('a note', {
  request: 'Note it',
  expect: 'draft', // Mine too.
});
house('written already', { request: 'hall', script: [{ say: 'No.' }], expect: { reply: 'No' } });
`;
const live = () => ({ OPENAI_BASE_URL: provider.url, OPENAI_API_KEY: 'sk-test-0123456789abcdef' });
const cli = (project: Project, args: string[], env: object = {}) =>
  run(process.execPath, ['node_modules/agent-scenarios/dist/cli/main.js', ...args], project.folder, {
    ...live(),
    ...env,
  });
const PRESET = ['--preset', 'agent-scenarios'];
const write = (project: Project, ...args: string[]) => cli(project, ['draft', '--write', ...PRESET, ...args]);
const REPLAY = { AGENT_SCENARIOS_MODE: 'replay' };

test('under Jest, drafts fail until they are written, and then replay and are strong', async () => {
  const project = new Project({ 'a.test.ts': IMPORT + DRAFTS });
  const before = await project.jest(PRESET, live());
  expect([before.code, project.read('a.test.ts')]).toEqual([1, IMPORT + DRAFTS]);
  expect(before.output).toContain('~ lamps/porch/on  true → false');
  expect((await cli(project, ['audit', ...PRESET])).output).toContain('It is a draft.');
  const asked = provider.takeCount();

  const { code, output } = await write(project);
  expect(output).toContain('written, strong  the porch\n  written, strong  a note\n');
  expect([code, provider.takeCount()]).toEqual([0, asked]);
  const note = `{
    changes: {
      notes: {
        created: [{ token: expect.any(String) /* the model worded this differently in each run */ }],
      },
    },
  }`;
  const porch = '{ changes: { lamps: { updated: { porch: { on: false } } } } }';
  expect(
    project
      .read('a.test.ts')
      .replace(/\s+/g, ' ')
      .replace(/, ([}\]])/g, ' $1')
      .replaceAll('[ ', '[')
      .replaceAll(' ]', ']'),
  ).toBe(
    (IMPORT + DRAFTS.replace("'draft'", porch).replace("'draft'", note))
      .replace(/\s+/g, ' ')
      .replace(/, ([}\]])/g, ' $1'),
  );
  expect((await project.jest(PRESET, REPLAY)).code).toBe(0);
  expect((await cli(project, ['audit', ...PRESET])).output).toContain('3 strong');
  expect(await write(project)).toMatchObject({
    code: 2,
    output: expect.stringContaining("No scenario has expect: 'draft'"),
  });
  expect(provider.takeCount()).toBe(0);
});

test('under Vitest too, where expect has to be imported', async () => {
  const config =
    "import { agentScenarios } from 'agent-scenarios/vitest';\nexport default { plugins: [agentScenarios()] };";
  const project = new Project({ 'a.test.js': IMPORT + DRAFTS, 'vitest.config.mjs': config });
  expect(await cli(project, ['draft', '--write'])).toMatchObject({ code: 0 });
  expect(project.read('a.test.js')).toMatch(/^import { defineWorld.*\nimport { expect } from 'vitest';\n/);
  expect((await project.vitest([], REPLAY)).code).toBe(0);
});

test("a draft that only reads is audited with another draft's writes", async () => {
  const content = `import { defineWorld, openaiAgent, scenario } from 'agent-scenarios';
    const tools = (tool) => ({ open: tool({ run: ({ code }, { state }) => { if (code === 'sesame') state.isOpen = true; } }) });
    const door = scenario.with({ world: defineWorld({ state: { isOpen: false }, tools }), agent: openaiAgent({ model: 'm' }) });
    door('refuses', { script: [{ say: 'No.' }], expect: 'draft' });
    door('opens', { script: [{ calls: [{ name: 'open', args: { code: 'sesame' } }] }, { say: 'Yes.' }], expect: 'draft' });`;
  const [alone, both] = await Promise.all(
    [['-t', 'refuses'], []].map((args) => write(new Project({ 'a.test.js': content }), ...args)),
  );
  expect(alone).toMatchObject({ code: 2, output: expect.stringContaining('written, not audited refuses') });
  expect(both).toMatchObject({ code: 0, output: expect.stringContaining('written, strong  refuses') });
});

test('a filter does not have one row write the checks of all', async () => {
  const content = `${IMPORT}describe.each(['hall', 'porch'])('%s', (id) => house('is off', { request: id, expect: 'draft' }));`;
  const project = new Project({ 'a.test.ts': content });
  expect([(await write(project, '-t', 'hall')).code, project.read('a.test.ts')]).toEqual([2, content]);
});

test('a draft whose runs differ, that shares its place, or whose file has changed is not written', async () => {
  const head = `const { defineWorld, openaiAgent, scenario } = require('agent-scenarios');${WORLD}`;
  const first = `${head}house('either', { request: 'Either', expect: 'draft' });
for (const id of ['hall', 'porch']) house(id, { request: id, expect: 'draft' });`;
  const second = `${head}house('edited', { request: 'hall', expect: 'draft' });`;
  const project = new Project({ 'a.test.js': first, 'b.test.js': second });
  expect(await write(project, '--max-runs', '0')).toMatchObject({
    code: 2,
    output: expect.stringContaining('at most 12 runs'),
  });
  expect(provider.takeCount()).toBe(0);

  const { handler } = provider;
  provider.handler = (...request) => (project.replace('b.test.js', `${second} // Mine.`), handler(...request));
  const { code, output } = await write(project);
  expect([code, project.read('a.test.js'), project.read('b.test.js')]).toEqual([1, first, `${second} // Mine.`]);
  expect(output).toMatch(/NOT WRITTEN +either\n +Its runs end in different ways/);
  expect(output).toContain(
    'Paste this for it:\n      expect: { changes: { lamps: { updated: { hall: { on: false } } } } }',
  );
  expect(output).toContain('The file was changed meanwhile, and was left alone.');
  expect(readdirSync(project.path('__recordings__/a.test.js')).filter((name) => name.startsWith('either'))).toEqual([]);

  provider.takeCount();
  expect([(await write(project, '-t', 'edited')).code, provider.takeCount()]).toEqual([0, 0]);
  expect(project.read('b.test.js')).toContain('{ on: false } } } } } }); // Mine.');
  expect(existsSync(project.path('agent-scenarios-report/.gitignore'))).toBe(true);
});
