import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Project, REPOSITORY, run } from '../support/project';

const data = resolve(process.env.TAU_BENCH_DIR ?? '.');
const ORACLE = join(data, 'oracle/runs.json');

type Trial = { taskId: number; trial: number; stateOk: boolean; outputsOk: boolean; endedBy: string };

(existsSync(ORACLE) ? test : test.skip)(
  "drafts of τ-bench's passing runs pass those, and fail each run that left a wrong database",
  async () => {
    const oracle: Trial[] = JSON.parse(readFileSync(ORACLE, 'utf8'));
    const recorded: any[] = JSON.parse(readFileSync(join(data, 'historical_trajectories/gpt-4o-airline.json'), 'utf8'));
    const passing = recorded.filter(({ reward }) => reward === 1);
    const ids = [...new Set(passing.map(({ task_id }) => task_id))];
    const trialsOf = (id: number) => passing.flatMap(({ task_id, trial }) => (task_id === id ? trial : [])).sort();
    const project = new Project({
      'a.test.ts': `import { scenario } from 'agent-scenarios';
import { loadTasks } from './tau/load';
import { replaying } from './tau/replay';

const tasks = loadTasks();
const runsOf = (id: number, passing: number[]) =>
  replaying(tasks[id].conversations.filter((_, trial) => process.env.ALL_TRIALS || passing.includes(trial)));

${ids.map((id) => `scenario('${id}', { ...runsOf(${id}, [${trialsOf(id)}]), expect: 'draft' });`).join('\n')}
`,
    });
    cpSync(join(REPOSITORY, 'examples/tau'), project.path('tau'), {
      recursive: true,
      filter: (path) => !/\.(test|config)\./.test(path),
    });
    const [preset, env] = [['--preset', 'agent-scenarios'], { TAU_BENCH_DIR: data }];
    const cli = ['node_modules/agent-scenarios/dist/cli/main.js', 'draft', '--write', ...preset];
    const { output } = await run(process.execPath, cli, project.folder, env);
    expect(output).toContain('Checks were written for 36 of 36 drafts.');
    expect(output.match(/written, strong/g)).toHaveLength(36);

    await project.jest(preset, { ...env, ALL_TRIALS: '1' });
    const { scenarios } = project.results();
    const outcomes = (trials: { taskId: number; trial: number }[]) =>
      trials.map(({ taskId, trial }) => scenarios.find(({ name }) => name === `${taskId}`)!.runs[trial]!.outcome);
    const right = passing.map(({ task_id: taskId, trial }) => ({ taskId, trial }));
    const wrong = oracle.filter(({ taskId, stateOk }) => ids.includes(taskId) && !stateOk);
    expect(outcomes(right)).toEqual(Array(84).fill('passed'));
    expect(outcomes(wrong)).toEqual(Array(56).fill('failed'));
  },
  600_000,
);
