import { join } from 'node:path';
import { unpackCode } from '../../src/commands/write-drafts/outcome';
import { proveDraft } from '../../src/commands/write-drafts/prove-draft';
import { Providers } from '../../src/edge/model/live-source';
import { planScenario } from '../../src/run/plan';
import { Pool } from '../../src/run/pool';
import { counter, loop, stage } from '../model/stage';

/** Does what `draft --write` does in a worker, in this process. The scenario is the one that `play` has by default. */
export async function drafting(spec: object, header: object = {}, mode: any = 'refresh', history: object = {}) {
  const own = { world: counter(), agent: loop(), request: 'Add one', expect: 'draft', ...spec };
  const [testPath, command] = [join(stage.folder, 'a.test.js'), () => 'jest'];
  const drafted = await proveDraft(
    {
      plan: planScenario('Scenario', [own], undefined),
      header: { name: 'adds', title: 'adds', file: testPath, plannedRuns: 3, minPassRate: 1, ...header },
      where: { name: 'adds', testPath, project: undefined, output: join(stage.folder, 'output'), command },
      pool: new Pool(50),
      providers: new Providers(),
      strict: true,
      sharedFolder: stage.folder,
      history: async () => ({ passing: [], absence: '', callsInWorld: [], ...history }),
      rerunCommand: () => command,
    },
    mode,
  );
  return { ...drafted, code: drafted.code && unpackCode(drafted.code) };
}
