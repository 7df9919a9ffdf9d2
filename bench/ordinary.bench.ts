import { Project } from '../__tests__/support/project';
import { sideBySide } from './support/measure';
import { reportCost } from './support/report';
import { timeJest } from './support/spawned-jest';

const FILES = 100;

// The tests do next to nothing, so that what the preset adds to each file shows at its largest.
const filesOf = (number: number) => [
  [`add-${number}.ts`, `export const add = (value: number): number => value + ${number};`],
  [
    `add-${number}.test.ts`,
    `import { add } from './add-${number}';
     test('adds', () => expect(add(1)).toBe(${number + 1}));
     test('adds later', () => expect(Promise.resolve(add(2))).resolves.toBe(${number + 2}));`,
  ],
];

test('ordinary test files', async () => {
  const project = new Project({
    ...Object.fromEntries(Array.from({ length: FILES }, (_, number) => filesOf(number)).flat()),
    'preset.config.js': `module.exports = { preset: 'agent-scenarios' };`,
  });
  const tsconfig = { module: 'commonjs', target: 'es2022', isolatedModules: true, esModuleInterop: true };
  const transform = { '\\.ts$': ['ts-jest', { tsconfig, diagnostics: false }] };
  project.write({ 'plain.config.js': `module.exports = ${JSON.stringify({ transform })};` });
  const under = (config: string) => () => timeJest(project, ['--config', config], FILES * 2);
  const ms = await sideBySide(under('plain.config.js'), under('preset.config.js'), { rounds: 7 });
  reportCost({ work: `${FILES} ordinary test files`, against: 'ts-jest, no preset', ...ms }, 1.05);
});
