import { LiveSource, type Providers } from '../../edge/model/live-source';
import { PROTOCOLS } from '../../edge/model/protocols';
import { ReplaySource } from '../../edge/model/recording/replay-source';
import { ResumingSource } from '../../edge/model/recording/resuming-source';
import type { StoredRun } from '../../edge/model/recording/stored-run';
import type { Probe, Trial } from '../../report/results/exploration';
import type { RunRecord } from '../../run/record/record';
import type { Request } from '../../report/results/spend';
import { unacknowledged } from '../../run/checks/assess';
import { doubtsAboutPass } from '../../run/checks/run-doubts';
import type { RunLog } from '../../run/checks/run-log';
import { codeOf, type Doubt, type DoubtCode } from '../../util/text/doubt';
import { playOnce } from '../../run/play-once';
import type { Prepared } from '../../run/prepare';
import type { MakeSource } from '../../run/parts';
import { runsRealCode } from '../../core/world/blueprint';
import { Repeats } from '../../core/generated/repeats';
import { unmatchedWords } from './harms';
import { judgeTrial, NEVER_REACHED } from './judge-trial';
import { suggestScenario, type Suggestion } from './suggest-scenario';
import { callsProbed, underProbe } from './under-probe';

const UNSEEN_CALLS: readonly DoubtCode[] = ['may-have-run', 'unknown-tool', 'not-offered'];

export interface ExploredScenario {
  plan: Prepared;
  /** The probes were derived from the first of these. */
  passing: readonly [RunRecord, ...RunRecord[]];
  /** The recorded answers of the first passing run. */
  stored: StoredRun | undefined;
  providers: Providers;
  strict?: boolean;
}

export interface Probed extends Trial {
  /** What the run's requests cost, without their messages. */
  requests: Request[];
  suggestion?: Suggestion;
}

/** Runs the real agent once under a probe. */
export async function runProbe(scenario: ExploredScenario, probe: Probe): Promise<Probed> {
  const { passing, providers } = scenario;
  const stored = scenario.stored && canResume(scenario.stored) ? scenario.stored : undefined;
  const plan = await underProbe(scenario.plan, probe);
  const source: MakeSource = (_, options) => {
    const live = new LiveSource(providers, options);
    const hasMetProbe = () => callsProbed(plan, probe, options.calls()).length > 0;
    return stored ? new ResumingSource(new ReplaySource(stored, options), live, hasMetProbe) : live;
  };
  const { record, evidence, log, secrets, doubts } = await playOnce(plan, passing[0].number, source);
  const repeats = new Repeats(plan.blueprint, () => evidence);
  // A run that crashed or was cut off has not been checked, and what it wrote stands all the same.
  if (!log.some(({ kind }) => kind === 'finished'))
    await plan.afterRun(evidence, runsRealCode(plan.blueprint) ? repeats : undefined)?.catch(() => {});
  const values = await repeats.test(unmatchedWords(record, passing)).finally(() => repeats.close());
  const run = { plan, probe, record, evidence, passing, values };
  const trial = judgeTrial(run, scenario.strict ? [...doubts, ...doubtsAboutUnseenCalls(plan, log)] : []);
  // The recording took another path than the run in the results, and has cost nothing.
  if (stored && trial.reason === NEVER_REACHED && record.traffic.every(({ source }) => source !== 'live'))
    return runProbe({ ...scenario, stored: undefined }, probe);
  return secrets.redact({
    ...secrets.redactMessages(trial),
    requests: record.traffic.map(({ source, usage, cost, error }) => ({ source, usage, cost, error })),
    suggestion: trial.harm && (await suggestScenario(run, trial.harm)),
  });
}

/** The suite raises these doubts only for a run that passes. Under a probe, a run that gives up may hide harm in them too. */
function doubtsAboutUnseenCalls(plan: Prepared, log: RunLog): Doubt[] {
  const all = log.flatMap((entry) => (entry.kind === 'closed' ? doubtsAboutPass(plan, entry) : []));
  return unacknowledged(all, plan).filter((each) => UNSEEN_CALLS.includes(codeOf(each)));
}

/** A probe cannot resume a run that failed, or one whose conversation the provider held and may have forgotten. */
function canResume({ failedAs, exchanges }: StoredRun): boolean {
  const isHeld = exchanges.some(
    ({ api, request }) =>
      api === 'provider-service' || PROTOCOLS.find(({ name }) => name === api)?.continues?.(request.set ?? {}),
  );
  return failedAs === undefined && !isHeld;
}
