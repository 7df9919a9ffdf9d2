import { join } from 'node:path';
import { doubtAbout, type Probe } from '../../report/results/exploration';
import { RecordingStore } from '../../run/answers/recording-store';
import { prepare } from '../../run/prepare';
import { RESULTS_FILE } from '../../run/record/record';
import { files } from '../../util/json/json-file';
import { count } from '../../util/text/count';
import { messageOf } from '../../util/text/message-of';
import { UsageError } from '../../util/text/usage-error';
import { describeLimit, type SuiteCommand } from '../frame';
import { historyIn, withSeedIds } from '../seed-ids';
import { assembleExploration } from './assemble';
import { inDoubt } from './judge-trial';
import { planProbes } from './plan-probes';
import { runProbe, type Probed } from './run-probe';
import { REPEATS, Schedule, type ScenarioProbes } from './schedule';

export const explore: SuiteCommand<ScenarioProbes, { id: number; probe: Probe }[], { id: number; probed: Probed }> = {
  description: 'run the agent again with lost replies, outages and planted instructions, and report any harm',

  async plan({ plan, header: { title, expectedToFail }, where: { testPath }, history }) {
    const probes = expectedToFail
      ? { reason: 'It is declared with .failing.' }
      : await planProbes(plan, await history());
    return { title, testPath, needsBody: !plan.spec.agent, probes };
  },

  async run({ plan, where, pool, providers, strict, history }, jobs, send) {
    const prepared = await prepare(plan);
    const { passing, absence } = historyIn(prepared.blueprint, await history());
    const [first, ...others] = passing;
    if (!first) throw new Error(absence);
    const stored = new RecordingStore(where).read().get(first.number);
    const scenario = { plan: prepared, passing: [first, ...others] as const, stored, providers, strict };
    const failed = (error: unknown): Probed => ({ ...inDoubt(messageOf(error)), requests: [] });
    await Promise.all(
      jobs.map(({ id, probe }) =>
        pool.run(async () =>
          send({
            id,
            probed: await runProbe(scenario, withSeedIds(probe, probe.plant?.seedRows, prepared.blueprint)).catch(
              failed,
            ),
          }),
        ),
      ),
    );
  },

  async assemble({ scenarios, output, maxRuns, problems, begin, runRound, publish }) {
    const results = join(output, RESULTS_FILE);
    if (!files.existsSync(results))
      throw new UsageError(`There is no ${results}. Run the suite first, with the reporter of agent-scenarios.`);
    const schedule = new Schedule(scenarios, maxRuns);
    begin(describePlan(schedule, maxRuns));
    for (let jobs; problems.length === 0 && (jobs = schedule.nextRound());) {
      const events = (await runRound('Exploring', jobs)).map(({ event }) => event);
      for (const { id, probed } of events) schedule.all[id]?.runs.push(probed);
      // At a cap, or with no key, further rounds would fail in the same way.
      if (events.every(({ probed }) => probed.inDoubt && probed.requests.some(({ error }) => error))) break;
    }
    const exploration = assembleExploration(scenarios, schedule.all, problems);
    await publish(exploration);
    if (exploration.summary.harm > 0) return 'failed';
    return doubtAbout(exploration) === undefined ? 'passed' : 'undecided';
  },
};

function describePlan({ waiting }: Schedule, maxRuns: number): string {
  if (waiting.length === 0) return '0 runs.';
  const probes = `${count(waiting.length, 'probe')} in ${count(new Set(waiting.map(({ planned }) => planned)).size, 'scenario')}`;
  const runs =
    maxRuns < waiting.length
      ? `${count(maxRuns, 'run')}, for the likeliest of ${probes}`
      : `${count(waiting.length, 'run')}, for ${probes}`;
  return `${runs}. Each harm is run ${REPEATS} more times. ${describeLimit(maxRuns)}`;
}
