import type { ScenarioRecord } from '../../src/run/record/record';
import { tabulateVariants } from '../../src/report/results/variants';
import { scenarioOf } from './records';

const refunds = (blocks: string, variant: string, more: Partial<ScenarioRecord> = {}) =>
  scenarioOf('✓', { name: `${blocks} refunds [${variant}]`.trim(), title: 'refunds', variant, line: 5, ...more });
const inProject = (blocks: string, project: string) =>
  scenarioOf('✓', { name: `${blocks} refunds`, title: 'refunds', project, line: 5 });

/** Each row as its title and the places of its scenarios in the list. */
test.each<[string, ScenarioRecord[], Record<string, number[]>]>([
  ['a variant lacks a block', [refunds('EU', 'a'), refunds('US', 'a'), refunds('US', 'b')], { 'US refunds': [1, 2] }],
  [
    'each variant lacks a block',
    [refunds('EU', 'a'), refunds('US', 'a'), refunds('Asia', 'b'), refunds('US', 'b')],
    { 'US refunds': [1, 3] },
  ],
  [
    'blocks come in another order',
    [refunds('EU', 'a'), refunds('US', 'a'), refunds('US', 'b'), refunds('EU', 'b')],
    { 'EU refunds': [0, 3], 'US refunds': [1, 2] },
  ],
  [
    'a project lacks a block',
    [inProject('EU', 'a'), inProject('US', 'a'), inProject('US', 'b')],
    { 'US refunds': [1, 2] },
  ],
  [
    'variants run in two projects',
    [refunds('', 'a', { project: 'x' }), refunds('', 'a', { project: 'y' }), refunds('', 'b', { project: 'y' })],
    { refunds: [1, 2] },
  ],
  ['variants are declared on two lines', [refunds('', 'a'), refunds('', 'b', { line: 6 })], { refunds: [0, 1] }],
  [
    'one name is declared twice',
    [refunds('', 'a'), refunds('', 'a', { line: 6 }), refunds('', 'b', { line: 6 })],
    { refunds: [1, 2] },
  ],
  ['files differ', [refunds('', 'a'), refunds('', 'b', { file: 'b.test.ts' })], {}],
  [
    'blocks are named after their variant',
    [refunds('gpt EU', 'gpt'), refunds('gpt US', 'gpt'), refunds('mini US', 'mini')],
    { 'US refunds': [1, 2] },
  ],
  ['blocks have a label for their variant', [refunds('Large', 'gpt'), refunds('Small', 'mini')], { refunds: [0, 1] }],
  [
    'a labelled block is missing',
    [refunds('Large EU', 'gpt'), refunds('Large US', 'gpt'), refunds('Small US', 'mini')],
    {},
  ],
])('where %s', (_, scenarios, expected) => {
  const { rows } = tabulateVariants(scenarios);
  const places = rows.map(({ title, cells }) => [title, cells.map((cell) => scenarios.indexOf(cell!))]);
  expect(places).toEqual(Object.entries(expected));
});
