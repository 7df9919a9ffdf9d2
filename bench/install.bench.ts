import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { medians, time } from './support/measure';
import { reportCost } from './support/report';

const { run } = require('../__tests__/matrix/support/install') as {
  run: (cwd: string, ...command: string[]) => Promise<string>;
};
const { gitUrl, pack } = require('../__tests__/matrix/support/repository') as Record<
  'gitUrl' | 'pack',
  (folder: string) => Promise<string>
>;

const folder = mkdtempSync(join(tmpdir(), 'install-bench-'));
afterAll(() => rmSync(folder, { recursive: true }));

test('installing', async () => {
  const from = (source: string) => () => {
    const project = mkdtempSync(join(folder, 'project-'));
    writeFileSync(join(project, 'package.json'), '{}');
    // npm's cache begins empty, as on a new machine or in CI.
    const cache = ['--cache', join(project, '.npm')];
    return time(() =>
      run(project, 'npm', 'install', '--save-dev', '--no-audit', '--no-fund', ...cache, 'jest', source),
    );
  };
  const contenders = { baseline: from(await pack(folder)), ours: from(await gitUrl(folder)) };
  const ms = await medians(contenders, { rounds: 3, warmUps: 0 });
  reportCost({ work: 'Install from a git URL', against: 'From the tarball', ...ms }, 4);
});
