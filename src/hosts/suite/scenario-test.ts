import { labelOf } from '../../report/doubts';
import { listenToSdks } from '../../sdk/listeners';
import { print } from '../../util/json/print';
import { Providers } from '../../edge/model/live-source';
import { removeReports } from '../../report/output-folder';
import { formatScenarioFailure } from '../../report/scenario-text';
import { describeWorld } from '../../report/results/describe-world';
import type { ScenarioHeader, ScenarioRecord } from '../../run/record/record';
import { isOnlyEdited, keyOfStaleness, stalenessOf } from '../../report/results/stale';
import { isScripted, type Plan } from '../../run/plan';
import { Pool } from '../../run/pool';
import { RecordedAnswers } from '../../run/recorded-answers';
import { runScenario, type ScenarioEvent } from '../../run/run-scenario';
import type { Settings } from '../../run/settings';
import { oneLine } from '../../util/text/one-line';
import { redact } from '../../util/text/secrets';
import { errorAt, userPlace } from '../../util/text/stack';
import type { DeclaredTest } from './host';
import { refuseIdleMocks } from './idle-mocks';
import { pointingAt } from './pointing-at';
import { testFile } from './test-file';

interface Declared extends Pick<DeclaredTest, 'title' | 'origin' | 'output' | 'index'> {
  failing: boolean | undefined;
  plan: Plan;
  settings: Settings;
  /** `cases.csv:12`, for a scenario that comes from a file. */
  place: string | undefined;
}

/** The function of a scenario's test. It has the scenario run, tells the journal, and throws unless it has passed. */
export function scenarioTest(declared: Declared): DeclaredTest['run'] {
  const { settings, output, index, origin, place } = declared;
  const plan = { ...declared.plan, listenToSdks };
  const file = testFile();
  const { journal, host } = file;
  const { invocation } = host;
  const project = host.file.projectName;

  async function play(name: string): Promise<Error | undefined> {
    pointingAt(origin, refuseIdleMocks);
    const header = headerOf(declared, name, file.path);
    const providers = () => (file.providers ??= new Providers(settings, file.watcher.sharedFolder()));
    const pool = (file.pool ??= new Pool(settings.concurrency));
    const where = { name, testPath: file.path, project, output, command: host.rerunCommand(name) };
    const { task } = invocation;
    const usesRecording = task !== 'audit' && task !== 'explore' && settings.mode !== 'live' && !isScripted(plan);
    if (usesRecording && (file.recorded.get(name) ?? index) !== index)
      return errorAt(
        origin,
        `Two scenarios of this file are named ${print(name)}, and would share a recording. Rename one.`,
      );
    file.recorded.set(name, index);
    if (task) {
      const { commandInPlace } = require('./command-in-place') as typeof import('./command-in-place');
      const { strict } = settings;
      await commandInPlace(task, { plan, header, index, where, pool, providers: providers(), strict }, file);
      return undefined;
    }
    const failTest = file.watcher.holdCurrentTest();
    journal({ type: 'start', index, header });
    if (invocation.reportFolder !== undefined && file.recorded.size === 1) removeReports(invocation.reportFolder);

    function onEvent(event: ScenarioEvent): void {
      if (event.kind === 'run') return journal({ type: 'run', index, run: event.run });
      const { text, details = [] } = event.finding;
      const message = [`Run ${event.run}: ${text}`, ...details].join('\n  ');
      journal({ type: 'late', index, message });
      failTest(errorAt(origin, message));
    }
    const source = new RecordedAnswers(where, settings, providers());
    const record = await runScenario(plan, { header, source, onEvent, pool, strict: settings.strict });

    const { status, problems, warnings } = record;
    journal({ type: 'end', index, problems, warnings });
    // With no reporter, nothing else would show them.
    for (const warning of invocation.journal ? [] : (warnings ?? []))
      process.stderr.write(`${labelOf(warning)}, in ${oneLine(header.name)}:\n  ${warning}\n`);
    if (status === 'passed') return undefined;
    const seen = staleAsBefore(record, file.editsShown);
    if (seen) return seen;
    return errorAt(origin, formatScenarioFailure(record) + (place ? `\n\nFrom ${oneLine(place)}` : ''));
  }

  // A failure stands through the host's retries: running until it passes would hide what repeats are there to show.
  let failure: Error | undefined;
  return async (name) => {
    failure ??= await play(name);
    if (failure) throw failure;
  };
}

/** A single edit may make a whole file stale. Only the first failure shows it, and the others have no stack to print. */
function staleAsBefore(record: ScenarioRecord, shown: Map<string, string>): Error | undefined {
  if (!isOnlyEdited(record)) return undefined;
  const stale = stalenessOf(record);
  const key = [...new Set(stale.map(keyOfStaleness))].join();
  const first = shown.get(key);
  if (first === undefined) {
    shown.set(key, record.name);
    return undefined;
  }
  const places = oneLine([...new Set(stale.map(({ place }) => place))].join(', '), 200);
  const message = `Its recording is stale in ${places}, as shown for ${print(first)}.`;
  return Object.assign(new Error(message), { stack: message });
}

function headerOf(
  { plan: { spec, blueprint }, settings, title, origin, failing }: Declared,
  name: string,
  file: string,
): ScenarioHeader {
  return redact({
    name,
    title,
    variant: spec.variant,
    file,
    line: userPlace(origin, file)?.line,
    world: describeWorld(blueprint),
    request: spec.request,
    plannedRuns: settings.replay ? 1 : (spec.runs ?? settings.runs),
    minPassRate: spec.minPassRate ?? 1,
    expectedToFail: failing,
  });
}
