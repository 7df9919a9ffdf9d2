import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readRecording, storedForm } from '../../src/edge/model/recording/recording-file';
import { calling, failing } from '../model/provider';
import { loop, play, provider, recordingFile, stage } from '../model/stage';

const RULES = Array.from({ length: 12 }, (_, at) => `Rule ${at + 1} of the shop is long enough to be worth a line.`);
const agentWith = (lines: string[]) => ({ agent: loop({ system: lines.join('\n') }), runs: 2 });
const OURS = RULES.with(1, 'Ask first.');
const folder = () => dirname(recordingFile());
const parts = () => readdirSync(join(folder(), 'shared'));
const text = () => readFileSync(recordingFile(), 'utf8');

/** Each branch edits a line and refreshes. The other one also adds a scenario, whose file merges with no conflict. */
async function merge(theirLine: number, config: string[] = []) {
  const env = { PATH: process.env.PATH, HOME: stage.folder, GIT_CONFIG_NOSYSTEM: '1' };
  const settings = ['user.name=A', 'user.email=a@example.com', ...config].flatMap((each) => ['-c', each]);
  const git = (...args: string[]) =>
    execFileSync('git', [...settings, ...args], { cwd: stage.folder, env, stdio: 'pipe' });
  async function commit(lines: string[], names: string[]) {
    for (const name of names) await play(agentWith(lines), 'refresh', { name });
    git('add', '-A');
    git('commit', '-m', 'Edit');
  }
  git('init', '-b', 'ours');
  await commit(RULES, ['adds']);
  git('checkout', '-b', 'theirs');
  await commit(RULES.with(theirLine, 'Sign off.'), ['adds', 'new']);
  git('checkout', 'ours');
  await commit(OURS, ['adds']);
  expect(spawnSync('git', [...settings, 'merge', 'theirs'], { cwd: stage.folder, env }).status).toBe(1);
  provider.takeCount();
  return agentWith(OURS.with(theirLine, 'Sign off.'));
}

test.each([
  ['lines far apart', 9, []],
  ['neighbouring lines, so that shared files conflict too', 2, []],
  ['the diff3 style and CRLF', 2, ['merge.conflictStyle=diff3', 'core.autocrlf=true', 'core.safecrlf=false']],
])('after a merge of %s, a replay says to refresh, which mends it', async (_, line, config) => {
  const merged = await merge(line, config);
  const replay = await play(merged, 'replay');
  expect([replay.status, provider.takeCount()]).toEqual(['failed', 0]);
  expect(replay.text).toMatch(/has a merge conflict[^]*AGENT_SCENARIOS_MODE=refresh/);
  expect((await play(merged, 'replay', { name: 'new' })).text).toContain('AGENT_SCENARIOS_MODE=refresh');

  for (const mode of ['refresh', 'replay'] as const)
    for (const name of ['adds', 'new']) expect((await play(merged, mode, { name })).outcomes).toBe('passed passed');
  expect([provider.takeCount(), parts().length]).toEqual([8, 1]);
});

test('an outage leaves the conflict as it was, and the runs of an interrupted refresh are kept', async () => {
  const merged = await merge(9);
  const before = [text(), parts()];
  provider.handler = failing(400, 'Down');
  expect([(await play(merged, 'refresh')).status, text(), parts()]).toEqual(['errored', ...before]);

  provider.handler = calling('add');
  await play({ ...merged, runs: 1 }, 'record', { name: 'other' });
  const line = storedForm('adds', readRecording(recordingFile('other')).recording);
  writeFileSync(`${recordingFile()}.pending`, `${JSON.stringify(line)}\n`);
  provider.takeCount();
  expect([(await play(merged, 'refresh')).outcomes, provider.takeCount()]).toEqual(['passed passed', 2]);
});

test.each([
  ['one marker that was overlooked is a conflict', '=======\r\n', 'passed'],
  ["a later release's side is not replaced", '<<<<<<< a\n=======\n  "version": 3,\n>>>>>>> b\n', 'failed'],
])('%s', async (_, markers, status) => {
  await play(agentWith(RULES), 'record');
  writeFileSync(recordingFile(), text().replace('\n', `\n${markers}`));
  expect([(await play(agentWith(RULES), 'refresh')).status, text().includes('=====')]).toEqual([
    status,
    status === 'failed',
  ]);
});
