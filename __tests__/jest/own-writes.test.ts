import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { OwnWrites } from '../../src/hosts/jest/reporter/own-writes';
import { writeAtomically } from '../../src/util/json/json-file';
import { fileNameFor, recordingPath } from '../../src/edge/model/recording/recording-file';

const root = realpathSync(mkdtempSync(join(tmpdir(), 'own-writes-')));
afterAll(() => rmSync(root, { recursive: true }));

test.each([
  ['src/results.json', true],
  ['src/index.html', true],
  ['src/summary.md', true],
  [`src/failed-runs/${fileNameFor('refunds')}`, true],
  [`package/report/failed-runs/${fileNameFor('refunds')}`, true],
  ['src/cases.json', false],
  ['src/failed-runs/notes.json', false],
  ['src/data/results.json', false],
  ['results.json', false],
])('with src as the output folder, %s is ours: %s', (file, isOurs) => {
  const writes = new OwnWrites();
  writes.noteRound(join(root, 'src'), []);
  expect(writes.includes(join(root, file))).toBe(isOurs);
});

test('an output folder that is a link is known by its real path', () => {
  mkdirSync(join(root, 'real'));
  symlinkSync(join(root, 'real'), join(root, 'link'));
  const writes = new OwnWrites();
  writes.noteRound(join(root, 'link'), []);
  expect(writes.includes(join(root, 'real/results.json'))).toBe(true);
});

test('a recording is ours only while it is as the round left it', () => {
  const testPath = join(root, 'a.test.js');
  const recording = (name: string) => recordingPath(testPath, name, 'project');
  for (const name of ['kept', 'edited', 'deleted']) writeAtomically(recording(name), '{}');
  const writes = new OwnWrites();
  writes.noteRound(undefined, [testPath]);

  writeAtomically(recording('edited'), '{ }');
  writeAtomically(recording('added'), '{}');
  rmSync(recording('deleted'));
  const names = ['kept', 'deleted by the round', 'edited', 'deleted', 'added'];
  expect(names.filter((name) => writes.includes(recording(name)))).toEqual(['kept', 'deleted by the round']);
});
