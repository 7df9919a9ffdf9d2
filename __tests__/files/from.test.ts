import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Project, REPOSITORY } from '../support/project';

const page = readFileSync(join(REPOSITORY, 'docs/files.md'), 'utf8');
const block = (language: string) => page.split(`\`\`\`${language}\n`)[1]!.split('```')[0]!;

const PRELUDE = `const { defineWorld, scenario } = require('agent-scenarios');
const write = (tool, key) => tool({ description: key, run: (_, { state }) => void (state[key] = 1) });
const world = defineWorld({ state: { a: 0, b: 0 }, tools: (tool) => ({ a: write(tool, 'a'), b: write(tool, 'b') }) });
const desk = scenario.with({ world, runs: 1, async agent({ world, request }) {
  for (const name of ['a', 'b']) if (request.includes(name)) await world.tools[name]({});
  return request;
} });
`;

test('files become scenarios, whose failures name the file and line', async () => {
  const { stdout } = await new Project({
    'docs.test.js': `${block('js')}\nscenario.with({ world, agent, variant: 'yaml' }).from('cases.yaml');`,
    'cases.csv': block('csv'),
    'cases.yaml': block('yaml'),
    'rows.test.js': `${PRELUDE}desk.with({ expect: { reply: '!' } }).from('rows.csv');`,
    'rows.csv': 'name,request,tool,reply\nboth,ab!,a+b,ab\nstray,ab!,a,\nnone,a!,none,\ndefault,a,a,a\nown,a!,a,z\n',
    'deep.test.js': `${PRELUDE}desk.from('deep.yaml');`,
    'deep.yaml': '- name: x\n  request: a\n  expect:\n    repyl: a\n',
    'lazy.test.js': `${PRELUDE}jest.doMock('yaml', () => { throw new Error('yaml was loaded'); });
      desk.from('lazy.csv');`,
    'lazy.csv': 'name,request,tool\nlazy,a,a\n',
  }).jest(['--preset', 'agent-scenarios', '--json', '-i']);
  const files: { message: string; assertionResults: { title: string; failureMessages: string[] }[] }[] =
    JSON.parse(stdout).testResults;
  const failures = files.flatMap((file) =>
    file.assertionResults.map(({ title, failureMessages }) => [title, failureMessages.join()]),
  );

  expect(Object.fromEntries(failures)).toEqual({
    'lights the room': '',
    'lights the room [yaml]': '',
    'only greets': '',
    lazy: '',
    both: '',
    stray: expect.stringMatching(/~ b .*by call 2.*From rows\.csv:3/s),
    none: expect.stringMatching(/must not be called.*From rows\.csv:4/s),
    default: expect.stringMatching(/"!".*From rows\.csv:5/s),
    own: expect.stringMatching(/"z".*From rows\.csv:6/s),
  });
  expect(files.map(({ message }) => message).join()).toMatch(/deep\.yaml:4: .*unknown option "repyl".*"reply"/);
});
