import { join } from 'node:path';
import { files } from '../util/json/json-file';
import { readResults } from '../report/results/read-results';
import { RESULTS_FILE, type CallRecord, type RunRecord } from '../run/record/record';
import type { ScenarioHeader, ScenarioRecord } from '../run/record/record';
import { messageOf } from '../util/text/message-of';

/** What the last results hold for a scenario. */
export interface History {
  passing: readonly RunRecord[];
  /** The reason, in case no run is passing. */
  absence: string;
  /** The `ok` calls of all scenarios of its world. */
  callsInWorld: readonly CallRecord[];
  /** Of the ids that those name. */
  seedRows?: RunRecord['seedRows'];
}

/** What mutants are made from. */
export type KnownCalls = Pick<History, 'callsInWorld' | 'seedRows'>;

export const joinKnown = (all: readonly KnownCalls[]): KnownCalls => ({
  callsInWorld: all.flatMap(({ callsInWorld }) => callsInWorld),
  seedRows: Object.fromEntries(all.flatMap(({ seedRows = {} }) => Object.entries(seedRows))),
});

export const knownFrom = (runs: readonly RunRecord[]) =>
  joinKnown(
    runs.map(({ calls, seedRows }) => ({ callsInWorld: calls.filter(({ status }) => status === 'ok'), seedRows })),
  );

/** A scenario's history with more calls of its world. */
export const withKnown = (history: () => Promise<History>, more: readonly KnownCalls[]) => async () => {
  const last = await history();
  return { ...last, ...joinKnown([...more, last]) };
};

/** By folder: its scenarios, or why they cannot be had. */
const read = new Map<string, Promise<ScenarioRecord[] | string>>();

/** `file` is the test file as the results give it. */
export async function historyOf(
  folder: string,
  file: string,
  { name, project, world, request, line }: ScenarioHeader,
): Promise<History> {
  const reading = read.get(folder) ?? readScenarios(folder);
  read.set(folder, reading);
  const scenarios = await reading;
  const none = (absence: string) => ({ passing: [], absence, callsInWorld: [] });
  if (typeof scenarios === 'string') return none(scenarios);

  const namesakes = scenarios.filter(
    (scenario) =>
      scenario.name === name && scenario.file === file && (project === undefined || scenario.project === project),
  );
  if (namesakes.length === 0) return none('It is not in the last results. Run it first.');
  const alike = namesakes.filter((scenario) => scenario.request === request);
  if (alike.length === 0) return none('Its request has changed since the last results. Run it again.');
  const [own, twin] = alike.length > 1 ? alike.filter((scenario) => scenario.line === line) : alike;
  if (!own || twin) return none('The last results cannot tell it from another of the same name. Rename one.');

  const inWorld = scenarios.filter((scenario) => scenario.world?.id === world?.id).flatMap(({ runs }) => runs);
  return {
    passing: own.runs.filter(({ outcome }) => outcome === 'passed'),
    absence: 'None of its last runs passed, so there is nothing to start from.',
    ...knownFrom(inWorld),
  };
}

async function readScenarios(folder: string): Promise<ScenarioRecord[] | string> {
  const file = join(folder, RESULTS_FILE);
  if (!files.existsSync(file)) return `There is no ${file}. Run the suite first, with the reporter of agent-scenarios.`;
  try {
    return (await readResults(file)).scenarios;
  } catch (error) {
    return messageOf(error);
  }
}
