import type { Probe, ScenarioPlace } from '../../report/results/exploration';
import type { PlannedProbe } from './instruction-probes';
import type { Probed } from './run-probe';

// What the command and the scenarios, which run in Jest's workers, tell each other.

/** In the journal's folder. While it is absent, scenarios only plan. */
export const JOBS_FILE = 'jobs.json';

/** By each scenario's key, the runs to make. */
export type Jobs = Record<string, { id: number; probe: Probe }[]>;

export interface Planned {
  key: string;
  place: ScenarioPlace;
  title: string;
  testPath: string;
  /** Where the last results are. */
  output: string;
  needsBody: boolean;
  /** Or why there are none. */
  probes: PlannedProbe[] | string;
}

export type ExploreEvent = { type: 'planned'; planned: Planned } | { type: 'probed'; id: number; probed: Probed };
