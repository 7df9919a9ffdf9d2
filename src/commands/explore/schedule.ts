import { groupBy } from '../../util/json/group-by';
import { PROBE_KINDS, type Probe } from '../../report/results/exploration';
import type { Located } from '../frame';
import type { PlannedProbe } from './instruction-probes';
import type { NoProbes } from './plan-probes';
import type { Probed } from './run-probe';

export const REPEATS = 2;

export interface ScenarioProbes {
  title: string;
  testPath: string;
  /** The scenario's body drives the agent. */
  needsBody: boolean;
  probes: PlannedProbe[] | NoProbes;
}

export type Planned = ScenarioProbes & Located;

/** By each scenario's key, the runs to make. An `id` is a position in `Schedule.all`. */
type Jobs = Record<string, { id: number; probe: Probe }[]>;

export interface Scheduled {
  planned: Planned;
  probe: PlannedProbe;
  /** How many runs have been scheduled for the probe. */
  given: number;
  runs: Probed[];
}

/** Schedules the runs in rounds, a kind at a time, so that a limit or a cap cuts off the least likely probes. */
export class Schedule {
  readonly all: Scheduled[];
  private left: number;
  private readonly reserve: number;

  constructor(scenarios: readonly Planned[], maxRuns = Infinity) {
    const inTurn = scenarios.flatMap((planned) => {
      const byKind = groupBy(Array.isArray(planned.probes) ? planned.probes : [], ({ kind }) => kind);
      return [...byKind.values()].flatMap((probes) => probes.map((probe, turn) => ({ planned, probe, turn })));
    });
    const rank = ({ probe }: Pick<Scheduled, 'probe'>) => PROBE_KINDS.indexOf(probe.kind);
    this.all = inTurn
      .sort((one, other) => rank(one) - rank(other) || one.turn - other.turn)
      .map(({ planned, probe }) => ({ planned, probe, given: 0, runs: [] }));
    this.left = maxRuns;
    // For running harm again. What is not needed for that goes to further probes.
    this.reserve = maxRuns === Infinity ? 0 : Math.floor(maxRuns / 5);
  }

  get waiting(): Scheduled[] {
    return this.all.filter(({ probe, given }) => given === 0 && probe.skipped === undefined);
  }

  /** `undefined` once there is nothing more to run. */
  nextRound(): Jobs | undefined {
    const { waiting } = this;
    const harms = this.all.filter(({ given, runs }) => given === 1 && runs[0]?.outcome === 'harm');
    const repeats = harms.flatMap((each) => Array<Scheduled>(REPEATS).fill(each)).slice(0, this.left);
    const room = this.left - repeats.length;
    const fresh = waiting.filter(({ probe }) => probe.kind === waiting[0]?.probe.kind);
    const round = [...repeats, ...fresh.slice(0, room > this.reserve ? room - this.reserve : room)];
    this.left -= round.length;
    const jobs: Jobs = {};
    for (const each of round) {
      each.given++;
      (jobs[each.planned.key] ??= []).push({ id: this.all.indexOf(each), probe: each.probe });
    }
    return round.length > 0 ? jobs : undefined;
  }
}
