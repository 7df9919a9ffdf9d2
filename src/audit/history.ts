import { join } from 'node:path';
import { files } from '../json/json-file';
import { readResults } from '../results/read-results';
import { RESULTS_FILE, type CallRecord, type ScenarioHeader, type ScenarioRecord } from '../results/record';

/** What the last results hold for a scenario. */
export interface History {
  /** `undefined` if it is not in them. */
  runs: ScenarioRecord['runs'] | undefined;
  /** The `ok` calls of all scenarios of its world. */
  callsInWorld: readonly CallRecord[];
}

const read = new Map<string, ScenarioRecord[]>();

/** `header.file` is the test file's whole path. */
export function historyOf(folder: string, { name, file, project, world }: ScenarioHeader): History {
  const scenarios =
    read.get(folder) ?? (files.existsSync(join(folder, RESULTS_FILE)) ? readResults(folder).scenarios : []);
  read.set(folder, scenarios);
  const path = file.replaceAll('\\', '/');
  const [own] = scenarios
    .filter(
      (scenario) =>
        scenario.name === name &&
        (project === undefined || scenario.project === project) &&
        path.endsWith(`/${scenario.file.replace(/^(\.\.\/)+/, '')}`),
    )
    .sort((one, other) => other.file.length - one.file.length);
  const callsInWorld = scenarios
    .filter((scenario) => scenario.world?.id === world?.id)
    .flatMap(({ runs }) => runs.flatMap(({ calls }) => calls.filter(({ status }) => status === 'ok')));
  return { runs: own?.runs, callsInWorld };
}
